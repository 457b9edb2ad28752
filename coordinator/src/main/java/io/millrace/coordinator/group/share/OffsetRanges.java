package io.millrace.coordinator.group.share;

import java.util.ArrayList;
import java.util.List;
import java.util.Map.Entry;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A value for each of some offsets. Neighbours with equal values are kept as one range. Both ends of a range are in it. */
public final class OffsetRanges<V> {
    public record Range<V>(long first, long last, V value) {
        public long size() {
            return last - first + 1;
        }

        Range<V> clippedTo(long from, long to) {
            return from <= first && last <= to ? this : new Range<>(Math.max(first, from), Math.min(last, to), value);
        }
    }

    private final TreeMap<Long, Range<V>> byFirst = new TreeMap<>();
    private long size;

    public void put(long first, long last, V value) {
        remove(first, last);
        size += last - first + 1;
        Range<V> before = floor(first);
        Range<V> after = byFirst.get(last + 1);
        boolean joinsBefore = before != null && before.last == first - 1 && before.value.equals(value);
        long from = before != null && joinsBefore ? before.first : first;
        long to = last;
        if (after != null && after.value.equals(value)) {
            byFirst.remove(after.first);
            to = after.last;
        }
        byFirst.put(from, new Range<>(from, to, value));
    }

    public void remove(long first, long last) {
        for (Range<V> hit = floor(last); hit != null && hit.last >= first; hit = floor(last)) {
            byFirst.remove(hit.first);
            size -= hit.clippedTo(first, last).size();
            if (hit.last > last) byFirst.put(last + 1, hit.clippedTo(last + 1, hit.last));
            if (hit.first < first) byFirst.put(hit.first, hit.clippedTo(hit.first, first - 1));
        }
    }

    public void clear() {
        byFirst.clear();
        size = 0;
    }

    /** The first range that ends at or after the offset, without what is before the offset. */
    public @Nullable Range<V> from(long offset) {
        Range<V> around = floor(offset);
        if (around != null && around.last >= offset) return around.clippedTo(offset, around.last);
        Entry<Long, Range<V>> next = byFirst.higherEntry(offset);
        return next == null ? null : next.getValue();
    }

    /** A copy of what lies between the two offsets, in order. */
    public List<Range<V>> within(long first, long last) {
        List<Range<V>> found = new ArrayList<>();
        for (Range<V> next = from(first); next != null && next.first <= last; ) {
            found.add(next.clippedTo(first, last));
            next = next.last < last ? from(next.last + 1) : null;
        }
        return found;
    }

    /** A copy, in order. */
    public List<Range<V>> all() {
        return List.copyOf(byFirst.values());
    }

    /** How many offsets have a value. */
    public long size() {
        return size;
    }

    public int rangeCount() {
        return byFirst.size();
    }

    public boolean isEmpty() {
        return byFirst.isEmpty();
    }

    private @Nullable Range<V> floor(long offset) {
        Entry<Long, Range<V>> entry = byFirst.floorEntry(offset);
        return entry == null ? null : entry.getValue();
    }
}
