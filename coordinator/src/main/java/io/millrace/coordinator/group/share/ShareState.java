package io.millrace.coordinator.group.share;

import io.millrace.coordinator.group.share.OffsetRanges.Range;
import io.millrace.coordinator.runtime.FieldReader;
import io.millrace.coordinator.runtime.FieldWriter;
import java.util.ArrayList;
import java.util.List;

/**
 * The state of one partition in one share group, or a change to it. A whole state lists the unsettled records and the
 * latest archived ones, and every other record below {@code nextOffset} is settled. A change lists only the records that
 * it changes.
 *
 * @param stateEpoch drawn anew each time a leader opens the partition or an administrator resets it, which fences
 *     whoever had it before
 * @param sequence how many changes have been made in this state epoch
 * @param leaderEpoch of the last leader to change it, or -1
 * @param nextOffset the first that the group has not looked at, or {@link #NOT_STARTED}
 * @param archivedCount the records that have been given up
 * @param expiredCount the offsets that left the log before they were settled
 * @param isShortOfMemory whether the leader reads no new record for lack of memory, its own or the coordinator's
 */
public record ShareState(
        long stateEpoch,
        long sequence,
        int leaderEpoch,
        long nextOffset,
        long archivedCount,
        long expiredCount,
        boolean isShortOfMemory,
        List<Range<Delivery>> deliveries) {
    /** The first leader to be asked for records chooses the offset, by the group's {@code share.auto.offset.reset}. */
    public static final long NOT_STARTED = -1;
    /** The same, but it chooses the log's start. */
    public static final long EARLIEST = -2;

    static ShareState startingAt(long offset) {
        return new ShareState(0, 0, -1, offset, 0, 0, false, List.of());
    }

    ShareState inEpoch(long epoch) {
        return new ShareState(
                epoch, 0, leaderEpoch, nextOffset, archivedCount, expiredCount, isShortOfMemory, deliveries);
    }

    ShareState with(List<Range<Delivery>> others) {
        return new ShareState(
                stateEpoch, sequence, leaderEpoch, nextOffset, archivedCount, expiredCount, isShortOfMemory, others);
    }

    public void write(FieldWriter out) {
        out.int64(stateEpoch).varlong(sequence).int32(leaderEpoch).varlong(nextOffset);
        out.varlong(archivedCount)
                .varlong(expiredCount)
                .int8(isShortOfMemory ? 1 : 0)
                .varint(deliveries.size());
        long previous = nextOffset;
        for (Range<Delivery> range : deliveries) {
            out.varlong(range.first() - previous).varlong(range.size());
            out.int8(range.value().state().code).varint(range.value().count());
            previous = range.last();
        }
    }

    public static ShareState read(FieldReader in) {
        var header = new ShareState(
                in.int64(),
                in.varlong(),
                in.int32(),
                in.varlong(),
                in.varlong(),
                in.varlong(),
                in.int8() != 0,
                List.of());
        List<Range<Delivery>> deliveries = new ArrayList<>();
        long previous = header.nextOffset;
        for (int left = in.varint(); left > 0; left--) {
            long first = previous + in.varlong();
            previous = first + in.varlong() - 1;
            deliveries.add(new Range<>(first, previous, new Delivery(RecordState.withCode(in.int8()), in.varint())));
        }
        return header.with(deliveries);
    }
}
