package io.millrace.log.segment;

import static io.millrace.log.batch.RecordBatch.HEADER_BYTES;

import io.millrace.log.batch.RecordBatch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Steps through a segment, checking every byte, and resumes after damage.
 *
 * <p>The index and the segment's end have checksums of their own, so they are <em>marks</em>: boundaries that can be
 * trusted whatever has happened to the batches. A batch is valid if it matches its CRC and fits between the marks.
 */
public final class SegmentCheck implements AutoCloseable {
    private static final int SEARCH_BUFFER_BYTES = 64 << 10;

    private final SegmentFile file;
    private final HeaderExpectations expected;
    private final List<PackedRows<Boundary>> index;
    private final List<PackedRows<GapChecksum>> gaps;
    private final Boundary end;

    private Boundary lastMark;
    private Boundary nextMark;
    private Boundary at;
    private @Nullable BatchIterator batches;

    private static final class Misplaced extends DamagedFile {
        Misplaced(DamagedFile where) {
            super(String.valueOf(where.getMessage()));
        }
    }

    SegmentCheck(
            SegmentFile file,
            HeaderExpectations expected,
            List<PackedRows<Boundary>> index,
            List<PackedRows<GapChecksum>> gaps,
            Boundary start,
            Boundary end) {
        this.file = file;
        this.expected = expected;
        this.index = index;
        this.gaps = gaps;
        this.end = end;
        lastMark = start;
        nextMark = start;
        moveTo(start);
    }

    /** Checks bytes that no checkpoint covers, and so have no mark after them. */
    public static SegmentCheck ofTail(SegmentFile file, HeaderExpectations expected, Boundary start, long fileBytes) {
        var end = new Boundary(Long.MAX_VALUE, fileBytes, RecordBatch.NO_TIMESTAMP);
        return new SegmentCheck(file, expected, List.of(), List.of(), start, end);
    }

    public Boundary at() {
        return at;
    }

    /** Whether another check could begin here. */
    public boolean isAtMark() {
        return at.position() == lastMark.position();
    }

    public boolean hasNext() {
        return at.position() < end.position();
    }

    /** Moves past one valid batch and returns null, or past a run of damaged ones. */
    public @Nullable Damage next() throws IOException {
        Damage damage = step();
        while (damage != null && isAtMark() && hasNext()) {
            Boundary mark = at;
            Damage more = step();
            if (more == null) {
                close();
                lastMark = mark;
                nextMark = mark;
                moveTo(mark);
                break;
            }
            damage = new Damage(file, damage.start(), more.end(), damage.cause());
        }
        return damage;
    }

    @Override
    public void close() {
        if (batches != null) batches.close();
        batches = null;
    }

    private @Nullable Damage step() throws IOException {
        try {
            if (isAtMark() && expected.hasGaps() && !isTail()) checkOffsetsToNextMark();
            if (batches == null) batches = walkFrom(at.position());
            moveTo(pass(batches, at));
            return null;
        } catch (Misplaced e) {
            // Where offsets may have gaps, an earlier batch that moved up makes a valid one look out of place.
            return expected.hasGaps() && !isTail() ? skip(lastMark, nextMark, e) : skip(at, nextSound(), e);
        } catch (DamagedFile e) {
            return skip(at, nextSound(), e);
        } catch (NoSuchFileException e) {
            return skip(at, end, new DamagedFile(file + " is missing"));
        } catch (FileSystemException couldNotOpen) {
            throw couldNotOpen;
        } catch (IOException e) {
            var unreadable = new DamagedFile(file + " cannot be read at byte " + at.position() + ": " + e.getMessage());
            return skip(at, nextMark, unreadable);
        }
    }

    /** With gaps, a wrong base offset shows only later, so all headers up to the next mark are checked first. */
    private void checkOffsetsToNextMark() throws IOException {
        HeaderCheck headers;
        try {
            headers = HeaderCheck.ofOffsets(file, at, nextMark);
        } catch (DamagedBatch other) {
            // The check of each batch will say which.
            return;
        }
        if (!headers.offsetsFit() || !gaps.stream().allMatch(headers::matches))
            throw new Misplaced(headers.misplaced());
    }

    private Damage skip(Boundary from, Boundary to, DamagedFile cause) {
        close();
        moveTo(to);
        return new Damage(file, from, to, String.valueOf(cause.getMessage()));
    }

    /** Checks the batch at {@code from}, and returns the boundary after it. */
    private Boundary pass(BatchIterator batches, Boundary from) throws IOException {
        if (!batches.next()) throw batches.damaged("is missing");
        RecordBatch header = batches.header();
        Boundary after = from.after(header);
        boolean inPlace = expected.follows(header, from.offset()) && (isTail() || endsBy(after, nextMark));
        boolean rightEpoch = expected.hasRightEpoch(header);
        if (after.position() > nextMark.position()) throw batches.damaged("has a wrong length");
        batches.verify();
        if (!inPlace) throw new Misplaced(batches.damaged("has a wrong base offset"));
        if (!rightEpoch) throw batches.damaged("has a wrong leader epoch");
        return after;
    }

    private boolean isTail() {
        return end.offset() == Long.MAX_VALUE;
    }

    private static boolean endsBy(Boundary boundary, Boundary mark) {
        return boundary.position() == mark.position()
                ? boundary.offset() == mark.offset()
                : boundary.offset() < mark.offset();
    }

    /** The first place from which all is valid up to the next mark. Less could match a batch in a record's value. */
    private Boundary nextSound() throws IOException {
        try (SharedFile shared = file.acquire()) {
            long limit = Math.min(nextMark.position(), shared.file().size());
            var window = ByteBuffer.allocate(SEARCH_BUFFER_BYTES).limit(0);
            long windowPosition = 0;
            for (long position = at.position() + HEADER_BYTES; position + HEADER_BYTES <= limit; position++) {
                if (position + HEADER_BYTES > windowPosition + window.limit()) {
                    windowPosition = position;
                    shared.file()
                            .read(window.clear().limit((int) Math.min(window.capacity(), limit - position)), position);
                }
                var header = new RecordBatch(window.slice((int) (position - windowPosition), HEADER_BYTES));
                if (!mayBegin(header, limit - position)) continue;
                var candidate = new Boundary(header.baseOffset(), position, at.maxTimestamp());
                long soundUpTo = soundFrom(candidate);
                if (soundUpTo == nextMark.position() || (isTail() && soundUpTo > position)) return candidate;
                position = soundUpTo;
            }
            return nextMark;
        } catch (FileSystemException couldNotOpen) {
            throw couldNotOpen;
        } catch (IOException unreadable) {
            return nextMark;
        }
    }

    private boolean mayBegin(RecordBatch header, long roomBytes) {
        return header.magic() == RecordBatch.MAGIC
                && header.sizeBytes() >= HEADER_BYTES
                && header.sizeBytes() <= roomBytes
                && header.baseOffset() > at.offset()
                && header.baseOffset() < nextMark.offset();
    }

    private long soundFrom(Boundary from) throws IOException {
        try (BatchIterator batches = walkFrom(from.position())) {
            while (from.position() < nextMark.position()) from = pass(batches, from);
        } catch (DamagedFile more) {
            // The answer is how far it got.
        }
        return from.position();
    }

    /** Stops at the end of a file that is too short, so that what is left of it is still read. */
    private BatchIterator walkFrom(long position) throws IOException {
        try (SharedFile shared = file.acquire()) {
            return new BatchIterator(
                    file,
                    position,
                    Math.max(position, Math.min(end.position(), shared.file().size())));
        }
    }

    private void moveTo(Boundary boundary) {
        at = boundary;
        if (at.position() < nextMark.position()) return;
        lastMark = at;
        nextMark = end;
        for (PackedRows<Boundary> rows : index) {
            int passed = rows.countWhile(mark -> mark.position() <= boundary.position());
            if (passed == rows.size()) continue;
            nextMark = rows.get(passed);
            return;
        }
    }
}
