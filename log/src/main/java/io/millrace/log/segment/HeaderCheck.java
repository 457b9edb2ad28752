package io.millrace.log.segment;

import static io.millrace.log.batch.RecordBatch.CHECKSUMMED_FROM;
import static io.millrace.log.batch.RecordBatch.HEADER_BYTES;

import io.millrace.log.batch.BatchHeaders;
import io.millrace.log.batch.RecordBatch;
import io.millrace.log.disk.DiskFile;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.LongToIntFunction;
import java.util.zip.CRC32C;

/**
 * Checks the fields that a batch's CRC leaves out: base offset, length, leader epoch and magic. It follows the headers
 * from one boundary that is known to be right to another, and with a wrong offset or length it does not end there.
 * Every read runs it, so it allocates nothing for a batch, and steps over the records of a large one unless it is asked to
 * check that batch's CRC too.
 */
final class HeaderCheck {
    /** The positions of the batches whose CRCs are checked on the way. */
    record CrcRange(long fromPosition, long toPosition) {
        static final CrcRange NONE = new CrcRange(0, 0);

        boolean includes(long position) {
            return fromPosition <= position && position < toPosition;
        }
    }

    /** Past this size, a system call for each header costs less than copying the records between them. */
    private static final int LARGE_BATCH_BYTES = 4 << 10;

    /** The most that is read for headers alone, since a large batch may be next. */
    private static final int HEADERS_READ_BYTES = 32 << 10;

    /** Direct, since a read into the heap copies the bytes a second time. */
    private static final ThreadLocal<ByteBuffer> WINDOW =
            ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(128 << 10));

    private final SegmentFile file;
    private final Boundary from;
    private final Boundary to;
    private final ByteBuffer window = WINDOW.get().limit(0);
    private final CRC32C crc = new CRC32C();

    private long windowPosition;

    /** For each gap that was found, the checksum of it and of those before it. */
    private PackedRows<GapChecksum> gaps = PackedRows.NO_GAPS;

    private boolean offsetsFit = true;

    private HeaderCheck(SegmentFile file, Boundary from, Boundary to) {
        this.file = file;
        this.from = from;
        this.to = to;
    }

    /**
     * Throws {@link DamagedBatch} for a wrong length, magic, leader epoch or CRC. Ask the result about the offsets.
     *
     * @param epochAt the leader epoch at an offset, or -1 where that is not known
     */
    static HeaderCheck of(SegmentFile file, Boundary from, Boundary to, LongToIntFunction epochAt, CrcRange crcs)
            throws IOException {
        var check = new HeaderCheck(file, from, to);
        try (SharedFile shared = file.acquire()) {
            check.walk(shared.file(), epochAt, crcs);
        } catch (EOFException e) {
            throw new DamagedBatch(file, from.position(), "or a later one is cut short");
        }
        return check;
    }

    /** Checks no epoch and no CRC. */
    static HeaderCheck ofOffsets(SegmentFile file, Boundary from, Boundary to) throws IOException {
        return of(file, from, to, offset -> -1, CrcRange.NONE);
    }

    /** Whether the batches are in order and end where they should. That settles their offsets unless there are gaps. */
    boolean offsetsFit() {
        return offsetsFit;
    }

    boolean foundGaps() {
        return !gaps.isEmpty();
    }

    /** Whether the gaps match each of the checksums that lies between the two boundaries. */
    boolean matches(PackedRows<GapChecksum> checksums) {
        for (int row = checksums.countWhile(it -> it.fromPosition() < from.position()); row < checksums.size(); row++) {
            GapChecksum expected = checksums.get(row);
            if (expected.fromPosition() >= to.position()) break;
            if (expected.toPosition() <= to.position()
                    && sumUpTo(expected.toPosition()) - sumUpTo(expected.fromPosition()) != expected.sum())
                return false;
        }
        return true;
    }

    DamagedBatch misplaced() {
        return new DamagedBatch(file, from.position(), "or one soon after it has a wrong base offset");
    }

    private long sumUpTo(long position) {
        int count = gaps.countWhile(gap -> gap.toPosition() <= position);
        return count == 0 ? 0 : gaps.get(count - 1).sum();
    }

    private void walk(DiskFile input, LongToIntFunction epochAt, CrcRange crcs) throws IOException {
        long endOffset = from.offset();
        int epoch = Integer.MIN_VALUE;
        // A small range is read at once. In a larger one the size of each batch is the guess for the next.
        int sizeBytes = (int) (to.position() - from.position());
        for (long position = from.position(); position < to.position(); position += sizeBytes) {
            long leftBytes = to.position() - position;
            if (leftBytes < HEADER_BYTES) throw new DamagedBatch(file, position, "is cut short");
            if (position + HEADER_BYTES > windowEnd()) {
                if (crcs.includes(position)) fill(input, position, window.capacity());
                else fill(input, position, sizeBytes > LARGE_BATCH_BYTES ? HEADER_BYTES : HEADERS_READ_BYTES);
            }
            int at = (int) (position - windowPosition);
            sizeBytes = BatchHeaders.sizeBytes(window, at);
            if (BatchHeaders.magic(window, at) != RecordBatch.MAGIC
                    || sizeBytes < HEADER_BYTES
                    || sizeBytes > leftBytes) throw new DamagedBatch(file, position, "has no header");

            long baseOffset = BatchHeaders.baseOffset(window, at);
            if (baseOffset < endOffset) offsetsFit = false;
            else if (baseOffset > endOffset) addGap(position, position + sizeBytes, baseOffset - endOffset);

            // Epochs never fall, so a run of batches with one epoch is right if its first and its last are.
            int batchEpoch = BatchHeaders.leaderEpoch(window, at);
            boolean first = position == from.position();
            if (first || batchEpoch != epoch) {
                if (!first) requireEpoch(epoch, epochAt.applyAsInt(endOffset - 1), position);
                requireEpoch(batchEpoch, epochAt.applyAsInt(baseOffset), position);
                epoch = batchEpoch;
            }
            endOffset = baseOffset + BatchHeaders.lastOffsetDelta(window, at) + 1;
            if (crcs.includes(position)) requireCrc(input, position, sizeBytes, BatchHeaders.crc(window, at));
        }
        if (to.position() > from.position()) requireEpoch(epoch, epochAt.applyAsInt(endOffset - 1), from.position());
        offsetsFit &= endOffset == to.offset();
    }

    private void requireCrc(DiskFile input, long position, int sizeBytes, int expected) throws IOException {
        crc.reset();
        for (long next = position + CHECKSUMMED_FROM, end = position + sizeBytes; next < end; ) {
            if (next == windowEnd()) fill(input, next, window.capacity());
            int count = (int) (Math.min(end, windowEnd()) - next);
            crc.update(window.slice((int) (next - windowPosition), count));
            next += count;
        }
        if ((int) crc.getValue() != expected) throw new DamagedBatch(file, position, "does not match its checksum");
    }

    private void fill(DiskFile input, long position, int maxBytes) throws IOException {
        input.read(window.clear().limit((int) Math.min(maxBytes, to.position() - position)), position);
        windowPosition = position;
    }

    private long windowEnd() {
        return windowPosition + window.limit();
    }

    private void addGap(long startPosition, long endPosition, long gap) {
        GapChecksum next = (gaps.isEmpty() ? GapChecksum.NONE : gaps.last()).plus(startPosition, endPosition, gap);
        gaps = gaps.plus(next.fromPosition(), next.toPosition(), next.sum());
    }

    private void requireEpoch(int found, int expected, long position) throws DamagedBatch {
        if (expected >= 0 && found != expected)
            throw new DamagedBatch(file, position, "or one near it has a wrong leader epoch");
    }
}
