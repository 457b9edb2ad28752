package io.millrace.server.share;

import io.millrace.coordinator.group.share.OffsetRanges;
import io.millrace.coordinator.group.share.OffsetRanges.Range;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** The records that one fetch has locked in one partition, in order, and the batches that hold them. */
public final class Grant {
    private final List<ShareBatch> batches = new ArrayList<>();
    private final OffsetRanges<Integer> deliveryCounts = new OffsetRanges<>();
    private final long stateEpoch;
    private int sizeBytes;

    Grant(long stateEpoch) {
        this.stateEpoch = stateEpoch;
    }

    public long stateEpoch() {
        return stateEpoch;
    }

    public List<Range<Integer>> deliveryCounts() {
        return deliveryCounts.all();
    }

    public ByteBuffer bytes() {
        ByteBuffer bytes = ByteBuffer.allocate(sizeBytes);
        batches.forEach(batch -> bytes.put(batch.bytes.duplicate()));
        return bytes.flip();
    }

    void add(ShareBatch batch, long first, long last, int deliveryCount) {
        if (!endsWith(batch)) {
            batches.add(batch);
            sizeBytes += batch.bytes.remaining();
        }
        deliveryCounts.put(first, last, deliveryCount);
    }

    boolean endsWith(ShareBatch batch) {
        return !batches.isEmpty() && batches.get(batches.size() - 1).lastOffset == batch.lastOffset;
    }

    long recordCount() {
        return deliveryCounts.size();
    }

    int sizeBytes() {
        return sizeBytes;
    }
}
