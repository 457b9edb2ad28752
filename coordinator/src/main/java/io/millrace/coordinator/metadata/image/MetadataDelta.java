package io.millrace.coordinator.metadata.image;

import io.millrace.coordinator.metadata.record.Keys;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.store.StoreChange;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;

/**
 * One step from an image to the next, with what it touched, so that following it costs no more than the change.
 *
 * @param changes as the store reported them
 * @param topics created, changed or deleted
 * @param partitions those whose record changed
 * @param brokers those whose registration, admission or drain changed
 */
public record MetadataDelta(
        MetadataImage before,
        MetadataImage after,
        List<StoreChange> changes,
        Set<Uuid> topics,
        Set<TopicIdPartition> partitions,
        Set<Integer> brokers,
        Set<Area> areas) {
    /** Parts of the image whose changes are not listed one by one. */
    public enum Area {
        BROKERS,
        CONTROLLER,
        BROKER_CONFIGS,
        QUOTAS,
        DELETIONS,
        LINKS,
        /** A reassignment began or ended, or a drain did. */
        MOVES
    }

    private static final Set<String> ABOUT_BROKERS = Set.of(
            Keys.BROKERS,
            Keys.ADMISSIONS,
            Keys.CONTROLLER,
            Keys.LOADS,
            Keys.WITNESSES,
            Keys.PARTITIONS,
            Keys.PARTITION_BLOCKS,
            Keys.FAULTS,
            Keys.TIER_POINTERS,
            Keys.LINK_REPORTS);

    /** Whether it changes more than the state of brokers and replicas: a topic, a setting or a user, for example. */
    public boolean touchesSettings() {
        return changes.stream().anyMatch(change -> !ABOUT_BROKERS.contains(Keys.kindOf(change.key())));
    }

    /** Whether that broker leads a partition whose ISR has lost a member. */
    public boolean shrinksIsrLedBy(int nodeId) {
        return partitions.stream()
                .anyMatch(key -> after.partition(key)
                        .filter(state -> state.leader() == nodeId)
                        .flatMap(state ->
                                before.partition(key).filter(old -> !state.isr().containsAll(old.isr())))
                        .isPresent());
    }

    /** Whether that broker has a replica that may now remove records, since they are in the bucket. */
    public boolean movesTierPointerOf(int nodeId) {
        return changes.stream()
                .map(StoreChange::key)
                .filter(key -> key.startsWith(Keys.TIER_POINTERS))
                .anyMatch(key ->
                        after.isPlacedOn(Keys.parsePartition(key.substring(Keys.TIER_POINTERS.length())), nodeId));
    }

    public boolean touches(Area area) {
        return areas.contains(area);
    }

    /** Every partition, present or just deleted, whose state or topic changed. Each comes once. */
    public Stream<TopicIdPartition> touchedPartitions() {
        Stream<TopicIdPartition> ofTopics = topics.stream()
                .flatMap(id -> after.topic(id).or(() -> before.topic(id)).stream())
                .flatMap(Topic::partitionKeys);
        return Stream.concat(ofTopics, partitions.stream().filter(key -> !topics.contains(key.topicId())));
    }
}
