package io.millrace.log.batch;

import static io.millrace.log.batch.RecordBatch.ATTRIBUTES_AT;
import static io.millrace.log.batch.RecordBatch.CODEC_BITS;
import static io.millrace.log.batch.RecordBatch.HEADER_BYTES;
import static io.millrace.log.batch.RecordBatch.LENGTH_AT;
import static io.millrace.log.batch.RecordBatch.RECORD_COUNT_AT;
import static io.millrace.log.batch.RecordBatch.UNCOUNTED_BYTES;

import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** A batch being written: room for the header, then whatever is streamed in. */
final class BatchBytes extends OutputStream {
    private byte[] bytes = new byte[256];
    private int sizeBytes = HEADER_BYTES;

    int sizeBytes() {
        return sizeBytes;
    }

    @Override
    public void write(int value) {
        reserve(1);
        bytes[sizeBytes++] = (byte) value;
    }

    @Override
    public void write(byte[] source, int at, int count) {
        reserve(count);
        System.arraycopy(source, at, bytes, sizeBytes, count);
        sizeBytes += count;
    }

    /** Completes the batch with a copy of {@code header}, whose length, codec, count and CRC are replaced. */
    RecordBatch seal(ByteBuffer header, Codec codec, int recordCount) {
        header.get(0, bytes, 0, HEADER_BYTES);
        RecordBatch batch = new RecordBatch(ByteBuffer.wrap(bytes).slice(0, sizeBytes));
        batch.bytes()
                .putInt(LENGTH_AT, sizeBytes - UNCOUNTED_BYTES)
                .putShort(ATTRIBUTES_AT, (short) ((batch.attributes() & ~CODEC_BITS) | codec.id()))
                .putInt(RECORD_COUNT_AT, recordCount);
        batch.updateCrc();
        return batch;
    }

    private void reserve(int count) {
        int neededBytes = Math.addExact(sizeBytes, count);
        if (neededBytes > bytes.length) bytes = Arrays.copyOf(bytes, Math.max(neededBytes, 2 * bytes.length));
    }
}
