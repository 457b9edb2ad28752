package io.millrace.coordinator.metadata.record;

import io.millrace.coordinator.store.StoreEntry;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Records for some of {@link #SIZE} consecutive partitions of a topic, under one key, so that the controller can change them
 * all with one write. A record here counts only while its partition epoch is above that of the partition's own key.
 */
public final class PartitionBlock {
    /** Part of the stored format. One transaction has room for a guard on each partition's leader. */
    public static final int SIZE = 120;

    /** By position in the block, up to the last that has a record. */
    private final @Nullable PartitionRecord[] records;

    private PartitionBlock(@Nullable PartitionRecord[] records) {
        int length = records.length;
        while (length > 0 && records[length - 1] == null) length--;
        this.records = Arrays.copyOf(records, length);
    }

    /** The block in which the partition at each position has the record that {@code recordAt} gives, if any. */
    public static PartitionBlock of(IntFunction<@Nullable PartitionRecord> recordAt) {
        @Nullable PartitionRecord[] records = new PartitionRecord[SIZE];
        for (int position = 0; position < SIZE; position++) records[position] = recordAt.apply(position);
        return new PartitionBlock(records);
    }

    /** The first partition of a partition's block, after which the block is named. */
    public static int firstOf(int partition) {
        return partition - partition % SIZE;
    }

    public static TopicIdPartition firstOf(TopicIdPartition key) {
        return new TopicIdPartition(key.topicId(), firstOf(key.partition()));
    }

    public @Nullable PartitionRecord get(int partition) {
        int position = partition % SIZE;
        return position < records.length ? records[position] : null;
    }

    public ByteBuffer encode() {
        var out = new ValueWriter()
                .number(Arrays.stream(records).filter(Objects::nonNull).count());
        for (int position = 0; position < records.length; position++) {
            PartitionRecord record = records[position];
            if (record != null) record.write(out.number(position));
        }
        return out.finish();
    }

    /** Shares lists of replicas with {@code placedAt}, the first placement of the partition at each position. */
    public static PartitionBlock decode(StoreEntry entry, IntFunction<List<Integer>> placedAt) {
        var in = new ValueReader(entry);
        @Nullable PartitionRecord[] records = new PartitionRecord[SIZE];
        for (int left = in.integer(); left > 0; left--) {
            int position = in.integer();
            records[position] = PartitionRecord.read(in, placedAt.apply(position));
        }
        return new PartitionBlock(records);
    }
}
