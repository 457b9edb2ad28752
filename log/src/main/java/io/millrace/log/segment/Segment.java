package io.millrace.log.segment;

import io.millrace.log.batch.RecordBatch;
import java.io.DataOutput;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongToIntFunction;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * A segment as it was at one moment. An append makes a new value, so readers and checkpoints need no lock.
 *
 * <p>Only the newest value of a segment may be extended: see {@link PackedRows}.
 */
public final class Segment {
    private static final int RECENT_BOUNDARIES = 128;
    private static final int SEEK_BUFFER_BYTES = 8 << 10;

    private final SegmentFile file;
    private final Boundary end;
    private final SegmentTimes times;
    private final SegmentIndex index;

    /** The start of each of the last batches, so that a reader at the tail finds its place without a system call. */
    private final PackedRows<Boundary> recent;

    private Segment(
            SegmentFile file, Boundary end, SegmentTimes times, SegmentIndex index, PackedRows<Boundary> recent) {
        this.file = file;
        this.end = end;
        this.times = times;
        this.index = index;
        this.recent = recent;
    }

    public static Segment empty(SegmentFile file) {
        long base = file.baseOffset();
        return new Segment(
                file, Boundary.startOf(base), SegmentTimes.NEVER, SegmentIndex.empty(base), PackedRows.NO_BOUNDARIES);
    }

    public static Segment readFrom(ByteBuffer input, PartitionFolder folder) {
        return new Segment(
                folder.segmentFile(input.getLong()),
                Boundary.readFrom(input),
                SegmentTimes.readFrom(input),
                SegmentIndex.readFrom(input),
                PackedRows.NO_BOUNDARIES);
    }

    /** Call {@link #storeIndex} first. */
    public void writeTo(DataOutput output) throws IOException {
        output.writeLong(baseOffset());
        end.writeTo(output);
        times.writeTo(output);
        index.writeTo(output);
    }

    public SegmentFile file() {
        return file;
    }

    public long baseOffset() {
        return file.baseOffset();
    }

    public Boundary end() {
        return end;
    }

    public long endOffset() {
        return end.offset();
    }

    public long sizeBytes() {
        return end.position();
    }

    public boolean isEmpty() {
        return end.position() == 0;
    }

    public SegmentTimes times() {
        return times;
    }

    /** The time that retention goes by: the largest timestamp or, if no record has one, the last append. */
    public long newestMs() {
        return end.maxTimestamp() >= 0 ? end.maxTimestamp() : times.lastAppendMs();
    }

    public int indexEntries() {
        return index.boundaryCount();
    }

    /** Of what the index file should hold. */
    public int indexChecksum() {
        return index.stored().checksum();
    }

    public boolean hasAborts() {
        return index.firstAbortedOffset() != Long.MAX_VALUE;
    }

    /** The segment once {@code batch} is in its file. */
    public Segment plus(RecordBatch batch, int indexIntervalBytes, long nowMs) {
        Boundary newEnd = end.after(batch);
        PackedRows<Boundary> kept = recent.size() < 2 * RECENT_BOUNDARIES ? recent : recent.drop(RECENT_BOUNDARIES);
        return new Segment(
                file,
                newEnd,
                isEmpty() ? new SegmentTimes(batch.maxTimestamp(), nowMs, nowMs) : times.appendedAt(nowMs),
                index.offer(end, batch.baseOffset(), newEnd, indexIntervalBytes),
                kept.plus(end.offset(), end.position(), end.maxTimestamp()));
    }

    public Segment plus(AbortedTxn abort) {
        return with(index.plus(abort));
    }

    /** Frees the recent boundaries, which serve only readers at the tail. */
    public Segment atRest() {
        return new Segment(file, end, times, index, PackedRows.NO_BOUNDARIES);
    }

    /** The segment once its file is truncated at {@code newEnd}. */
    public Segment upTo(Boundary newEnd) throws IOException {
        return new Segment(file, newEnd, times, index.upTo(file, newEnd), PackedRows.NO_BOUNDARIES);
    }

    /** Whether the batch that holds {@code offset} is known, from memory alone, to be among the last bytes. */
    public boolean isWithinLast(long bytes, long offset) {
        if (!recent.isEmpty() && recent.get(0).offset() <= offset) {
            return sizeBytes()
                            - recent.get(recent.countWhile(at -> at.offset() <= offset) - 1)
                                    .position()
                    <= bytes;
        }
        PackedRows<Boundary> indexed = index.fresh().boundaries();
        int passing = indexed.countWhile(at -> at.offset() <= offset);
        return passing > 0 && sizeBytes() - indexed.get(passing - 1).position() <= bytes;
    }

    /** The last boundary that passes a test which, once failed, is never passed again; or else the segment's start. */
    public Boundary seek(Predicate<Boundary> test) throws IOException {
        if (test.test(end)) return end;
        int passing = recent.countWhile(test);
        if (passing > 0) return recent.get(passing - 1);
        Boundary found = index.floor(file, test);
        try (BatchIterator batches = new BatchIterator(file, found.position(), sizeBytes(), SEEK_BUFFER_BYTES)) {
            while (batches.next()) {
                Boundary next = found.after(batches.header());
                if (!test.test(next)) break;
                found = next;
            }
        }
        return found;
    }

    /** The boundary one batch on from {@code start}, which must not be the end. */
    public Boundary next(Boundary start) throws IOException {
        int passing = recent.countWhile(at -> at.position() <= start.position());
        if (passing > 0) return passing == recent.size() ? end : recent.get(passing);
        try (BatchIterator batches = new BatchIterator(file, start.position(), sizeBytes(), RecordBatch.HEADER_BYTES)) {
            batches.next();
            return start.after(batches.header());
        }
    }

    /**
     * Checks what no CRC covers, in the batches from the one that holds {@code offset} to the one that holds the byte before
     * {@code endPosition}, and in any others that a {@link #seek} of those reads.
     *
     * @throws DamagedBatch if any is wrong
     */
    public void checkHeaders(long offset, long endPosition, LongToIntFunction epochAt) throws IOException {
        check(offset, endPosition, endPosition, epochAt);
    }

    /** As {@link #checkHeaders}, and in the same pass the CRCs of the batches from {@code crcPosition} to {@code endPosition}. */
    public void check(long offset, long crcPosition, long endPosition, LongToIntFunction epochAt) throws IOException {
        var crcs = new HeaderCheck.CrcRange(crcPosition, endPosition);
        int passing = recent.countWhile(at -> at.offset() <= offset);
        if (passing > 0) {
            int before = recent.countWhile(at -> at.position() < endPosition);
            Boundary to = before < recent.size() ? recent.get(before) : end;
            HeaderCheck check = HeaderCheck.of(file, recent.get(passing - 1), to, epochAt, crcs);
            if (check.offsetsFit() && !check.foundGaps()) return;
        }
        Boundary from = index.floor(file, at -> at.offset() <= offset);
        HeaderCheck check = HeaderCheck.of(file, from, index.ceiling(file, endPosition, end), epochAt, crcs);
        if (!check.offsetsFit()) throw check.misplaced();
        if (check.foundGaps() && !gapsWith(file.load(index.stored())).stream().allMatch(check::matches))
            throw check.misplaced();
    }

    /** Throws {@link DamagedBatch} unless the headers lead from one boundary to the other. It needs no index. */
    public void checkOffsets(Boundary from, Boundary to) throws IOException {
        HeaderCheck headers = HeaderCheck.ofOffsets(file, from, to);
        if (!headers.offsetsFit()) throw headers.misplaced();
    }

    public BatchIterator walkFrom(long position) throws IOException {
        return new BatchIterator(file, position, sizeBytes());
    }

    /** Those aborted in this segment that overlap the range, by the offset of their markers. */
    public void forEachAbort(long fromOffset, long toOffset, Consumer<AbortedTxn> action) throws IOException {
        index.forEachAbort(file, fromOffset, toOffset, action);
    }

    /** A check from the last indexed boundary at or before {@code offset}. It can do without the index file. */
    public SegmentCheck checkFrom(long offset, HeaderExpectations expected) throws IOException {
        IndexRows stored = hasSoundIndex() ? file.load(index.stored()) : IndexRows.NONE;
        List<PackedRows<Boundary>> marks =
                List.of(stored.boundaries(), index.fresh().boundaries());
        Boundary start = Boundary.startOf(baseOffset());
        for (PackedRows<Boundary> rows : marks) {
            int passing = rows.countWhile(at -> at.offset() <= offset);
            if (passing > 0) start = rows.get(passing - 1);
        }
        return new SegmentCheck(file, expected, marks, gapsWith(stored), start, end);
    }

    /** Throws {@link DamagedIndex} if the index file is not what it should be. */
    public void loadIndex() throws IOException {
        file.load(index.stored());
    }

    /** Has the next use of the index read its file again. */
    public void unloadIndex() {
        file.unload(index.stored());
    }

    public boolean hasSoundIndex() throws IOException {
        try {
            loadIndex();
            return true;
        } catch (DamagedIndex e) {
            return false;
        }
    }

    public boolean hasUnstoredIndex() {
        return !index.isStored();
    }

    /** Writes the newest index rows to the index file. Returns the change to apply to this value, or to a later one. */
    public UnaryOperator<Segment> storeIndex() throws IOException {
        IndexRows written = index.fresh();
        StoredIndex stored = index.stored().append(file.disk(), file, index.unstored());
        return later -> {
            GapChecksum open = later.index.openGaps();
            return later.with(later.index.with(
                    stored,
                    later.index.fresh().without(written),
                    open.equals(index.openGaps()) ? GapChecksum.NONE : open));
        };
    }

    /**
     * Rebuilds what the index file should hold. Returns the change to apply to this value, or to a later one.
     *
     * @param aborts all of this segment's, which only a replay of the log can tell
     * @param startOffset of the log. Records below it are never repaired, so their CRCs are not checked
     */
    public UnaryOperator<Segment> rebuildIndex(int intervalBytes, List<AbortedTxn> aborts, long startOffset)
            throws IOException {
        StoredIndex lost = index.stored();
        SegmentIndex rebuilt = SegmentIndex.empty(baseOffset());
        Boundary at = Boundary.startOf(baseOffset());
        // The file may also have had a checksum of gaps that lie past its last boundary.
        Boundary limit = index.ceiling(file, lost.last().position() + 1, end);
        checkOffsets(at, limit);
        try (BatchIterator batches = new BatchIterator(file, 0, limit.position())) {
            while (batches.next()) {
                Boundary next = at.after(batches.header());
                if (next.offset() > startOffset) batches.verify();
                int interval = next.position() <= lost.last().position() ? intervalBytes : Integer.MAX_VALUE;
                rebuilt = rebuilt.offer(at, batches.header().baseOffset(), next, interval);
                at = next;
            }
        }
        for (AbortedTxn abort : aborts) {
            if (abort.markerOffset() <= lost.lastAbortOffset()) rebuilt = rebuilt.plus(abort);
        }
        IndexRows rows = rebuilt.unstored();
        return later -> later.with(later.index.with(
                StoredIndex.none(baseOffset()), rows.concat(later.index.fresh()), later.index.openGaps()));
    }

    private List<PackedRows<GapChecksum>> gapsWith(IndexRows stored) {
        return List.of(
                stored.gaps(),
                index.fresh().gaps(),
                IndexRows.NONE.plus(index.openGaps()).gaps());
    }

    private Segment with(SegmentIndex newIndex) {
        return new Segment(file, end, times, newIndex, recent);
    }
}
