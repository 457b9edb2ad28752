package io.millrace.compat.chaos.load;

import io.millrace.compat.chaos.history.Event;
import io.millrace.compat.chaos.history.Event.Isolation;
import io.millrace.compat.chaos.history.Event.Message;
import io.millrace.compat.chaos.history.Event.Outcome;
import io.millrace.compat.chaos.history.Event.TransactionId;
import io.millrace.compat.chaos.rig.Waiting;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.TopicPartition;

/**
 * A transactional producer. Each transaction writes to several partitions and commits its own number as a position, and is
 * then committed, aborted, or abandoned to the next producer with the same id.
 */
final class Transactor extends Worker {
    private static final TopicPartition SOURCE = Topics.PLAIN.get(0);

    private final Random random;
    private long sequence;
    private long number;

    Transactor(String name, Context context, Random random) {
        super(name, context);
        this.random = random;
        context.progress().expect(duty());
    }

    @Override
    void live() {
        var producer = context.producer(name, Map.of("transactional.id", name, "transaction.timeout.ms", 10_000));
        var consumer = context.consumer(name, Isolation.READ_COMMITTED, Map.of("group.id", name));
        try {
            producer.initTransactions();
            do {
                fetchPosition(consumer);
                Waiting.sleepMs(random.nextInt(100));
            } while (!isStopping() && transact(producer, consumer));
        } finally {
            producer.close(Duration.ZERO);
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        }
    }

    private void fetchPosition(KafkaConsumer<String, String> consumer) {
        OffsetAndMetadata position = consumer.committed(Set.of(SOURCE)).get(SOURCE);
        history.add(new Event.TransactionPosition(
                history.nowMs(), new TransactionId(name, number), position == null ? -1 : position.offset()));
    }

    /** Returns false if it left the transaction open. */
    private boolean transact(KafkaProducer<String, String> producer, KafkaConsumer<String, String> consumer) {
        var id = new TransactionId(name, ++number);
        Outcome outcome = Outcome.FAILED;
        try {
            producer.beginTransaction();
            for (TopicPartition partition : choosePartitions()) {
                for (int left = 1 + random.nextInt(3); left > 0; left--) {
                    var message = new Message(
                            name,
                            ++sequence,
                            context.nameOf(partition),
                            Topics.keyFor(partition, random),
                            Optional.of(id));
                    context.send(producer, partition, message, sent -> {});
                }
            }
            producer.sendOffsetsToTransaction(Map.of(SOURCE, new OffsetAndMetadata(number)), consumer.groupMetadata());
            // So that most faults find a transaction open, and some ends find records still on their way.
            if (random.nextInt(4) > 0) Waiting.sleepMs(random.nextInt(200));
            int dice = random.nextInt(40);
            if (dice == 0) return false;
            if (dice < 12) {
                producer.abortTransaction();
                return true;
            }
            outcome = Outcome.UNKNOWN;
            producer.commitTransaction();
            outcome = Outcome.ACKNOWLEDGED;
            context.progress().made(duty(), history.nowMs());
            return true;
        } finally {
            history.add(new Event.Transaction(history.nowMs(), id, outcome));
        }
    }

    /** Always two that are not compacted, where the outcome stays to be seen. */
    private List<TopicPartition> choosePartitions() {
        var partitions = new ArrayList<>(Topics.LEDGER);
        Collections.shuffle(partitions, random);
        return List.of(partitions.get(0), partitions.get(1), Topics.TABLE.get(random.nextInt(Topics.TABLE.size())));
    }

    private String duty() {
        return name + " commits";
    }
}
