package io.millrace.log.segment;

import static io.millrace.log.batch.RecordBatch.CHECKSUMMED_FROM;
import static io.millrace.log.batch.RecordBatch.HEADER_BYTES;

import io.millrace.log.batch.RecordBatch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/** Steps through the batches in a range of a segment's file. What it returns is valid until its next call. */
public final class BatchIterator implements AutoCloseable {
    private static final int SCAN_BUFFER_BYTES = 64 << 10;

    private final SegmentFile segment;
    private final SharedFile shared;
    private final long endPosition;
    private final ByteBuffer buffer;
    private long bufferPosition;
    private long position;
    private int sizeBytes;

    public BatchIterator(SegmentFile segment, long position, long endPosition) throws IOException {
        this(segment, position, endPosition, SCAN_BUFFER_BYTES);
    }

    BatchIterator(SegmentFile segment, long position, long endPosition, int bufferBytes) throws IOException {
        this.segment = segment;
        this.position = position;
        this.endPosition = endPosition;
        this.buffer = ByteBuffer.allocate((int) Math.min(bufferBytes, endPosition - position))
                .limit(0);
        this.shared = segment.acquire();
    }

    /** Moves to the next batch, if there is one. */
    public boolean next() throws IOException {
        position += sizeBytes;
        sizeBytes = 0;
        if (position == endPosition) return false;
        if (endPosition - position < HEADER_BYTES) throw damaged("is cut short");
        RecordBatch header = header();
        if (header.magic() != RecordBatch.MAGIC || header.sizeBytes() < HEADER_BYTES) throw damaged("has no header");
        if (header.sizeBytes() > endPosition - position) throw damaged("is cut short");
        sizeBytes = header.sizeBytes();
        return true;
    }

    /** The batch, of which only the header may be read. */
    public RecordBatch header() throws IOException {
        return new RecordBatch(buffered(position, HEADER_BYTES));
    }

    /** The whole batch, its checksum verified. */
    public RecordBatch batch() throws IOException {
        // Verified first, so that a damaged length cannot ask for a gigabyte of memory.
        verify();
        if (sizeBytes <= buffer.capacity()) return new RecordBatch(buffered(position, sizeBytes));
        ByteBuffer large = ByteBuffer.allocate(sizeBytes);
        for (int done = 0; done < sizeBytes; done = large.position()) {
            large.put(buffered(position + done, Math.min(sizeBytes - done, buffer.capacity())));
        }
        return new RecordBatch(large.flip());
    }

    /** The header of a data batch, or all of a control batch: what producer state needs. */
    public RecordBatch headerOrMarker() throws IOException {
        RecordBatch header = header();
        return header.isControl() ? batch() : header;
    }

    public void verify() throws IOException {
        int expected = header().crc();
        CRC32C crc = new CRC32C();
        for (int done = 0; done < sizeBytes; ) {
            int step = Math.min(sizeBytes - done, buffer.capacity());
            crc.update(buffered(position + done, step).position(done == 0 ? CHECKSUMMED_FROM : 0));
            done += step;
        }
        if ((int) crc.getValue() != expected) throw damaged("does not match its checksum");
    }

    public DamagedFile damaged(String how) {
        return new DamagedBatch(segment, position, how);
    }

    @Override
    public void close() {
        shared.close();
    }

    private ByteBuffer buffered(long from, int count) throws IOException {
        if (from < bufferPosition || from + count > bufferPosition + buffer.limit()) {
            bufferPosition = from;
            shared.file().read(buffer.clear().limit((int) Math.min(buffer.capacity(), endPosition - from)), from);
        }
        return buffer.slice((int) (from - bufferPosition), count);
    }
}
