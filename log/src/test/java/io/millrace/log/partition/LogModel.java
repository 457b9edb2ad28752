package io.millrace.log.partition;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** What a log should hold, as a plain list with one entry for each offset. */
final class LogModel {
    static final long NO_PRODUCER = -1;

    final List<Entry> entries = new ArrayList<>();

    /** @param content as {@link LogFixture#records} writes it */
    record Entry(String content, long producerId, int epoch) {
        boolean isMarker() {
            return content.equals("COMMIT") || content.equals("ABORT");
        }
    }

    int endOffset() {
        return entries.size();
    }

    void truncateTo(long offset) {
        entries.subList((int) offset, entries.size()).clear();
    }

    int nextSequence(long producerId) {
        return (int) entries.stream()
                .filter(entry -> entry.producerId == producerId && !entry.isMarker())
                .count();
    }

    /** By producer, where each transaction began that has no marker below {@code offset}. */
    Map<Long, Long> openAt(long offset) {
        Map<Long, Long> open = new HashMap<>();
        for (int at = 0; at < offset; at++) {
            Entry entry = entries.get(at);
            if (entry.isMarker()) open.remove(entry.producerId);
            else if (entry.producerId != NO_PRODUCER) open.putIfAbsent(entry.producerId, (long) at);
        }
        return open;
    }

    /** What a {@code read_committed} consumer gets. */
    NavigableMap<Long, String> committed(long startOffset, long stableOffset) {
        NavigableMap<Long, String> records = new TreeMap<>();
        Map<Long, String> nextMarker = new HashMap<>();
        for (int at = entries.size() - 1; at >= startOffset; at--) {
            Entry entry = entries.get(at);
            if (entry.isMarker()) nextMarker.put(entry.producerId, entry.content);
            else if (at < stableOffset && !"ABORT".equals(nextMarker.get(entry.producerId)))
                records.put((long) at, entry.content);
        }
        return records;
    }
}
