package io.millrace.server.simulation;

import io.millrace.log.batch.BatchBuilder;
import io.millrace.log.batch.RecordBatch;
import java.nio.ByteBuffer;

/** The records that simulated producers write. Each carries a number that no other has, unless it is a tombstone. */
final class Records {
    private static final int KEYS = 24;

    /** Records with consecutive ids. Their keys follow from the ids. */
    record Batch(long firstId, int count, long timestampMs, boolean hasTombstones) {
        RecordBatch encode(BatchBuilder builder) {
            for (long id = firstId; id < firstId + count; id++) {
                long scattered = (id * 0x9E3779B97F4A7C15L) >>> 40;
                // Some keys are rare, so that their tombstones stay the latest for long enough to be removed.
                var key = (byte) (scattered % (1 + scattered / KEYS % KEYS));
                boolean deletes = hasTombstones && (scattered >> 12) % 3 == 0;
                builder.add(
                        timestampMs,
                        ByteBuffer.wrap(new byte[] {key}),
                        deletes ? null : ByteBuffer.allocate(Long.BYTES).putLong(0, id));
            }
            return new RecordBatch(builder.build());
        }
    }

    private Records() {}
}
