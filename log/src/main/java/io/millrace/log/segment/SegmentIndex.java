package io.millrace.log.segment;

import java.io.DataOutput;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * A segment's index: the rows in its file, loaded when a search needs them, and then those since the last checkpoint.
 *
 * @param firstAbortedOffset no transaction aborted in this segment began earlier
 * @param longestAbort nor spans more offsets
 */
record SegmentIndex(
        StoredIndex stored, IndexRows fresh, int boundaryCount, long firstAbortedOffset, long longestAbort) {
    static SegmentIndex empty(long baseOffset) {
        return new SegmentIndex(StoredIndex.none(baseOffset), IndexRows.NONE, 0, Long.MAX_VALUE, 0);
    }

    static SegmentIndex readFrom(ByteBuffer input) {
        return new SegmentIndex(
                StoredIndex.readFrom(input), IndexRows.NONE, input.getInt(), input.getLong(), input.getLong());
    }

    void writeTo(DataOutput output) throws IOException {
        if (!fresh.isEmpty()) throw new IllegalStateException("An index must be stored before its checkpoint");
        stored.writeTo(output);
        output.writeInt(boundaryCount);
        output.writeLong(firstAbortedOffset);
        output.writeLong(longestAbort);
    }

    /** Takes the boundary in if it is far enough from the last one. */
    SegmentIndex offer(Boundary boundary, int intervalBytes) {
        Boundary last = fresh.boundaries().isEmpty()
                ? stored.last()
                : fresh.boundaries().last();
        if (boundary.position() - last.position() < intervalBytes) return this;
        return new SegmentIndex(stored, fresh.plus(boundary), boundaryCount + 1, firstAbortedOffset, longestAbort);
    }

    SegmentIndex plus(Abort abort) {
        return new SegmentIndex(
                stored,
                fresh.plus(abort),
                boundaryCount,
                Math.min(firstAbortedOffset, abort.firstOffset()),
                Math.max(longestAbort, abort.markerOffset() - abort.firstOffset()));
    }

    SegmentIndex with(StoredIndex newStored, IndexRows newFresh) {
        return new SegmentIndex(newStored, newFresh, boundaryCount, firstAbortedOffset, longestAbort);
    }

    SegmentIndex upTo(SegmentFile file, Boundary end) throws IOException {
        boolean storedSurvives = stored.last().position() <= end.position() && stored.lastAbortOffset() < end.offset();
        IndexRows rows = storedSurvives ? fresh : file.load(stored).concat(fresh);
        IndexRows kept = rows.upTo(end.position(), end.offset());
        return new SegmentIndex(
                storedSurvives ? stored : StoredIndex.none(file.baseOffset()),
                kept,
                boundaryCount - (rows.boundaries().size() - kept.boundaries().size()),
                firstAbortedOffset,
                longestAbort);
    }

    /** The last indexed boundary that passes the test, or else the segment's start. */
    Boundary floor(SegmentFile file, Predicate<Boundary> test) throws IOException {
        int passing = fresh.boundaries().countWhile(test);
        if (passing > 0) return fresh.boundaries().get(passing - 1);
        if (test.test(stored.last())) return stored.last();
        Rows<Boundary> older = file.load(stored).boundaries();
        passing = older.countWhile(test);
        return passing > 0 ? older.get(passing - 1) : Boundary.startOf(file.baseOffset());
    }

    void forEachAbort(SegmentFile file, long fromOffset, long toOffset, Consumer<Abort> action) throws IOException {
        if (firstAbortedOffset >= toOffset) return;
        if (stored.lastAbortOffset() >= fromOffset) forEach(file.load(stored).aborts(), fromOffset, toOffset, action);
        forEach(fresh.aborts(), fromOffset, toOffset, action);
    }

    private void forEach(Rows<Abort> aborts, long fromOffset, long toOffset, Consumer<Abort> action) {
        for (int row = aborts.countWhile(abort -> abort.markerOffset() < fromOffset); row < aborts.size(); row++) {
            Abort abort = aborts.get(row);
            if (abort.markerOffset() - longestAbort >= toOffset) return;
            if (abort.firstOffset() < toOffset) action.accept(abort);
        }
    }
}
