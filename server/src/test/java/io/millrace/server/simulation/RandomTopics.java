package io.millrace.server.simulation;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.image.ReplicaPlacer;
import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.server.simulation.TopicRules.Flush;
import java.util.Optional;
import java.util.Random;
import org.apache.kafka.common.Uuid;

/** Makes up the topics that a plan needs. */
record RandomTopics(Random random, int brokers) {
    private static final int GROUP_PARTITIONS = 4;

    /** Empty while too few brokers are live. */
    Optional<Topic> of(Workload workload, MetadataImage image) {
        boolean usual = workload == Workload.STEADY
                || workload == Workload.TRANSACTIONS
                || workload == Workload.QUEUES
                || random.nextBoolean();
        int replicas = usual ? 3 : random.nextInt(1, brokers + 1);
        int minIsr = usual ? 2 : random.nextInt(1, replicas + 1);
        Flush flush = workload == Workload.SYNCED ? Flush.EVERY_MESSAGE : anyFlush();
        String name = workload.topicName();
        return switch (workload) {
            case GROUPS -> place(image, name, GROUP_PARTITIONS, 1, 1, Flush.BEFORE_COMMIT);
            case TRANSACTIONS ->
                place(image, name, 2, replicas, minIsr, flush)
                        .map(topic -> random.nextBoolean() ? compacted(topic) : topic);
            default -> place(image, name, 1, replicas, minIsr, flush).map(topic -> tuned(workload, topic));
        };
    }

    Optional<Topic> ofDeadLetters(MetadataImage image) {
        return place(image, JobQueue.DEAD_LETTERS, 1, 3, 2, Flush.BEFORE_COMMIT)
                .map(topic -> TopicRules.with(topic, "errors.deadletterqueue.group.enable", true));
    }

    /** Some start on one replica, and the controller adds the others. */
    Optional<Topic> of(InternalTopic topic, MetadataImage image) {
        return place(image, topic.topicName(), 1, random.nextInt(8) == 0 ? 1 : 3, 2, anyFlush())
                .map(this::compacted);
    }

    /** Mostly the default. Those that opt out of it lose their tails, and so try the elections harder. */
    private Flush anyFlush() {
        return random.nextInt(4) == 0 ? Flush.IN_BACKGROUND : Flush.BEFORE_COMMIT;
    }

    private Topic tuned(Workload workload, Topic topic) {
        return switch (workload) {
            case UNCLEAN -> TopicRules.withUncleanElections(topic);
            case COMPACTED -> compacted(topic);
            case EXPIRING ->
                random.nextBoolean()
                        ? TopicRules.with(topic, TopicRules.RETENTION_BYTES, random.nextInt(1500))
                        : TopicRules.with(topic, TopicRules.RETENTION_MS, random.nextInt(15_000));
            default -> topic;
        };
    }

    private Topic compacted(Topic topic) {
        return TopicRules.with(topic, TopicRules.DELETE_RETENTION_MS, random.nextBoolean() ? 0 : random.nextInt(8000));
    }

    private Optional<Topic> place(
            MetadataImage image, String name, int partitions, int replicas, int minIsr, Flush flush) {
        var placer = new ReplicaPlacer(image.brokers());
        if (placer.maxReplicas() < replicas) return Optional.empty();
        return Optional.of(TopicRules.topic(
                new Uuid(random.nextLong(), random.nextLong()),
                name,
                placer.spread(partitions, replicas, random.nextInt(100)),
                minIsr,
                flush));
    }
}
