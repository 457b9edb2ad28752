package io.millrace.coordinator.metadata.image;

import io.millrace.coordinator.metadata.record.Keys;
import io.millrace.coordinator.metadata.record.PartitionBlock;
import io.millrace.coordinator.metadata.record.PartitionRecord;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.store.StoreEntry;
import io.millrace.coordinator.store.StoreTransaction.Guard;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;
import org.pcollections.IntTreePMap;
import org.pcollections.TreePMap;

/**
 * The partitions' records, from their own keys and from blocks.
 *
 * <p>Of a partition's two records the one with the higher partition epoch counts, and its own key wins a tie. That makes
 * every write a compare-and-swap on the partition. A write to its own key is guarded by both keys. A block's write is
 * guarded only by the block, but if the own key was written since the plan, that has at least the epoch that the plan
 * gave, and the block's record never counts.
 *
 * <p>Own keys can be nearly all of a large store's and every broker holds them, so they are kept only decoded, and encoded
 * again for the rare reader who wants them as stored.
 */
public final class PartitionRecords {
    static final PartitionRecords NONE = new PartitionRecords(TreePMap.empty());

    record Stored(PartitionRecord record, long revision) {}

    /**
     * @param own by partition number
     * @param blocks by that of their first partition
     */
    record OfTopic(IntTreePMap<Stored> own, IntTreePMap<PartitionBlock> blocks) {
        static final OfTopic NONE = new OfTopic(IntTreePMap.empty(), IntTreePMap.empty());

        /** The record that counts, or null for a partition in its initial state. */
        @Nullable
        PartitionRecord current(int partition) {
            PartitionRecord inBlock = currentInBlock(partition);
            if (inBlock != null) return inBlock;
            Stored stored = own.get(partition);
            return stored == null ? null : stored.record();
        }

        @Nullable
        PartitionRecord currentInBlock(int partition) {
            PartitionBlock block = blocks.get(PartitionBlock.firstOf(partition));
            PartitionRecord inBlock = block == null ? null : block.get(partition);
            if (inBlock == null) return null;
            Stored stored = own.get(partition);
            return stored == null || inBlock.partitionEpoch() > stored.record().partitionEpoch() ? inBlock : null;
        }

        long nextEpoch(int partition) {
            PartitionRecord current = current(partition);
            return current == null ? 1 : current.partitionEpoch() + 1;
        }
    }

    private final TreePMap<Uuid, OfTopic> byTopic;

    private PartitionRecords(TreePMap<Uuid, OfTopic> byTopic) {
        this.byTopic = byTopic;
    }

    OfTopic of(Uuid topicId) {
        OfTopic records = byTopic.get(topicId);
        return records == null ? OfTopic.NONE : records;
    }

    /** The partition epoch that the partition's next record takes. */
    public long nextEpoch(TopicIdPartition key) {
        return of(key.topicId()).nextEpoch(key.partition());
    }

    /** The block that starts at {@code first}, with these new states by partition number, less the records that no longer count. */
    public PartitionBlock nextBlock(TopicIdPartition first, Map<Integer, PartitionState> changes) {
        OfTopic records = of(first.topicId());
        return PartitionBlock.of(position -> {
            int partition = first.partition() + position;
            PartitionState changed = changes.get(partition);
            return changed == null
                    ? records.currentInBlock(partition)
                    : new PartitionRecord(changed, records.nextEpoch(partition));
        });
    }

    /** Of the partition's own key. */
    long revision(TopicIdPartition key) {
        Stored stored = of(key.topicId()).own().get(key.partition());
        return stored == null ? Guard.ABSENT : stored.revision();
    }

    /** With {@code stored} under the partition's own key, or with no such key. */
    PartitionRecords with(TopicIdPartition key, @Nullable Stored stored) {
        OfTopic before = of(key.topicId());
        return with(key.topicId(), new OfTopic(set(before.own(), key.partition(), stored), before.blocks()));
    }

    PartitionRecords withBlock(TopicIdPartition first, @Nullable PartitionBlock block) {
        OfTopic before = of(first.topicId());
        return with(first.topicId(), new OfTopic(before.own(), set(before.blocks(), first.partition(), block)));
    }

    /** The partitions' own keys. */
    public Stream<StoreEntry> entries() {
        return byTopic.entrySet().stream().flatMap(topic -> {
            String prefix = Keys.prefix(Keys.PARTITIONS, topic.getKey());
            return topic.getValue().own().entrySet().stream().map(record -> entry(prefix, record));
        });
    }

    private PartitionRecords with(Uuid topicId, OfTopic records) {
        boolean isEmpty = records.own().isEmpty() && records.blocks().isEmpty();
        return new PartitionRecords(isEmpty ? byTopic.minus(topicId) : byTopic.plus(topicId, records));
    }

    private static <V> IntTreePMap<V> set(IntTreePMap<V> map, Integer key, @Nullable V value) {
        return value == null ? map.minus(key) : map.plus(key, value);
    }

    private static StoreEntry entry(String prefix, Map.Entry<Integer, Stored> record) {
        Stored stored = record.getValue();
        return new StoreEntry(
                prefix + record.getKey(), stored.record().encode(), stored.revision(), StoreEntry.NO_LEASE);
    }
}
