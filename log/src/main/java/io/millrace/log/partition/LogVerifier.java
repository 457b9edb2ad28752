package io.millrace.log.partition;

import io.millrace.log.model.CheckProgress;
import io.millrace.log.model.OversizePolicy;
import io.millrace.log.segment.Boundary;
import io.millrace.log.segment.Damage;
import io.millrace.log.segment.DamagedBatch;
import io.millrace.log.segment.DamagedFile;
import io.millrace.log.segment.DamagedIndex;
import io.millrace.log.segment.HeaderExpectations;
import io.millrace.log.segment.Segment;
import io.millrace.log.segment.SegmentCheck;
import io.millrace.log.segment.SegmentFile;
import io.millrace.log.segment.Segments;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Reads a log with every check, and reports damage to its {@link LogHealth}. It blocks, and holds no lock. */
record LogVerifier(
        LogContext context,
        LogState state,
        LogAppender appender,
        LogReader reader,
        OpenSlices slices,
        boolean includesDeleted) {
    LogVerifier(LogContext context, LogState state, LogAppender appender, LogReader reader, OpenSlices slices) {
        this(context, state, appender, reader, slices, false);
    }

    /** Checks about {@code maxBytes} of one segment from {@code offset} on, and the segment's index if it starts there. */
    CheckProgress check(long offset, long maxBytes) throws IOException {
        return query(ignored -> checkSegment(view(), offset, maxBytes));
    }

    /** One that also reports damage below the log start offset, for work that depends on those batches. */
    LogVerifier includingDeleted() {
        return new LogVerifier(context, state, appender, reader, slices, true);
    }

    /** Whether the log is undamaged below {@code endOffset}. */
    boolean isSoundBelow(long endOffset) throws IOException {
        for (long offset = 0; offset < Math.min(endOffset, state.endOffset()) && !isDamaged(); ) {
            offset = check(offset, Long.MAX_VALUE).endOffset();
        }
        return !isDamaged();
    }

    /** Looks again at bytes that were found damaged. Call it under the checkpointer's lock. */
    void recheck(Damage damage) throws IOException {
        View view = view();
        Segment segment = view.segments.floor(damage.file().baseOffset());
        run(view, segment, damage.firstOffset(), damage.sizeBytes(), damage::equals);
    }

    /** As {@link LogReader#read}, but it stops before damage, and throws {@link DamagedFile} if asked to begin in it. */
    LogSlice read(long offset, long endOffsetExclusive, int maxBytes, OversizePolicy oversize) throws IOException {
        try {
            return reader.query(
                    ignored -> slice(view(), offset, endOffsetExclusive, maxBytes, oversize), LogSlice::release);
        } catch (DamagedBatch failure) {
            throw reported(failure);
        }
    }

    /** Reports the damage that a query meets. That may be in an earlier segment, which the rebuild of an index replays. */
    <T> T query(LogReader.Query<T> query) throws IOException {
        try {
            return reader.query(query);
        } catch (DamagedBatch failure) {
            throw reported(failure);
        }
    }

    /** Checks the segment to find the extent of the damage. Returns the exception, to throw. */
    DamagedBatch reported(DamagedBatch failure) throws IOException {
        SegmentFile file = failure.segmentFile();
        if (!hasDamage(file)) reader.query(ignored -> checkSegment(view(), file.baseOffset(), Long.MAX_VALUE));
        return failure;
    }

    boolean isDamaged() {
        return !context.health().damage().isEmpty();
    }

    HeaderExpectations expectations() {
        return new HeaderExpectations(appender.hasGaps(), state.epochs()::at);
    }

    private record View(int version, Segments segments, HeaderExpectations expected) {}

    private View view() {
        int version = slices.version();
        synchronized (state) {
            return new View(version, state.segments(), expectations());
        }
    }

    private CheckProgress checkSegment(View view, long offset, long maxBytes) throws IOException {
        int index = view.segments.indexOf(offset);
        Segment segment = view.segments.get(index);
        if (offset <= segment.baseOffset()) segment.unloadIndex();
        requireIndex(view, segment);
        CheckProgress checked = run(view, segment, offset, maxBytes, nothing -> false);
        boolean finished = checked.endOffset() >= segment.endOffset();
        return finished ? new CheckProgress(view.segments.limitOf(index), checked.sizeBytes()) : checked;
    }

    private LogSlice slice(View view, long offset, long endOffsetExclusive, int maxBytes, OversizePolicy oversize)
            throws IOException {
        long bound = Math.min(endOffsetExclusive, view.segments.endOffset());
        int index = reader.firstToRead(view.segments, offset, bound);
        if (index < 0) return new LogSlice(offset, false);
        Segment segment = view.segments.get(index);
        requireIndex(view, segment);
        try (SegmentCheck check = segment.checkFrom(offset, view.expected)) {
            Boundary start = check.at();
            Boundary end = start;
            while (check.hasNext()) {
                Damage damage = check.next();
                Boundary at = check.at();
                if (damage != null) report(view, nothing -> false, List.of(damage));
                if (at.offset() <= offset) {
                    start = at;
                    end = at;
                    continue;
                }
                if (damage != null && damage.start().position() <= start.position()) {
                    throw new DamagedFile(damage.toString());
                }
                if (damage != null) end = damage.start();
                boolean mayExceed = end.equals(start) && oversize == OversizePolicy.ALLOW_FIRST_BATCH;
                boolean fits = at.position() - start.position() <= maxBytes || mayExceed;
                if (damage != null || at.offset() > bound || !fits) break;
                end = at;
            }
            if (end.equals(start)) return new LogSlice(offset, check.at().offset() <= bound);
            var slice = new LogSlice(slices, segment.file().acquire(), start, end, end.offset() < bound);
            slices.add(slice);
            return slice;
        }
    }

    /** An index is rebuilt from the batches' headers, so only once they are known to be valid. */
    private void requireIndex(View view, Segment segment) throws IOException {
        try {
            segment.loadIndex();
        } catch (DamagedIndex rebuildable) {
            if (!hasDamage(segment.file())) run(view, segment, segment.baseOffset(), Long.MAX_VALUE, nothing -> false);
            if (!hasDamage(segment.file()) && headersFit(segment)) throw rebuildable;
        }
    }

    /** Damage below the log start offset is not reported, but may still prevent a rebuild. */
    private static boolean headersFit(Segment segment) throws IOException {
        try {
            segment.checkOffsets(Boundary.startOf(segment.baseOffset()), segment.end());
            return true;
        } catch (DamagedBatch deleted) {
            return false;
        }
    }

    private boolean hasDamage(SegmentFile file) {
        return context.health().damage().stream().anyMatch(damage -> damage.file() == file);
    }

    private CheckProgress run(View view, Segment segment, long offset, long maxBytes, Predicate<Damage> superseded)
            throws IOException {
        List<Damage> found = new ArrayList<>();
        try (SegmentCheck check = segment.checkFrom(offset, view.expected)) {
            long firstPosition = check.at().position();
            long countedFrom = firstPosition;
            while (check.hasNext() && !(check.isAtMark() && check.at().position() - countedFrom >= maxBytes)) {
                Damage damage = check.next();
                if (damage != null) found.add(damage);
                if (check.at().offset() <= offset) countedFrom = check.at().position();
            }
            report(view, superseded, found);
            return new CheckProgress(check.at().offset(), check.at().position() - firstPosition);
        }
    }

    /** Bytes that were truncated, replaced or closed during the check only seem damaged. */
    private void report(View view, Predicate<Damage> superseded, List<Damage> found) throws IOException {
        synchronized (context.health()) {
            if (!found.isEmpty()) context.checkWritable();
            if (slices.version() != view.version) return;
            long startOffset = includesDeleted ? 0 : state.startOffset();
            context.health()
                    .update(
                            superseded,
                            found.stream()
                                    .filter(damage -> damage.endOffset() > startOffset)
                                    .toList());
        }
    }
}
