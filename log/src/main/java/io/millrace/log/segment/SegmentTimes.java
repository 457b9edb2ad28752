package io.millrace.log.segment;

import io.millrace.log.batch.RecordBatch;
import java.io.DataOutput;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * When a segment was written.
 *
 * @param firstTimestamp the first batch's largest, by its producer's clock; the other two are by the broker's
 */
public record SegmentTimes(long firstTimestamp, long firstAppendMs, long lastAppendMs) {
    static final SegmentTimes NEVER = new SegmentTimes(RecordBatch.NO_TIMESTAMP, 0, 0);

    static SegmentTimes readFrom(ByteBuffer input) {
        return new SegmentTimes(input.getLong(), input.getLong(), input.getLong());
    }

    void writeTo(DataOutput output) throws IOException {
        output.writeLong(firstTimestamp);
        output.writeLong(firstAppendMs);
        output.writeLong(lastAppendMs);
    }

    SegmentTimes appendedAt(long nowMs) {
        return nowMs == lastAppendMs ? this : new SegmentTimes(firstTimestamp, firstAppendMs, nowMs);
    }
}
