package io.millrace.log.partition;

import io.millrace.log.model.OffsetOutOfRange;
import io.millrace.log.model.OversizePolicy;
import io.millrace.log.segment.AbortedTxn;
import io.millrace.log.segment.Boundary;
import io.millrace.log.segment.DamagedBatch;
import io.millrace.log.segment.DamagedIndex;
import io.millrace.log.segment.Segment;
import io.millrace.log.segment.Segments;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Reads without the log's lock, and starts again in the rare case that segments were removed meanwhile. */
record LogReader(LogHost host, LogState state, OpenSlices slices, IndexRepair repair) {
    /** This much of a segment that is being written is all but certainly in the page cache. */
    private static final long TAIL_BYTES = 64 << 20;

    interface Query<T> {
        T run(Segments segments) throws IOException;
    }

    int layoutVersion() {
        return slices.version();
    }

    boolean isNearTail(long offset) {
        Segment active = state.segments().active();
        return offset >= active.endOffset() || active.isWithinLast(TAIL_BYTES, offset);
    }

    /** What a read does with the batches before it returns them. */
    enum Preparation {
        CHECK,
        /** Reading the headers first would fetch the pages one by one. */
        WARM_AND_CHECK,
        /** For read-ahead, whose batches are not sent. */
        WARM
    }

    /** Throws {@link DamagedBatch} if a check finds a wrong CRC, or a wrong header in the slice or near it. */
    LogSlice read(long offset, long endOffsetExclusive, int maxBytes, OversizePolicy oversize, Preparation preparation)
            throws IOException {
        return query(
                segments -> slice(segments, offset, endOffsetExclusive, maxBytes, oversize, preparation),
                LogSlice::release);
    }

    List<AbortedTxn> abortsBetween(long fromOffset, long toOffset) throws IOException {
        return query(segments -> {
            List<AbortedTxn> aborts = new ArrayList<>();
            for (Segment segment : segments.from(fromOffset)) segment.forEachAbort(fromOffset, toOffset, aborts::add);
            return aborts;
        });
    }

    <T> T query(Query<T> query) throws IOException {
        return query(query, stale -> {});
    }

    <T> T query(Query<T> query, Consumer<T> discard) throws IOException {
        while (true) {
            int version = slices.version();
            try {
                T result = query.run(state.segments());
                if (slices.version() == version) return result;
                discard.accept(result);
            } catch (DamagedIndex e) {
                repair.repair(e.segmentFile());
            } catch (IOException e) {
                if (slices.version() == version) throw e;
            }
        }
    }

    /** The index of the segment that a read begins in, or -1 if there is nothing from {@code offset} up to the bound. */
    int firstToRead(Segments segments, long offset, long bound) {
        long startOffset = state.startOffset();
        if (offset < startOffset || offset > segments.endOffset()) {
            throw new OffsetOutOfRange(offset, startOffset, segments.endOffset());
        }
        if (offset >= bound) return -1;
        int index = segments.indexOf(offset);
        while (segments.get(index).endOffset() <= offset || segments.get(index).isEmpty()) {
            if (++index == segments.size()) return -1;
        }
        return index;
    }

    private LogSlice slice(
            Segments segments,
            long offset,
            long endOffsetExclusive,
            int maxBytes,
            OversizePolicy oversize,
            Preparation preparation)
            throws IOException {
        long bound = Math.min(endOffsetExclusive, segments.endOffset());
        int index = firstToRead(segments, offset, bound);
        if (index < 0) return new LogSlice(offset, false);
        // A reply that is full may have thousands of partitions to go, and seeking could open each one's file.
        if (maxBytes <= 0 && oversize == OversizePolicy.REFUSE) return new LogSlice(offset, true);
        Segment segment = segments.get(index);
        Boundary start = segment.seek(at -> at.offset() <= offset);
        Boundary limit = segment.seek(at -> at.offset() <= bound);
        if (limit.position() <= start.position()) {
            // A base offset that has jumped past the bound would otherwise keep the reader waiting for ever.
            segment.checkHeaders(offset, start.position() + 1, state.epochs()::at);
            return new LogSlice(offset, false);
        }

        long maxPosition = start.position() + Math.max(0, maxBytes);
        Boundary end = limit.position() <= maxPosition ? limit : segment.seek(at -> at.position() <= maxPosition);
        if (end.position() == start.position()) {
            if (oversize == OversizePolicy.REFUSE) return new LogSlice(offset, true);
            end = segment.next(start);
        }
        boolean hasMore = end.position() < limit.position() || segments.limitOf(index) < bound;
        LogSlice slice = new LogSlice(slices, segment.file().acquire(), start, end, hasMore);
        slices.add(slice);
        try {
            if (preparation != Preparation.CHECK) slice.warm();
            if (preparation == Preparation.WARM) return slice;
            // By default librdkafka and KafkaJS take a batch without checking its CRC.
            Boundary crcsFrom = state.recentAppends().includes(offset, host.nowMs()) ? end : start;
            segment.check(offset, crcsFrom.position(), end.position(), state.epochs()::at);
            return slice;
        } catch (IOException failure) {
            slice.release();
            throw failure;
        }
    }
}
