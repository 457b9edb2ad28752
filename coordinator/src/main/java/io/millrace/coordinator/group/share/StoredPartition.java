package io.millrace.coordinator.group.share;

import io.millrace.coordinator.group.record.HeapEstimates;
import io.millrace.coordinator.group.share.OffsetRanges.Range;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.util.ArrayList;
import java.util.List;

/**
 * A share partition's state, as its records build it: a snapshot in slot 0, and changes in the slots after it.
 *
 * <p>A slot is used again only after the next snapshot. So compaction, which keeps each slot's latest record, removes
 * no change that follows the latest snapshot, and any older change that it keeps is replayed before that snapshot.
 */
final class StoredPartition {
    private static final int MAX_SLOT = 100;

    /** What a record's key and fixed fields cost, counted in ranges. */
    private static final int RECORD_COST = 16;

    private static final int RANGE_HEAP_BYTES = 128;

    private final OffsetRanges<Delivery> unsettled = new OffsetRanges<>();
    private final ArchivedRecords archived = new ArchivedRecords();
    private ShareState header = ShareState.startingAt(ShareState.NOT_STARTED);
    private long metadataPosition;
    private int lastSlot;
    private int highestSlot;
    private long costSinceSnapshot;

    void apply(int slot, ShareRecord.Stored stored) {
        if (slot == 0) {
            unsettled.clear();
            archived.ranges.clear();
        }
        metadataPosition = stored.metadataPosition();
        lastSlot = slot;
        highestSlot = Math.max(highestSlot, slot);
        costSinceSnapshot = slot == 0 ? 0 : costSinceSnapshot + costOf(stored.state());
        merge(stored.state());
    }

    /** The record that stores a change: a snapshot, once that costs no more than the changes since the last one. */
    ShareRecord.State recordOf(String groupId, TopicIdPartition key, ShareState change) {
        if (lastSlot < MAX_SLOT && costSinceSnapshot + costOf(change) < rangeCount()) {
            return new ShareRecord.State(groupId, key, lastSlot + 1, new ShareRecord.Stored(metadataPosition, change));
        }
        var merged = new StoredPartition();
        merged.merge(state());
        merged.merge(change);
        return new ShareRecord.State(groupId, key, 0, new ShareRecord.Stored(metadataPosition, merged.state()));
    }

    /** Without its records. */
    ShareState header() {
        return header;
    }

    ShareState state() {
        List<Range<Delivery>> deliveries = new ArrayList<>(archived.ranges.all());
        deliveries.addAll(unsettled.all());
        return header.with(deliveries);
    }

    boolean hasDeadLettersToWrite() {
        return !unsettled.isEmpty()
                && unsettled.all().stream().anyMatch(range -> range.value().state() == RecordState.ARCHIVING);
    }

    long metadataPosition() {
        return metadataPosition;
    }

    int highestSlot() {
        return highestSlot;
    }

    long weightBytes() {
        return HeapEstimates.SHARE_PARTITION + (long) RANGE_HEAP_BYTES * rangeCount();
    }

    private void merge(ShareState change) {
        header = change.with(List.of());
        for (Range<Delivery> range : change.deliveries()) {
            RecordState state = range.value().state();
            if (state.isSettled()) unsettled.remove(range.first(), range.last());
            else unsettled.put(range.first(), range.last(), range.value());
            if (state == RecordState.ARCHIVED) archived.add(range);
        }
    }

    private int rangeCount() {
        return unsettled.rangeCount() + archived.ranges.rangeCount();
    }

    private static int costOf(ShareState change) {
        return RECORD_COST + change.deliveries().size();
    }
}
