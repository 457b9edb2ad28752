package io.millrace.server.share;

import io.millrace.coordinator.group.share.Delivery;
import io.millrace.coordinator.group.share.OffsetRanges;
import io.millrace.coordinator.group.share.OffsetRanges.Range;
import io.millrace.coordinator.group.share.RecordState;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * The records of one share partition that have been read and are not yet settled, with the indexes that follow from
 * their status. Its cost follows their number, however far apart they are.
 */
final class UnsettledRecords {
    private final OffsetRanges<Status> statuses = new OffsetRanges<>();
    /** Those that may be delivered now. */
    private final OffsetRanges<Boolean> ready = new OffsetRanges<>();

    private final OffsetRanges<Integer> archiving = new OffsetRanges<>();
    private final OffsetRanges<Delivery> unstored = new OffsetRanges<>();
    private @Nullable KeyOrder order;
    private long lockCount;

    /** Nothing is ready under a new order until {@link #learnKeys} has been shown the records. */
    void orderByKey(boolean isOrdered) {
        if (isOrdered == (order != null)) return;
        order = isOrdered ? new KeyOrder() : null;
        ready.clear();
        if (!isOrdered) statuses.all().forEach(range -> offer(range.first(), range.last()));
    }

    /** Adds records that follow all others. */
    void add(long first, long last, Status status) {
        move(new Range<>(first, last, Status.of(RecordState.ACKNOWLEDGED, 0)), status);
    }

    void move(Range<Status> records, Status next) {
        long first = records.first();
        long last = records.last();
        Status before = records.value();
        if (before.isDeliverable()) ready.remove(first, last);
        if (before.state() == RecordState.ACQUIRED) lockCount -= records.size();
        if (before.state() == RecordState.ARCHIVING) archiving.remove(first, last);
        if (!before.stored().equals(next.stored())) unstored.put(first, last, next.stored());
        if (next.state().isSettled()) {
            statuses.remove(first, last);
            for (long offset = first; order != null && offset <= last; offset++)
                order.remove(offset, freed -> offer(freed, freed));
            return;
        }
        statuses.put(first, last, next);
        if (next.isDeliverable()) offer(first, last);
        if (next.state() == RecordState.ACQUIRED) lockCount += records.size();
        if (next.state() == RecordState.ARCHIVING) archiving.put(first, last, next.count());
    }

    /** The first from this offset on whose key is needed and not known. */
    OptionalLong firstWithUnknownKey(long from) {
        return order == null ? OptionalLong.empty() : firstOf(statuses.from(Math.max(from, order.knownBelow())));
    }

    /** Call it with the batch that holds {@link #firstWithUnknownKey}. */
    void learnKeys(ShareBatch batch) {
        KeyOrder keys = Objects.requireNonNull(order);
        for (Range<Status> range : statuses.within(Math.max(batch.firstOffset, keys.knownBelow()), batch.lastOffset)) {
            keys.add(batch, range.first(), range.last());
            offer(range.first(), range.last());
        }
    }

    OptionalLong first() {
        return firstOf(statuses.from(0));
    }

    OptionalLong firstReady() {
        return firstOf(ready.from(0));
    }

    OptionalLong firstArchivingFrom(long offset) {
        return firstOf(archiving.from(offset));
    }

    List<Range<Status>> all() {
        return statuses.all();
    }

    List<Range<Status>> within(long first, long last) {
        return statuses.within(first, last);
    }

    /** The first ready records that have one status and are in the batch, which must hold the first of them. */
    Range<Status> readyRun(ShareBatch batch) {
        Range<Boolean> run = Objects.requireNonNull(ready.from(0));
        Range<Status> same = Objects.requireNonNull(statuses.from(run.first()));
        long lastOffset = batch.firstMissingFrom(run.first()) - 1;
        return new Range<>(run.first(), Math.min(lastOffset, Math.min(run.last(), same.last())), same.value());
    }

    /** With their delivery counts. */
    List<Range<Integer>> archivingWithin(long first, long last) {
        return archiving.within(first, last);
    }

    long size() {
        return statuses.size();
    }

    long lockCount() {
        return lockCount;
    }

    boolean hasUnstored() {
        return !unstored.isEmpty();
    }

    List<Range<Delivery>> takeUnstored() {
        List<Range<Delivery>> changes = unstored.all();
        unstored.clear();
        return changes;
    }

    private void offer(long first, long last) {
        for (Range<Status> range : statuses.within(first, last)) {
            if (!range.value().isDeliverable()) continue;
            if (order == null) ready.put(range.first(), range.last(), true);
            for (long offset = range.first(); order != null && offset <= range.last(); offset++) {
                if (order.isFirstOfItsKey(offset)) ready.put(offset, offset, true);
            }
        }
    }

    private static OptionalLong firstOf(@Nullable Range<?> range) {
        return range == null ? OptionalLong.empty() : OptionalLong.of(range.first());
    }
}
