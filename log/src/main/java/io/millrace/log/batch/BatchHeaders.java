package io.millrace.log.batch;

import java.nio.ByteBuffer;

/** Reads the header that begins at an index of a buffer, for loops that cannot afford a {@link RecordBatch} for each. */
public final class BatchHeaders {
    private BatchHeaders() {}

    public static long baseOffset(ByteBuffer batches, int at) {
        return batches.getLong(at + RecordBatch.BASE_OFFSET_AT);
    }

    public static int sizeBytes(ByteBuffer batches, int at) {
        return batches.getInt(at + RecordBatch.LENGTH_AT) + RecordBatch.UNCOUNTED_BYTES;
    }

    public static int leaderEpoch(ByteBuffer batches, int at) {
        return batches.getInt(at + RecordBatch.LEADER_EPOCH_AT);
    }

    public static byte magic(ByteBuffer batches, int at) {
        return batches.get(at + RecordBatch.MAGIC_AT);
    }

    public static int crc(ByteBuffer batches, int at) {
        return batches.getInt(at + RecordBatch.CRC_AT);
    }

    public static int lastOffsetDelta(ByteBuffer batches, int at) {
        return batches.getInt(at + RecordBatch.LAST_OFFSET_DELTA_AT);
    }
}
