package io.millrace.server.replica.read;

import io.millrace.log.partition.LogSlice;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;

/**
 * The result of reading one partition. It keeps the segment file open until it is sent or released.
 *
 * @param hasMore more could be read than this reply has room for
 * @param withheld why there are records that it does not have
 */
record LogReadResult(CachedPartition cached, PartitionData answer, boolean hasMore, Withheld withheld) {
    enum Withheld {
        NOTHING,
        /** The follower may not have them yet. */
        THROTTLED,
        /** They are on their way from the bucket. */
        DOWNLOADING
    }

    static LogReadResult of(CachedPartition cached, PartitionData answer, LogSlice slice) {
        if (slice.sizeBytes() > 0) answer.setRecords(new SliceBatches(slice));
        return new LogReadResult(cached, answer, slice.hasMore(), Withheld.NOTHING);
    }

    /** With batches from the bucket, after which the log always has more. */
    static LogReadResult of(CachedPartition cached, PartitionData answer, ByteBuffer batches) {
        return new LogReadResult(
                cached,
                answer.setRecords(MemoryRecords.readableRecords(batches)),
                /* hasMore= */ true,
                Withheld.NOTHING);
    }

    static LogReadResult downloading(CachedPartition cached, PartitionData answer) {
        return new LogReadResult(cached, answer, /* hasMore= */ false, Withheld.DOWNLOADING);
    }

    static LogReadResult withoutRecords(CachedPartition cached, PartitionData answer) {
        return new LogReadResult(cached, answer, /* hasMore= */ false, Withheld.NOTHING);
    }

    static LogReadResult throttled(CachedPartition cached, PartitionData answer) {
        return new LogReadResult(cached, answer, /* hasMore= */ false, Withheld.THROTTLED);
    }

    /** The message class's default for records is null, which some clients cannot read. */
    static PartitionData blankAnswer(CachedPartition cached) {
        return new PartitionData()
                .setPartitionIndex(cached.key.partition())
                .setHighWatermark(-1)
                .setAbortedTransactions(null)
                .setRecords(MemoryRecords.EMPTY);
    }

    boolean isWithheld() {
        return withheld != Withheld.NOTHING;
    }

    boolean isDownloading() {
        return withheld == Withheld.DOWNLOADING;
    }

    /** Those of its bytes that are from the bucket. */
    int remoteBytes() {
        return answer.records() instanceof MemoryRecords ? sizeBytes() : 0;
    }

    int sizeBytes() {
        return answer.records().sizeInBytes();
    }

    /** Whether it tells the client to do something other than wait for records. */
    boolean redirects() {
        return answer.errorCode() != Errors.NONE.code()
                || answer.divergingEpoch().endOffset() >= 0
                || answer.preferredReadReplica() >= 0;
    }

    void warm() throws IOException {
        if (answer.records() instanceof SliceBatches batches) batches.slice().warm();
    }

    /** Prepares the reads that will follow this one. */
    void readAhead(int readBytes, int aheadBytes) {
        if (answer.records() instanceof SliceBatches batches)
            cached.readAhead(batches.slice().endOffset(), readBytes, aheadBytes);
    }

    void release() {
        if (answer.records() instanceof SliceBatches batches) batches.release();
    }
}
