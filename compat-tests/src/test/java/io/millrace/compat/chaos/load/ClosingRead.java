package io.millrace.compat.chaos.load;

import io.millrace.compat.chaos.history.Event;
import io.millrace.compat.chaos.history.Event.Isolation;
import io.millrace.compat.chaos.history.Event.Pass;
import io.millrace.compat.chaos.rig.Waiting;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/** Reads partitions whole, once nothing writes to them. A transaction that never ends keeps it from finishing. */
final class ClosingRead {
    private final Context context;
    private final List<TopicPartition> partitions;
    private final Map<TopicPartition, Long> ends = new HashMap<>();

    ClosingRead(Context context, List<TopicPartition> partitions) {
        this.context = context;
        this.partitions = partitions;
    }

    /** The reads that decide what was kept. */
    void readLeaders() {
        read(Pass.CLOSING, Isolation.READ_UNCOMMITTED, Map.of());
        read(Pass.CLOSING, Isolation.READ_COMMITTED, Map.of());
        partitions.forEach(partition ->
                context.history().add(new Event.Closed(context.history().nowMs(), context.nameOf(partition))));
    }

    /** Reads the replicas in one rack, which the checker then holds to the same rules as any consumer. */
    void readFollowers(String rack) {
        read(rack, Isolation.READ_COMMITTED, Map.of("client.rack", rack));
    }

    /** Reads a link's source. The checker then expects each of its records in the copy, at the same offset. */
    void readSource() {
        read("source", Isolation.READ_COMMITTED, Map.of());
    }

    private void read(String reader, Isolation isolation, Map<String, ?> overrides) {
        var settings = new HashMap<String, Object>(overrides);
        settings.put("fetch.max.wait.ms", 50);
        Waiting.whileThereIs(() -> {
            var consumer = context.consumer(reader, isolation, settings);
            try {
                readToEnd(consumer, context.newPass(reader, isolation));
                return Optional.empty();
            } catch (KafkaException failure) {
                Failures.judge(reader, failure, context);
                return Optional.of(reader + " cannot read: " + failure);
            } finally {
                consumer.close(CloseOptions.timeout(Duration.ZERO));
            }
        });
    }

    private void readToEnd(KafkaConsumer<String, String> consumer, Pass pass) {
        consumer.assign(partitions);
        if (ends.isEmpty()) ends.putAll(consumer.endOffsets(partitions));
        Waiting.whileThereIs(() -> {
            for (var records = consumer.poll(Duration.ofMillis(100));
                    !records.isEmpty();
                    records = consumer.poll(Duration.ofMillis(100))) {
                records.forEach(record -> context.read(pass, record));
            }
            return partitions.stream()
                    .filter(partition -> consumer.position(partition) < ends.get(partition))
                    .findFirst()
                    .map(partition -> "%s stands at %d of %d in %s"
                            .formatted(pass, consumer.position(partition), ends.get(partition), partition));
        });
    }
}
