package io.millrace.log.partition;

import io.millrace.log.batch.RecordBatch;
import io.millrace.log.batch.RecordCursor;
import io.millrace.log.checkpoint.LeaderEpochCache;
import io.millrace.log.model.TimestampOffset;
import io.millrace.log.segment.BatchIterator;
import io.millrace.log.segment.Boundary;
import io.millrace.log.segment.Segment;
import io.millrace.log.segment.Segments;
import java.io.IOException;
import java.util.Optional;

/** Finds records by time, among those from {@code startOffset} up to {@code endOffset}. */
public record TimeSearch(Segments segments, LeaderEpochCache epochs, long startOffset, long endOffset) {
    /** The first record whose time is {@code timeMs} or later. */
    Optional<TimestampOffset> firstAt(long timeMs) throws IOException {
        for (Segment segment : segments.from(startOffset)) {
            if (segment.end().maxTimestamp() < timeMs) continue;
            Boundary from = segment.seek(at -> at.maxTimestamp() < timeMs || at.offset() <= startOffset);
            Boundary at = from;
            try (BatchIterator batches = segment.walkFrom(from.position())) {
                while (batches.next()) {
                    at = at.after(batches.header());
                    boolean pastEnd = batches.header().baseOffset() >= endOffset;
                    if (!pastEnd && batches.header().maxTimestamp() < timeMs) continue;
                    Optional<TimestampOffset> found =
                            pastEnd ? Optional.empty() : firstIn(batches.batch(), timeMs, startOffset, endOffset);
                    if (found.isEmpty() && !pastEnd) continue;
                    segment.checkHeaders(from.offset(), at.position(), epochs::at);
                    return found;
                }
            }
        }
        return Optional.empty();
    }

    /** The first of the records that have the largest time. */
    Optional<TimestampOffset> newest() throws IOException {
        long newestMs = RecordBatch.NO_TIMESTAMP;
        for (Segment segment : segments.from(startOffset)) {
            if (segment.baseOffset() < endOffset) newestMs = Math.max(newestMs, newestMs(segment));
        }
        return newestMs < 0 ? Optional.empty() : firstAt(newestMs);
    }

    /** The same within one batch. */
    public static Optional<TimestampOffset> firstIn(RecordBatch batch, long timeMs, long startOffset, long endOffset) {
        try (RecordCursor cursor = new RecordCursor(batch)) {
            for (int left = batch.recordCount(); left > 0; left--) {
                cursor.open();
                if (cursor.timestamp() >= timeMs && startOffset <= cursor.offset() && cursor.offset() < endOffset) {
                    return Optional.of(new TimestampOffset(cursor.timestamp(), cursor.offset(), batch.leaderEpoch()));
                }
                cursor.skipBody();
            }
        }
        return Optional.empty();
    }

    /** The index's running maximum is the answer unless it may come from a record outside the range. */
    private long newestMs(Segment segment) throws IOException {
        Boundary from = segment.seek(at -> at.offset() <= startOffset);
        Boundary to = segment.seek(at -> at.offset() <= endOffset);
        long newestMs = RecordBatch.NO_TIMESTAMP;
        if (segment.baseOffset() >= startOffset) {
            newestMs = to.maxTimestamp();
            from = to;
        }
        try (BatchIterator batches = segment.walkFrom(from.position())) {
            while (batches.next() && batches.header().baseOffset() < endOffset) {
                RecordBatch header = batches.header();
                boolean whole = isInRange(header.baseOffset()) && isInRange(header.lastOffset());
                newestMs = Math.max(newestMs, whole ? header.maxTimestamp() : newestMs(batches.batch()));
            }
        }
        return newestMs;
    }

    private long newestMs(RecordBatch batch) {
        long newestMs = RecordBatch.NO_TIMESTAMP;
        try (RecordCursor cursor = new RecordCursor(batch)) {
            for (int left = batch.recordCount(); left > 0; left--) {
                cursor.open();
                if (isInRange(cursor.offset())) newestMs = Math.max(newestMs, cursor.timestamp());
                cursor.skipBody();
            }
        }
        return newestMs;
    }

    private boolean isInRange(long offset) {
        return startOffset <= offset && offset < endOffset;
    }
}
