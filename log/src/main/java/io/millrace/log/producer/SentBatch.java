package io.millrace.log.producer;

import io.millrace.log.batch.RecordBatch;
import java.io.DataOutput;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Enough of a stored batch to recognise it when it is sent again, and to give the same answer. */
public record SentBatch(int firstSequence, int lastSequence, long baseOffset, long endOffset, long appendTimeMs) {
    static SentBatch of(RecordBatch batch) {
        return new SentBatch(
                batch.baseSequence(),
                batch.lastSequence(),
                batch.baseOffset(),
                batch.endOffset(),
                batch.hasAppendTime() ? batch.maxTimestamp() : RecordBatch.NO_TIMESTAMP);
    }

    static SentBatch readFrom(ByteBuffer input) {
        return new SentBatch(input.getInt(), input.getInt(), input.getLong(), input.getLong(), input.getLong());
    }

    void writeTo(DataOutput output) throws IOException {
        output.writeInt(firstSequence);
        output.writeInt(lastSequence);
        output.writeLong(baseOffset);
        output.writeLong(endOffset);
        output.writeLong(appendTimeMs);
    }
}
