package io.millrace.server.replica.read;

import static java.util.Objects.requireNonNull;

import io.millrace.coordinator.acl.Operation;
import io.millrace.log.batch.Codec;
import io.millrace.log.model.EpochEnd;
import io.millrace.log.model.OffsetOutOfRange;
import io.millrace.log.model.OversizePolicy;
import io.millrace.log.partition.LogSlice;
import io.millrace.log.partition.PartitionLog;
import io.millrace.log.remote.NotCached;
import io.millrace.log.remote.RemoteSlice;
import io.millrace.log.segment.DamagedFile;
import io.millrace.server.common.OffsetTag;
import io.millrace.server.common.TopicRef;
import io.millrace.server.replica.FetchPosition;
import io.millrace.server.replica.Leader;
import io.millrace.server.replica.PartitionRefusal;
import io.millrace.server.replica.Replica;
import io.millrace.server.replica.ReplicaTier;
import io.millrace.server.replica.Replicas;
import io.millrace.server.replica.ReplicationQuotas;
import io.millrace.server.security.access.Access;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.apache.kafka.common.message.FetchResponseData.AbortedTransaction;
import org.apache.kafka.common.message.FetchResponseData.EpochEndOffset;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.Errors;

/** Reads partitions for one fetch. It takes no lock, and checks afterwards that the leader epoch is unchanged. */
public record PartitionReader(
        FetchParams params,
        Replicas replicas,
        ReplicationQuotas quotas,
        ReplicaSelector replicaSelector,
        Access access) {
    /** Each holds a file open until the reply is sent. Further partitions are treated as if the reply were full. */
    private static final int MAX_PARTITIONS_WITH_RECORDS = 1000;

    /** Switching to a disk thread costs as much as sending a small reply, so each switch prefetches for several. */
    private static final int MAX_READS_AHEAD = 8;

    private static final int MAX_BYTES_AHEAD = 8 << 20;

    /** Batches from the bucket are copied on the event loop, and take memory until the reply is sent. */
    private static final int MAX_REMOTE_BYTES = 8 << 20;

    /** @param maxRemoteBytes takes the place of {@code maxBytes} for batches from the bucket */
    private record Room(int maxBytes, int maxRemoteBytes, OversizePolicy oversize) {}

    /** Whether reading could have to wait for the disk. */
    boolean anyIsCold(Collection<CachedPartition> partitions) {
        for (CachedPartition cached : partitions) {
            try {
                Replica replica = cached.attach(replicas, params);
                if (replica.tier() != null && cached.offset() < replica.log().startOffset()) continue;
                if (!replica.log().isWarm(cached.offset(), maxBytesOf(cached)) || isChecked(replica, cached))
                    return true;
            } catch (PartitionRefusal refusal) {
                // The read hits the same error, and returns it.
            }
        }
        return false;
    }

    /** Only the first batch of the whole reply may exceed a limit, so that a client can always get past a large one. */
    List<LogReadResult> read(Collection<CachedPartition> partitions) {
        List<LogReadResult> results = new ArrayList<>(partitions.size());
        int usedBytes = 0;
        int remoteBytesLeft = MAX_REMOTE_BYTES;
        int filesLeft = MAX_PARTITIONS_WITH_RECORDS;
        for (CachedPartition cached : partitions) {
            int maxBytes = filesLeft == 0 ? 0 : Math.max(0, Math.min(cached.maxBytes(), params.maxBytes() - usedBytes));
            OversizePolicy oversize = usedBytes == 0 ? OversizePolicy.ALLOW_FIRST_BATCH : OversizePolicy.REFUSE;
            LogReadResult result = read(cached, new Room(maxBytes, Math.min(maxBytes, remoteBytesLeft), oversize));
            usedBytes += result.sizeBytes();
            remoteBytesLeft -= result.remoteBytes();
            if (result.sizeBytes() > 0) filesLeft--;
            results.add(result);
        }
        return results;
    }

    /** Brings the bytes into the page cache, so that {@code sendfile} will not stall the event loop. Blocks. */
    void warm(List<LogReadResult> results) throws IOException {
        for (LogReadResult result : results) result.warm();
        // A follower that is far behind has its batches checked, on a disk thread whatever is cached.
        if (params.isFollower()) return;
        List<LogReadResult> behind = results.stream()
                .filter(result -> result.hasMore() && result.sizeBytes() > 0)
                .toList();
        for (LogReadResult result : behind) {
            int readBytes = maxBytesOf(result.cached());
            long aheadBytes = Math.min((long) MAX_READS_AHEAD * readBytes, MAX_BYTES_AHEAD / behind.size());
            if (aheadBytes > readBytes) result.readAhead(readBytes, (int) aheadBytes);
        }
    }

    private int maxBytesOf(CachedPartition cached) {
        return Math.min(cached.maxBytes(), params.maxBytes());
    }

    private boolean isChecked(Replica replica, CachedPartition cached) {
        return params.isFollower()
                && cached.offset() < replica.log().endOffset()
                && (params.forRepair() || !replica.state().isr().contains(params.replicaId()));
    }

    /** Checks the ACL that a consumer needs. */
    public static Errors checkTopic(TopicRef topic, Access access) {
        return access.check(Operation.READ, topic);
    }

    private LogReadResult read(CachedPartition cached, Room room) {
        // Checked on every read, since an ACL can be removed while a fetch waits.
        Errors denial = params.isFollower() ? Errors.NONE : checkTopic(cached.key.topic(), access);
        if (denial != Errors.NONE) return refused(cached, denial);
        try {
            Replica replica = cached.attach(replicas, params);
            int epoch = replica.state().leaderEpoch();
            LogReadResult result =
                    params.isFollower() ? forFollower(cached, replica, room) : forConsumer(cached, replica, room);
            if (replica.isStillIn(epoch)) return result;
            result.release();
            return refused(cached, Errors.NOT_LEADER_OR_FOLLOWER);
        } catch (PartitionRefusal refusal) {
            return refused(cached, refusal.error());
        } catch (DamagedFile damaged) {
            return refused(cached, Errors.CORRUPT_MESSAGE);
        } catch (IOException failure) {
            return refused(cached, Errors.KAFKA_STORAGE_ERROR);
        }
    }

    private static LogReadResult forRepair(CachedPartition cached, PartitionLog log, Room room) throws IOException {
        try {
            LogSlice slice = log.readChecked(cached.offset(), log.endOffset(), room.maxBytes(), room.oversize());
            return LogReadResult.of(cached, offsetsOf(cached, log, log.startOffset()), slice);
        } catch (OffsetOutOfRange notHere) {
            return outOfRange(cached, log);
        }
    }

    private LogReadResult forFollower(CachedPartition cached, Replica replica, Room room)
            throws PartitionRefusal, IOException {
        if (params.forRepair()) return forRepair(cached, replica.log(), room);
        Leader leader = replica.leaderForFollower(cached.leaderEpoch());
        PartitionLog log = replica.log();
        FetchPosition position = cached.position();
        Optional<EpochEnd> divergence = leader.divergence(position);
        if (divergence.isPresent()) return diverging(cached, replica, divergence.get());
        try {
            if (!adjoins(position, replica) || lacksRemoteHistory(position, replica) || skippedAhead(position, replica))
                return restart(cached, replica);
            boolean checked = leader.onFollowerFetch(params.replicaId(), params.brokerEpoch(), position);
            PartitionData answer = offsetsOf(cached, replica);
            OffsetTag.CLEANED.write(answer.unknownTaggedFields(), leader.cleanedEverywhere());
            long expiredBelow = log.producersExpiredBelow();
            if (cached.offset() < expiredBelow)
                OffsetTag.PRODUCERS_EXPIRED_BELOW.write(answer.unknownTaggedFields(), expiredBelow);
            if (cached.offset() < log.highWatermark() && quotas.send(replica, params.replicaId(), 0))
                return LogReadResult.throttled(cached, answer);
            LogSlice slice = checked
                    ? log.readChecked(cached.offset(), log.endOffset(), room.maxBytes(), room.oversize())
                    : log.read(cached.offset(), log.endOffset(), room.maxBytes(), room.oversize());
            quotas.send(replica, params.replicaId(), slice.sizeBytes());
            return LogReadResult.of(cached, answer, slice);
        } catch (OffsetOutOfRange justDeleted) {
            return restart(cached, replica);
        }
    }

    /**
     * A follower with no epochs starts at the tiered end too, and takes its producers from there. That is no sign if the bucket
     * has none either, as when a link's source gives its batches none.
     */
    private static boolean lacksRemoteHistory(FetchPosition position, Replica replica) {
        ReplicaTier tier = replica.tier();
        return position.lastBatchEpoch() < 0
                && tier != null
                && tier.stored().lastEpoch() >= 0
                && continuesTier(replica);
    }

    /** A replica that led a link may have restarted at the source's start alone. It would lack our records below that. */
    private static boolean skippedAhead(FetchPosition position, Replica replica) {
        if (replica.link() == null || position.startOffset() < position.endOffset() || position.lastBatchEpoch() >= 0)
            return false;
        long firstToCopy = continuesTier(replica)
                ? requireNonNull(replica.tier()).endOffset()
                : replica.log().startOffset();
        return position.endOffset() > firstToCopy;
    }

    private static boolean continuesTier(Replica replica) {
        long localStart = replica.log().startOffset();
        ReplicaTier tier = replica.tier();
        return tier != null && tier.hasRecords() && localStart <= tier.endOffset();
    }

    /** Tells a follower to empty its log, and to begin again at the tiered end or else at this log's start. */
    private static LogReadResult restart(CachedPartition cached, Replica replica) {
        LogReadResult result = outOfRange(cached, replica.log());
        if (continuesTier(replica)) result.answer().setErrorCode(Errors.OFFSET_MOVED_TO_TIERED_STORAGE.code());
        return result;
    }

    /**
     * Whether a follower's log can be continued from ours. Where it ends at our start, the epochs that would show a
     * divergence may have been deleted, so its last record must be known to be ours.
     */
    private static boolean adjoins(FetchPosition position, Replica replica) {
        PartitionLog log = replica.log();
        long endOffset = position.endOffset();
        long startOffset = log.startOffset();
        if (endOffset != startOffset) return startOffset < endOffset && endOffset <= log.endOffset();
        return position.lastBatchEpoch() < 0 || position.lastBatchEpoch() == epochBeforeStart(replica);
    }

    /** A log loses that epoch with its checkpoint. A follower that restarts at the tiered end has it from the bucket. */
    private static int epochBeforeStart(Replica replica) {
        long startOffset = replica.log().startOffset();
        ReplicaTier tier = replica.tier();
        return tier != null && tier.hasRecords() && tier.endOffset() == startOffset
                ? tier.stored().lastEpoch()
                : replica.log().epochAt(startOffset - 1);
    }

    private LogReadResult forConsumer(CachedPartition cached, Replica replica, Room room)
            throws PartitionRefusal, IOException {
        PartitionLog log = replica.log();
        // The lowest version that can decompress zstd is 10.
        if (params.version() < 10 && log.config().compressesWith(Codec.ZSTD))
            throw new PartitionRefusal(Errors.UNSUPPORTED_COMPRESSION_TYPE);
        boolean asFollower = params.mayReadFromFollower() && replica.isInSyncFollower(cached.leaderEpoch());
        if (!asFollower) {
            Leader leader = replica.leader(cached.leaderEpoch());
            Optional<EpochEnd> divergence = leader.divergence(cached.position());
            if (divergence.isPresent()) return diverging(cached, replica, divergence.get());
            OptionalInt nearer = replicaSelector.preferred(leader, params.rack(), cached.offset());
            if (nearer.isPresent())
                return LogReadResult.withoutRecords(
                        cached, offsetsOf(cached, replica).setPreferredReadReplica(nearer.getAsInt()));
        }
        try {
            return asFollower
                    ? localRecords(cached, replica, cached.offset(), room)
                    : visibleRecords(cached, replica, room);
        } catch (OffsetOutOfRange outOfRange) {
            // Only the leader can say that an offset does not exist, since the client then resets its position.
            return refused(cached, asFollower ? Errors.NOT_LEADER_OR_FOLLOWER : Errors.OFFSET_OUT_OF_RANGE);
        } catch (DamagedFile damaged) {
            return withinDamage(cached, log);
        }
    }

    /** Says where the damage ends, in the versions that have tagged fields. */
    private LogReadResult withinDamage(CachedPartition cached, PartitionLog log) {
        LogReadResult refusal = refused(cached, Errors.CORRUPT_MESSAGE);
        if (params.version() < 12) return refusal;
        log.health().damage().stream()
                .filter(damage -> damage.firstOffset() <= cached.offset() && cached.offset() < damage.endOffset())
                .findFirst()
                .ifPresent(damage ->
                        OffsetTag.DAMAGE_END.write(refusal.answer().unknownTaggedFields(), damage.endOffset()));
        return refusal;
    }

    /** The local log is tried first, so that a read which races the removal of a local copy finds it in the bucket (KAFKA-16073). */
    private LogReadResult visibleRecords(CachedPartition cached, Replica replica, Room room)
            throws IOException, OffsetOutOfRange {
        try {
            return localRecords(cached, replica, cached.offset(), room);
        } catch (OffsetOutOfRange notLocal) {
            long localStart = replica.log().startOffset();
            ReplicaTier tier = replica.tier();
            if (tier == null || cached.offset() < replica.logStartOffset() || cached.offset() >= localStart)
                throw notLocal;
            return remoteRecords(cached, replica, tier, localStart, room);
        }
    }

    private LogReadResult remoteRecords(
            CachedPartition cached, Replica replica, ReplicaTier tier, long localStart, Room room) throws IOException {
        PartitionData answer = offsetsOf(cached, replica);
        if (params.readCommitted()) answer.setAbortedTransactions(List.of());
        if (room.maxRemoteBytes() <= 0 && room.oversize() == OversizePolicy.REFUSE)
            return LogReadResult.of(cached, answer, ByteBuffer.allocate(0));
        Optional<RemoteSlice> slice;
        try {
            slice = replica.remote().read(replica, tier, cached.offset(), room.maxRemoteBytes(), room.oversize());
        } catch (NotCached downloading) {
            cached.wakeAfter(downloading.retry());
            return LogReadResult.downloading(cached, answer);
        } catch (IOException failure) {
            return refused(cached, Errors.KAFKA_STORAGE_ERROR);
        }
        // Compaction, before the topic was tiered, may have left a gap up to the local log.
        if (slice.isEmpty()) return localRecordsAfterGap(cached, replica, localStart, room);
        if (params.readCommitted())
            answer.setAbortedTransactions(forReply(slice.get().aborted()));
        return LogReadResult.of(cached, answer, slice.get().batches());
    }

    private LogReadResult localRecordsAfterGap(CachedPartition cached, Replica replica, long localStart, Room room)
            throws IOException {
        try {
            return localRecords(cached, replica, localStart, room);
        } catch (OffsetOutOfRange justRemoved) {
            return refused(cached, Errors.KAFKA_STORAGE_ERROR);
        }
    }

    private LogReadResult localRecords(CachedPartition cached, Replica replica, long offset, Room room)
            throws IOException, OffsetOutOfRange {
        PartitionLog log = replica.log();
        PartitionData answer = offsetsOf(cached, replica);
        if (offset < answer.logStartOffset())
            throw new OffsetOutOfRange(offset, answer.logStartOffset(), log.endOffset());
        long visibleEnd = params.readCommitted() ? answer.lastStableOffset() : answer.highWatermark();
        LogSlice slice = log.read(offset, visibleEnd, room.maxBytes(), room.oversize());
        LogReadResult result = LogReadResult.of(cached, answer, slice);
        if (!params.readCommitted()) return result;
        try {
            answer.setAbortedTransactions(
                    slice.sizeBytes() == 0 ? List.of() : forReply(log.abortedBetween(offset, slice.endOffset())));
            // The aborts of a segment that has just been removed would be missing.
            if (offset < log.startOffset()) throw new OffsetOutOfRange(offset, log.startOffset(), log.endOffset());
            return result;
        } catch (IOException | OffsetOutOfRange failure) {
            result.release();
            throw failure;
        }
    }

    private static List<AbortedTransaction> forReply(List<io.millrace.log.model.AbortedTransaction> transactions) {
        return transactions.stream()
                .map(aborted -> new AbortedTransaction()
                        .setProducerId(aborted.producerId())
                        .setFirstOffset(aborted.firstOffset()))
                .toList();
    }

    private static PartitionData offsetsOf(CachedPartition cached, Replica replica) {
        return offsetsOf(cached, replica.log(), replica.logStartOffset());
    }

    /** The last stable offset is read first, so that it cannot overtake the high watermark. */
    private static PartitionData offsetsOf(CachedPartition cached, PartitionLog log, long startOffset) {
        return LogReadResult.blankAnswer(cached)
                .setLogStartOffset(startOffset)
                .setLastStableOffset(log.lastStableOffset())
                .setHighWatermark(log.highWatermark());
    }

    private static LogReadResult diverging(CachedPartition cached, Replica replica, EpochEnd end) {
        var diverging = new EpochEndOffset().setEpoch(end.epoch()).setEndOffset(end.endOffset());
        return LogReadResult.withoutRecords(cached, offsetsOf(cached, replica).setDivergingEpoch(diverging));
    }

    /** With the log's start, from which the follower begins again. */
    private static LogReadResult outOfRange(CachedPartition cached, PartitionLog log) {
        return LogReadResult.withoutRecords(
                cached, offsetsOf(cached, log, log.startOffset()).setErrorCode(Errors.OFFSET_OUT_OF_RANGE.code()));
    }

    /** Clients from before v6 do not know the storage error, and retry after this one. */
    LogReadResult refused(CachedPartition cached, Errors error) {
        Errors known =
                error == Errors.KAFKA_STORAGE_ERROR && params.version() < 6 ? Errors.NOT_LEADER_OR_FOLLOWER : error;
        PartitionData answer = LogReadResult.blankAnswer(cached).setErrorCode(known.code());
        // As in Kafka, the list is empty for a partition that does not exist or may not be read, and null beside any
        // other error.
        if (error == Errors.UNKNOWN_TOPIC_OR_PARTITION
                || error == Errors.UNKNOWN_TOPIC_ID
                || error == Errors.TOPIC_AUTHORIZATION_FAILED) answer.setAbortedTransactions(List.of());
        return LogReadResult.withoutRecords(cached, answer);
    }
}
