package io.millrace.coordinator.metadata;

import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;

/**
 * One step from an image to the next, with what it touched, so that following it costs no more than the change.
 *
 * @param topics created, changed or deleted
 * @param partitions those whose own record changed
 * @param brokers those whose registration, admission or drain changed
 */
public record Delta(
        Image before,
        Image after,
        Set<Uuid> topics,
        Set<PartitionKey> partitions,
        Set<Integer> brokers,
        Set<Area> areas) {
    /** Parts of the image whose changes are not told one by one. */
    public enum Area {
        BROKERS,
        CONTROLLER,
        BROKER_CONFIGS,
        QUOTAS,
        DELETIONS,
        /** A reassignment began or ended, or a drain did. */
        MOVES
    }

    public boolean touches(Area area) {
        return areas.contains(area);
    }

    /** Every partition, present or just deleted, whose state or topic changed. Each comes once. */
    public Stream<PartitionKey> touchedPartitions() {
        Stream<PartitionKey> ofTopics = topics.stream()
                .flatMap(id -> after.topic(id).or(() -> before.topic(id)).stream())
                .flatMap(Topic::partitionKeys);
        return Stream.concat(ofTopics, partitions.stream().filter(key -> !topics.contains(key.topicId())));
    }
}
