package io.millrace.coordinator.metadata.record;

import io.millrace.coordinator.store.StoreEntry;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * A partition's state as it is stored, under the partition's own key or in a {@link PartitionBlock}.
 *
 * @param partitionEpoch one more than that of the record it replaced; 0 before {@link Feature#PARTITION_BLOCKS}
 */
public record PartitionRecord(PartitionState state, long partitionEpoch) {
    /** Format 1, and then the partition epoch. */
    private static final int FORMAT_WITH_EPOCH = 2;

    public ByteBuffer encode() {
        return (partitionEpoch == 0 ? state.write(new ValueWriter()) : write(new ValueWriter(FORMAT_WITH_EPOCH)))
                .finish();
    }

    /** See {@link PartitionState#read} for {@code placed}. */
    public static PartitionRecord decode(StoreEntry entry, List<Integer> placed) {
        var in = new ValueReader(entry, FORMAT_WITH_EPOCH);
        return in.format() == FORMAT_WITH_EPOCH
                ? read(in, placed)
                : new PartitionRecord(PartitionState.read(in, placed), 0);
    }

    ValueWriter write(ValueWriter out) {
        return state.write(out).number(partitionEpoch);
    }

    static PartitionRecord read(ValueReader in, List<Integer> placed) {
        return new PartitionRecord(PartitionState.read(in, placed), in.number());
    }
}
