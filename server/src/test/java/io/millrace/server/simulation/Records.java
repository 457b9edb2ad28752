package io.millrace.server.simulation;

import io.millrace.log.batch.BatchBuilder;
import io.millrace.log.batch.RecordBatch;
import java.nio.ByteBuffer;

/** Every simulated record carries a number that no other has. */
final class Records {
    static final long TIMESTAMP_MS = 1_700_000_000_000L;

    interface Visitor {
        void visit(long offset, long recordId);
    }

    /** Records with consecutive ids. */
    record Batch(long firstId, int count, long producerId, int baseSequence) {
        RecordBatch encode() {
            var builder = new BatchBuilder();
            if (producerId != RecordBatch.NO_PRODUCER) builder.idempotent(producerId, (short) 0, baseSequence);
            for (int index = 0; index < count; index++) {
                builder.add(TIMESTAMP_MS, null, ByteBuffer.allocate(Long.BYTES).putLong(0, firstId + index));
            }
            return new RecordBatch(builder.build());
        }
    }

    private Records() {}

    /** Visits the records from {@code fromOffset} on, and returns the offset to read next. */
    static long visit(ByteBuffer batches, long fromOffset, Visitor visitor) {
        long next = fromOffset;
        for (RecordBatch batch : RecordBatch.split(batches)) {
            if (batch.baseOffset() > next)
                throw new Violation("Offsets %d to %d are missing", next, batch.baseOffset());
            batch.forEachRecord(record -> {
                if (record.offset() >= fromOffset)
                    visitor.visit(record.offset(), record.value().duplicate().getLong());
            });
            next = batch.endOffset();
        }
        return next;
    }
}
