package io.millrace.log.remote;

import io.millrace.log.batch.RecordBatch;
import io.millrace.log.bucket.Bucket;
import io.millrace.log.checkpoint.LeaderEpochCache;
import io.millrace.log.model.OffsetOutOfRange;
import io.millrace.log.model.OversizePolicy;
import io.millrace.log.partition.LogSlice;
import io.millrace.log.partition.PartitionLog;
import io.millrace.log.partition.TieredLog;
import io.millrace.log.remote.BlockIndex.Block;
import io.millrace.log.segment.DamagedFile;
import io.millrace.log.segment.FileFrame;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * A range of a local log as the body of a remote segment. It is read first to check every batch and make the index,
 * and again while it is sent, when each block must still match. So what becomes the only copy is not damaged.
 */
final class SegmentUpload implements Bucket.Body, AutoCloseable {
    private static final int READ_BYTES = 256 << 10;

    private final List<LogSlice> slices = new ArrayList<>();
    private final List<Block> blocks = new ArrayList<>();
    private final List<ByteBuffer> footer = new ArrayList<>();

    private LeaderEpochCache epochs;
    private long batchBytes;

    /** @param epochs those of the records before the range */
    SegmentUpload(LeaderEpochCache epochs) {
        this.epochs = epochs;
    }

    /** Call it once, before the body is read. */
    Extent prepare(String name, PartitionLog log, TieredLog.Range range, int blockBytes) throws IOException {
        ByteBuffer buffer = ByteBuffer.allocate(0);
        for (long offset = range.startOffset(); offset < range.endOffset(); ) {
            LogSlice slice = log.readChecked(offset, range.endOffset(), blockBytes, OversizePolicy.ALLOW_FIRST_BATCH);
            if (slice.sizeBytes() == 0) break;
            slices.add(slice);
            buffer = read(slice, buffer);
            index(buffer, slice.endOffset());
            offset = slice.endOffset();
        }
        var index = new BlockIndex(blocks, log.tiered().abortsBetween(range.startOffset(), range.endOffset()));
        footer.add(FileFrame.of(index::writeTo));
        footer.add(FileFrame.of(log.tiered().producersAt(range.endOffset())::writeTo));
        // The aborts and producers of segments that went meanwhile would be missing.
        if (log.startOffset() > range.startOffset())
            throw new OffsetOutOfRange(range.startOffset(), log.startOffset(), log.endOffset());
        long maxTimestamp = blocks.stream().mapToLong(Block::maxTimestamp).max().orElse(RecordBatch.NO_TIMESTAMP);
        return new Extent(
                name,
                range.startOffset(),
                range.endOffset(),
                batchBytes,
                maxTimestamp,
                maxTimestamp >= 0 ? maxTimestamp : range.lastAppendMs(),
                footer.get(0).remaining(),
                footer.get(1).remaining());
    }

    /** Up to the end of the range. */
    LeaderEpochCache epochs() {
        return epochs;
    }

    @Override
    public long sizeBytes() {
        return batchBytes + footer.stream().mapToLong(ByteBuffer::remaining).sum();
    }

    @Override
    public InputStream open() {
        return new Content();
    }

    @Override
    public void close() {
        slices.forEach(LogSlice::release);
    }

    private void index(ByteBuffer bytes, long endOffset) throws DamagedFile {
        long maxTimestamp = RecordBatch.NO_TIMESTAMP;
        for (RecordBatch batch : RecordBatch.split(bytes)) {
            if (!batch.hasValidCrc())
                throw new DamagedFile("The local batch at offset " + batch.baseOffset() + " is damaged.");
            maxTimestamp = Math.max(maxTimestamp, batch.maxTimestamp());
            epochs = epochs.plus(batch);
        }
        blocks.add(new Block(
                batchBytes, bytes.remaining(), endOffset, maxTimestamp, FileFrame.checksum(bytes.duplicate())));
        batchBytes += bytes.remaining();
    }

    /** Into {@code spare}, if that is large enough. */
    private static ByteBuffer read(LogSlice slice, ByteBuffer spare) throws IOException {
        ByteBuffer bytes =
                spare.capacity() < slice.sizeBytes() ? ByteBuffer.allocate(slice.sizeBytes()) : spare.clear();
        while (bytes.position() < slice.sizeBytes()) {
            int done = bytes.position();
            slice.file().read(bytes.limit(Math.min(slice.sizeBytes(), done + READ_BYTES)), slice.position() + done);
        }
        return bytes.flip();
    }

    private final class Content extends InputStream {

        private ByteBuffer part = ByteBuffer.allocate(0);
        private int next;

        @Override
        public int read() throws IOException {
            return advance() ? Byte.toUnsignedInt(part.get()) : -1;
        }

        @Override
        public int read(byte[] target, int offset, int length) throws IOException {
            if (!advance()) return -1;
            int count = Math.min(length, part.remaining());

            part.get(target, offset, count);
            return count;
        }

        private boolean advance() throws IOException {
            if (part.hasRemaining()) return true;
            if (next == blocks.size() + footer.size()) return false;
            if (next < blocks.size()) {
                ByteBuffer block = SegmentUpload.read(slices.get(next), part);
                if (FileFrame.checksum(block.duplicate()) != blocks.get(next).checksum()) {
                    part.limit(0);
                    throw new DamagedFile("The local batches before offset "
                            + blocks.get(next).endOffset() + " changed while they were uploaded.");
                }
                part = block;
            } else {
                part = footer.get(next - blocks.size()).duplicate();
            }
            next++;
            return true;
        }
    }
}
