package io.millrace.compat.chaos.load;

import io.millrace.compat.chaos.history.Event;
import io.millrace.compat.chaos.history.Event.Isolation;
import io.millrace.compat.chaos.history.Event.Pass;
import io.millrace.compat.chaos.rig.Waiting;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;

/** A consumer with no group, which follows the tail, watches the end offsets, and now and then rereads a partition. */
final class Reader extends Worker {
    private final List<TopicPartition> partitions;
    private final Isolation isolation;
    private final Map<String, Object> settings;
    private final Random random;

    Reader(
            String name,
            Context context,
            List<TopicPartition> partitions,
            Isolation isolation,
            Map<String, ?> settings,
            Random random) {
        super(name, context);
        this.partitions = partitions;
        this.isolation = isolation;
        this.settings = new HashMap<>(settings);
        // A log that is cut below the consumer's position must show, and not be passed over by a reset.
        this.settings.put("auto.offset.reset", "none");
        this.random = random;
        partitions.forEach(partition -> context.progress().expect(duty(partition)));
    }

    @Override
    void live() {
        var consumer = context.consumer(name, isolation, settings);
        try {
            Map<TopicPartition, Pass> passes = new HashMap<>();
            String life = context.newPass(name, isolation).toString();
            consumer.assign(partitions);
            partitions.forEach(partition -> passes.put(partition, rewind(consumer, partition)));
            while (!isStopping()) {
                var records = consumer.poll(Duration.ofMillis(200));
                for (TopicPartition partition : records.partitions()) {
                    records.records(partition).forEach(record -> context.read(passes.get(partition), record));
                    context.progress().made(duty(partition), history.nowMs());
                }
                TopicPartition any = partitions.get(random.nextInt(partitions.size()));
                int dice = random.nextInt(100);
                if (dice == 0) passes.put(any, rewind(consumer, any));
                // A new leader may know a lower last stable offset, in Kafka too.
                else if (dice < 25 && isolation == Isolation.READ_UNCOMMITTED) watchEnd(consumer, life, any);
                Waiting.sleepMs(random.nextInt(500));
            }
        } finally {
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        }
    }

    private Pass rewind(KafkaConsumer<String, String> consumer, TopicPartition partition) {
        consumer.seekToBeginning(List.of(partition));
        return context.newPass(name, isolation);
    }

    private void watchEnd(KafkaConsumer<String, String> consumer, String life, TopicPartition partition) {
        try {
            long end = consumer.endOffsets(List.of(partition), Duration.ofMillis(500))
                    .get(partition);
            history.add(new Event.EndOffset(history.nowMs(), life, context.nameOf(partition), end));
        } catch (TimeoutException noLeader) {
            // The reads go on.
        }
    }

    private String duty(TopicPartition partition) {
        return name + " reads " + partition;
    }
}
