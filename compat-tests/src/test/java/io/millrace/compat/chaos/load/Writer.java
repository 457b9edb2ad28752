package io.millrace.compat.chaos.load;

import io.millrace.compat.chaos.history.Event.Message;
import io.millrace.compat.chaos.history.Event.Outcome;
import io.millrace.compat.chaos.rig.Waiting;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.TopicPartition;

/** An idempotent producer that writes a few records to each of its partitions in turn, and slows down with the cluster. */
final class Writer extends Worker {
    private static final int PAUSE_MS = 150;
    private static final int MOST_PAUSES = 6;

    private final List<TopicPartition> partitions;
    private final Map<String, ?> settings;
    private final Random random;
    private final AtomicInteger unanswered = new AtomicInteger();
    private long sequence;

    Writer(String name, Context context, List<TopicPartition> partitions, Map<String, ?> settings, Random random) {
        super(name, context);
        this.partitions = partitions;
        this.settings = settings;
        this.random = random;
    }

    void expectProgress() {
        partitions.forEach(partition -> context.progress().expect(duty(partition)));
    }

    @Override
    void live() {
        try (var producer = context.producer(name, settings)) {
            while (!isStopping()) {
                for (TopicPartition partition : partitions) {
                    for (int left = random.nextInt(6); left > 0 && !isStopping(); left--) {
                        var message = new Message(
                                name,
                                ++sequence,
                                context.nameOf(partition),
                                Topics.keyFor(partition, random),
                                Optional.empty());
                        unanswered.incrementAndGet();
                        context.send(producer, partition, message, outcome -> {
                            unanswered.decrementAndGet();
                            if (outcome == Outcome.ACKNOWLEDGED)
                                context.progress().made(duty(partition), history.nowMs());
                        });
                    }
                }
                pause();
            }
        }
    }

    /** Never for long, so that several requests are in flight when a leader fails. */
    private void pause() {
        int pauses = 0;
        do {
            Waiting.sleepMs(PAUSE_MS);
        } while (unanswered.get() > 0 && ++pauses < MOST_PAUSES);
    }

    private String duty(TopicPartition partition) {
        return name + " writes " + partition;
    }
}
