package io.millrace.server.replica.fetcher;

import io.millrace.log.model.EpochEnd;
import io.millrace.server.common.OffsetTag;
import io.millrace.server.replica.Follower;
import io.millrace.server.replica.Follower.LeaderOffsets;
import io.millrace.server.replica.PartitionRefusal;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.FetchResponseData.EpochEndOffset;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** Applies one partition of a fetch response to its follower. */
final class LeaderReply {
    private static final String NOT_A_BROKER =
            "the leader does not take this for a broker. Add the principal that its audit log names to super.users, and give all brokers the same inter.broker.listener.name";

    private LeaderReply() {}

    /** Completes when the follower is ready to fetch again. */
    static CompletableFuture<Void> apply(PartitionData reply, Follower follower) {
        Errors error = Errors.forCode(reply.errorCode());
        if (error == Errors.OFFSET_OUT_OF_RANGE) return follower.restartAt(reply.logStartOffset());
        if (error == Errors.OFFSET_MOVED_TO_TIERED_STORAGE) return follower.restartAtTieredEnd(reply.logStartOffset());
        if (error == Errors.TOPIC_AUTHORIZATION_FAILED)
            return CompletableFuture.failedFuture(new PartitionRefusal(error, NOT_A_BROKER));
        if (error != Errors.NONE) return CompletableFuture.failedFuture(new PartitionRefusal(error));

        EpochEndOffset diverging = reply.divergingEpoch();
        if (diverging.endOffset() >= 0)
            return follower.truncate(new EpochEnd(diverging.epoch(), diverging.endOffset()));

        ByteBuffer batches =
                reply.records() instanceof MemoryRecords records ? records.buffer() : ByteBuffer.allocate(0);
        long cleanedEverywhere = OffsetTag.CLEANED.read(reply.unknownTaggedFields());
        long expiredBelow = OffsetTag.PRODUCERS_EXPIRED_BELOW.read(reply.unknownTaggedFields());
        return follower.append(
                batches,
                new LeaderOffsets(reply.highWatermark(), reply.logStartOffset(), cleanedEverywhere, expiredBelow));
    }
}
