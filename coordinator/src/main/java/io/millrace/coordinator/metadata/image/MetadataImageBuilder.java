package io.millrace.coordinator.metadata.image;

import io.millrace.coordinator.acl.Acls;
import io.millrace.coordinator.metadata.image.MetadataDelta.Area;
import io.millrace.coordinator.metadata.image.PartitionRecords.Stored;
import io.millrace.coordinator.metadata.record.BrokerRegistration;
import io.millrace.coordinator.metadata.record.ConfigScope;
import io.millrace.coordinator.metadata.record.FeatureLevels;
import io.millrace.coordinator.metadata.record.Incarnation;
import io.millrace.coordinator.metadata.record.Keys;
import io.millrace.coordinator.metadata.record.PartitionBlock;
import io.millrace.coordinator.metadata.record.PartitionRecord;
import io.millrace.coordinator.metadata.record.StoreGeneration;
import io.millrace.coordinator.metadata.record.StoredAcl;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.metadata.record.ValueReader;
import io.millrace.coordinator.store.StoreChange;
import io.millrace.coordinator.store.StoreEntry;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;
import org.pcollections.TreePMap;

/** Applies the store's changes to an image. */
public final class MetadataImageBuilder {
    private final Set<Uuid> touchedTopics = new LinkedHashSet<>();
    private final Set<TopicIdPartition> touchedPartitions = new LinkedHashSet<>();
    private final Set<Integer> touchedBrokers = new LinkedHashSet<>();
    private final Set<Area> touchedAreas = EnumSet.noneOf(Area.class);

    private final StoreGeneration generation;
    private TreePMap<String, StoreEntry> entries;
    private BrokersImage brokers;
    private TreePMap<String, Topic> topicsByName;
    private TreePMap<Uuid, Topic> topicsById;
    private PartitionRecords partitions;

    private Acls acls;
    private FeatureLevels features;

    private MetadataImageBuilder(MetadataImage base, StoreGeneration generation) {
        this.generation = generation;
        acls = base.acls();
        features = base.features();
        entries = base.entries;
        brokers = base.brokers;
        topicsByName = base.topicsByName;
        topicsById = base.topicsById;
        partitions = base.partitions;
    }

    public static MetadataDelta apply(MetadataImage before, long revision, List<StoreChange> changes) {
        var next = new MetadataImageBuilder(before, generationAfter(before, changes));
        // Partitions come last, so that they can share their lists of replicas with their topics.
        for (StoreChange change : changes) {
            if (!isOfPartition(change))
                next.apply(change.key(), change instanceof StoreEntry entry ? Optional.of(entry) : Optional.empty());
        }
        for (StoreChange change : changes) {
            if (isOfPartition(change)) next.applyToPartition(change);
            else if (change.key().startsWith(Keys.PARTITION_BLOCKS)) next.applyToBlock(change);
        }
        var after = new MetadataImage(
                revision,
                next.entries,
                next.brokers,
                next.topicsByName,
                next.topicsById,
                next.partitions,
                next.acls,
                next.features);
        return new MetadataDelta(
                before,
                after,
                changes,
                next.touchedTopics,
                next.touchedPartitions,
                next.touchedBrokers,
                next.touchedAreas);
    }

    /** Found ahead of the other keys, since broker epochs count from it. */
    private static StoreGeneration generationAfter(MetadataImage before, List<StoreChange> changes) {
        for (StoreChange change : changes) {
            if (change instanceof StoreEntry entry && entry.key().equals(Keys.ERA))
                return StoreGeneration.decode(entry);
        }
        return before.generation();
    }

    private void apply(String key, Optional<StoreEntry> entry) {
        StoreEntry replaced = entries.get(key);
        entries = set(entries, key, entry);
        String kind = Keys.kindOf(key);
        String name = key.substring(kind.length());
        switch (kind) {
            case Keys.BROKERS -> {
                brokers = brokers.withRegistration(
                        touchBroker(name), entry.map(stored -> BrokerRegistration.decode(stored, generation)));
            }
            case Keys.ADMISSIONS -> {
                brokers = brokers.withAdmission(
                        touchBroker(name), entry.map(ValueReader::new).map(Incarnation::read));
            }
            case Keys.TOPICS -> setTopic(name, entry.map(stored -> Topic.decode(name, stored)));
            case Keys.CONFIGS -> {
                if (key.startsWith(Keys.configs(ConfigScope.CLUSTER))) touchedAreas.add(Area.BROKER_CONFIGS);
            }
            case Keys.FEATURES -> {
                features = entry.map(ValueReader::new)
                        .map(FeatureLevels::readFinalized)
                        .orElse(FeatureLevels.NONE);
            }
            case Keys.QUOTAS -> touchedAreas.add(Area.QUOTAS);
            case Keys.ACLS -> {
                if (replaced != null) acls = acls.minus(StoredAcl.decode(replaced));
                if (entry.isPresent()) acls = acls.plus(StoredAcl.decode(entry.get()));
            }
            case Keys.DRAINS -> {
                brokers = brokers.withDraining(touchBroker(name), entry.isPresent());
                touchedAreas.add(Area.MOVES);
            }
            case Keys.REASSIGNMENTS -> {
                touchedPartitions.add(Keys.parsePartition(name));
                touchedAreas.add(Area.MOVES);
            }
            case Keys.DEPARTURES, Keys.TIER_POINTERS -> touchedPartitions.add(Keys.parsePartition(name));
            case Keys.LINKS -> touchedAreas.add(Area.LINKS);
            case Keys.LINKED_TOPICS, Keys.TIERED_TOPICS -> touchedTopics.add(Uuid.fromString(name));
            case Keys.CONTROLLER -> touchedAreas.add(Area.CONTROLLER);
            case Keys.DELETIONS -> touchedAreas.add(Area.DELETIONS);
            default -> {} // decoded on demand, or of a kind that a later release added
        }
    }

    private static boolean isOfPartition(StoreChange change) {
        return change.key().startsWith(Keys.PARTITIONS);
    }

    private void applyToPartition(StoreChange change) {
        TopicIdPartition key = Keys.parsePartition(change.key().substring(Keys.PARTITIONS.length()));
        List<Integer> placed = placement(topicsById.get(key.topicId()), key.partition());
        partitions = partitions.with(
                key,
                change instanceof StoreEntry entry
                        ? new Stored(PartitionRecord.decode(entry, placed), entry.revision())
                        : null);
        touchedPartitions.add(key);
    }

    private void applyToBlock(StoreChange change) {
        TopicIdPartition first = Keys.parsePartition(change.key().substring(Keys.PARTITION_BLOCKS.length()));
        Topic topic = topicsById.get(first.topicId());
        PartitionRecords.OfTopic before = partitions.of(first.topicId());
        partitions = partitions.withBlock(
                first,
                change instanceof StoreEntry entry
                        ? PartitionBlock.decode(entry, position -> placement(topic, first.partition() + position))
                        : null);
        PartitionRecords.OfTopic after = partitions.of(first.topicId());
        for (int partition = first.partition(); partition < first.partition() + PartitionBlock.SIZE; partition++) {
            if (!Objects.equals(before.current(partition), after.current(partition)))
                touchedPartitions.add(new TopicIdPartition(first.topicId(), partition));
        }
    }

    private static List<Integer> placement(@Nullable Topic topic, int partition) {
        return topic != null && topic.hasPartition(partition)
                ? topic.placement().get(partition)
                : List.of();
    }

    private int touchBroker(String name) {
        int nodeId = Integer.parseInt(name);
        touchedBrokers.add(nodeId);
        touchedAreas.add(Area.BROKERS);
        return nodeId;
    }

    private void setTopic(String name, Optional<Topic> topic) {
        Topic replaced = topicsByName.get(name);
        if (replaced != null) {
            topicsById = topicsById.minus(replaced.id());
            touchedTopics.add(replaced.id());
        }
        topicsByName = set(topicsByName, name, topic);
        topic.ifPresent(present -> {
            topicsById = topicsById.plus(present.id(), present);
            touchedTopics.add(present.id());
        });
    }

    static <K, V> TreePMap<K, V> set(TreePMap<K, V> map, K key, Optional<V> value) {
        return value.map(present -> map.plus(key, present)).orElseGet(() -> map.minus(key));
    }
}
