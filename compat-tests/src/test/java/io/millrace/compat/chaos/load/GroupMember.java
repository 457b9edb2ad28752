package io.millrace.compat.chaos.load;

import io.millrace.compat.chaos.history.Event;
import io.millrace.compat.chaos.history.Event.Isolation;
import io.millrace.compat.chaos.history.Event.Outcome;
import io.millrace.compat.chaos.history.Event.Pass;
import io.millrace.compat.chaos.rig.Waiting;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;

/**
 * A member of a consumer group that commits what it has read, and fetches the group's positions. It commits asynchronously,
 * since the client then makes exactly one attempt.
 */
final class GroupMember extends Worker {
    private final String group;
    private final Isolation isolation;
    private final Map<String, Object> settings;
    private final Random random;

    GroupMember(
            String group, int number, Context context, Isolation isolation, Map<String, ?> settings, Random random) {
        super(group + "-" + number, context);
        this.group = group;
        this.isolation = isolation;
        this.settings = new HashMap<>(settings);
        this.settings.put("group.id", group);
        this.random = random;
        Topics.LASTING.forEach(partition -> context.progress().expect(duty(partition)));
    }

    @Override
    void live() {
        var consumer = context.consumer(name, isolation, settings);
        var membership = new Membership(consumer);
        try {
            membership.consume();
        } finally {
            membership.endCommit(Outcome.UNKNOWN);

            consumer.close(CloseOptions.timeout(Duration.ofSeconds(2)));
        }
    }

    private String duty(TopicPartition partition) {
        return group + " commits " + partition;
    }

    private final class Membership implements ConsumerRebalanceListener {
        private final KafkaConsumer<String, String> consumer;
        private final Map<TopicPartition, Pass> passes = new HashMap<>();
        private final Map<TopicPartition, OffsetAndMetadata> uncommitted = new HashMap<>();
        private Map<TopicPartition, OffsetAndMetadata> committing = Map.of();
        private long committingFromMs;
        /** The client may answer a fetch from an earlier one that timed out, or that it made for a new assignment. */
        private long fetchingFromMs = Long.MAX_VALUE;

        Membership(KafkaConsumer<String, String> consumer) {
            this.consumer = consumer;
        }

        void consume() {
            consumer.subscribe(
                    Topics.LASTING.stream()
                            .map(TopicPartition::topic)
                            .distinct()
                            .toList(),
                    this);
            while (!isStopping()) {
                var records = consumer.poll(Duration.ofMillis(200));
                for (TopicPartition partition : records.partitions()) {
                    for (var record : records.records(partition)) {
                        context.read(passes.get(partition), record);
                        uncommitted.put(
                                partition, new OffsetAndMetadata(record.offset() + 1, record.leaderEpoch(), ""));
                    }
                }
                if (committing.isEmpty() && !uncommitted.isEmpty()) commit();
                if (random.nextInt(5) == 0) fetchPositions();
                Waiting.sleepMs(random.nextInt(700));
            }
        }

        @Override
        public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
            fetchingFromMs = Math.min(fetchingFromMs, history.nowMs());
            partitions.forEach(partition -> passes.put(partition, context.newPass(group, isolation)));
        }

        @Override
        public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
            partitions.forEach(uncommitted::remove);
        }

        private void commit() {
            committing = Map.copyOf(uncommitted);
            committingFromMs = history.nowMs();
            uncommitted.clear();
            consumer.commitAsync(
                    committing,
                    (offsets, failure) -> endCommit(failure == null ? Outcome.ACKNOWLEDGED : Outcome.UNKNOWN));
        }

        void endCommit(Outcome outcome) {
            long nowMs = history.nowMs();
            committing.forEach((partition, offset) -> {
                history.add(new Event.Commit(
                        committingFromMs, nowMs, group, context.nameOf(partition), offset.offset(), outcome));
                if (outcome == Outcome.ACKNOWLEDGED) context.progress().made(duty(partition), nowMs);
            });
            committing = Map.of();
        }

        private void fetchPositions() {
            fetchingFromMs = Math.min(fetchingFromMs, history.nowMs());
            try {
                var positions = consumer.committed(Set.copyOf(Topics.LASTING), Duration.ofSeconds(1));
                for (TopicPartition partition : Topics.LASTING) {
                    OffsetAndMetadata position = positions.get(partition);
                    history.add(new Event.Position(
                            fetchingFromMs,
                            history.nowMs(),
                            group,
                            context.nameOf(partition),
                            position == null ? -1 : position.offset()));
                }
                fetchingFromMs = Long.MAX_VALUE;
            } catch (TimeoutException noCoordinator) {
                // The reads go on.
            }
        }
    }
}
