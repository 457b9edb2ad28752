package io.millrace.coordinator.group.share;

import io.millrace.coordinator.group.share.OffsetRanges.Range;
import java.util.Objects;
import java.util.Optional;

/** The highest offsets that a share partition has given up. */
public final class ArchivedRecords {
    private static final int MAX_RANGES = 1000;

    final OffsetRanges<Delivery> ranges = new OffsetRanges<>();

    public void add(Range<Delivery> range) {
        ranges.put(range.first(), range.last(), range.value());
        if (ranges.rangeCount() > MAX_RANGES)
            ranges.remove(0, Objects.requireNonNull(ranges.from(0)).last());
    }

    /** Whether the record was given up. Empty if it is too far back to tell. */
    public Optional<Boolean> includes(long offset) {
        if (!ranges.within(offset, offset).isEmpty()) return Optional.of(true);
        boolean isForgotten = ranges.rangeCount() == MAX_RANGES
                && offset < Objects.requireNonNull(ranges.from(0)).first();
        return isForgotten ? Optional.empty() : Optional.of(false);
    }
}
