package io.millrace.coordinator.metadata;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.FeatureLevels;
import io.millrace.coordinator.metadata.record.Incarnation;
import io.millrace.coordinator.metadata.record.Keys;
import io.millrace.coordinator.metadata.record.PartitionRecord;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.ReplicaRemoval;
import io.millrace.coordinator.metadata.record.StoreGeneration;
import io.millrace.coordinator.metadata.record.TieredTopic;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.metadata.record.ValueWriter;
import io.millrace.coordinator.store.StoreEntry;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/** The full content of a new or rebuilt store, which a {@link SnapshotInstaller} writes. */
public final class MetadataSnapshot {
    /** The kinds of key that describe what is on the brokers' disks, or order its removal. Stale ones would lose data. */
    private static final Set<String> ABOUT_DISKS = Set.of(
            Keys.TOPICS,
            Keys.PARTITIONS,
            Keys.PARTITION_BLOCKS,
            Keys.DELETIONS,
            Keys.ADMISSIONS,
            Keys.REASSIGNMENTS,
            Keys.DEPARTURES,
            Keys.FAULTS,
            Keys.LOADS,
            Keys.TIERED_TOPICS,
            Keys.TIER_POINTERS,
            Keys.TIER_DELETIONS,
            Keys.BUCKET_CLAIM);

    /** They say which records are another cluster's, and whether a topic may be written to. */
    private static final Set<String> ABOUT_LINKS =
            Set.of(Keys.LINKS, Keys.LINKED_TOPICS, Keys.LINK_STOPS, Keys.LINK_CUT_OVERS, Keys.LINK_REPORTS);

    private static final Set<String> NOT_COPIED = Set.of(Keys.CLUSTER, Keys.ERA, Keys.FEATURES);

    final String clusterId;

    /** Every key but the cluster's id. */
    final SortedMap<String, ByteBuffer> values = new TreeMap<>();

    private final StoreGeneration generation;
    private FeatureLevels features = FeatureLevels.NONE;

    public MetadataSnapshot(String clusterId, StoreGeneration generation) {
        this.clusterId = clusterId;
        this.generation = generation;
        values.put(Keys.ERA, generation.encode(features));
    }

    /** Copies everything, from an image that is known to be the latest. */
    public MetadataSnapshot putAll(MetadataImage image) {
        image.durableEntries().forEach(this::copy);
        return raiseFeatures(image.features());
    }

    /** Copies settings, users, ACLs and quotas, and the keys of any kind that a later release adds. */
    public MetadataSnapshot putSettings(MetadataImage image) {
        image.durableEntries().stream()
                .filter(entry -> !isOf(ABOUT_DISKS, entry) && !isOf(ABOUT_LINKS, entry))
                .forEach(this::copy);
        return raiseFeatures(image.features());
    }

    /** From the newest image there is, since an older one would undo a cut-over or make a copy writable. */
    public MetadataSnapshot putLinks(MetadataImage image) {
        return putKinds(image, ABOUT_LINKS);
    }

    /** From the newest image there is, since an older one would let sessions that were ended be used again. */
    public MetadataSnapshot putLogouts(MetadataImage image) {
        return putKinds(image, Set.of(Keys.LOGOUTS));
    }

    /** Finalizes at least these levels. */
    public MetadataSnapshot raiseFeatures(FeatureLevels levels) {
        if (features.includes(levels)) return this;
        features = features.max(levels);
        values.put(Keys.FEATURES, features.write(new ValueWriter()).finish());
        values.put(Keys.ERA, generation.encode(features));
        return this;
    }

    public void putTopic(Topic topic) {
        values.put(Keys.TOPICS + topic.name(), topic.encode());
    }

    /** From the newest image there is, since an older one may name a bucket or a folder that is no longer in use. */
    public MetadataSnapshot putBucket(MetadataImage image) {
        return putKinds(image, Set.of(Keys.BUCKET_CLAIM, Keys.TIER_DELETIONS));
    }

    /**
     * Puts a topic that has remote storage if it has in {@code newest}, whatever its settings say. Any recorded pointer may be
     * stale, so the leaders look in the bucket.
     */
    public void putTopic(Topic topic, MetadataImage newest, int leaderEpoch) {
        Map<String, String> configs = new TreeMap<>(topic.configs());
        if (TieredTopic.isAskedBy(topic)) configs.remove(TieredTopic.SETTING);
        newest.tiers().of(topic.id()).ifPresent(tiered -> {
            configs.put(TieredTopic.SETTING, "true");
            values.put(
                    Keys.TIERED_TOPICS + topic.id(),
                    new TieredTopic(tiered.tierId(), topic.partitionCount(), leaderEpoch, false).encode());
        });
        putTopic(topic.withConfigs(configs));
    }

    public void putPartition(TopicIdPartition key, PartitionState state) {
        values.put(Keys.partition(key), new PartitionRecord(state, 0).encode());
    }

    public void putReplicaRemoval(TopicIdPartition key, ReplicaRemoval removal) {
        values.put(Keys.of(Keys.DEPARTURES, key), removal.encode());
    }

    public void putAdmission(Incarnation incarnation) {
        values.put(
                Keys.ADMISSIONS + incarnation.nodeId(),
                incarnation.write(new ValueWriter()).finish());
    }

    public void putNextProducerId(long producerId) {
        values.put(Keys.PRODUCER_IDS, new ValueWriter().number(producerId).finish());
    }

    private MetadataSnapshot putKinds(MetadataImage image, Set<String> kinds) {
        image.durableEntries().stream().filter(entry -> isOf(kinds, entry)).forEach(this::copy);
        return this;
    }

    private static boolean isOf(Set<String> kinds, StoreEntry entry) {
        return kinds.contains(Keys.kindOf(entry.key()));
    }

    private void copy(StoreEntry entry) {
        if (!NOT_COPIED.contains(entry.key())) values.put(entry.key(), entry.value());
    }
}
