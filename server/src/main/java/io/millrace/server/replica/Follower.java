package io.millrace.server.replica;

import io.millrace.log.batch.BatchRefusal;
import io.millrace.log.batch.RecordBatch;
import io.millrace.log.model.EpochEnd;
import io.millrace.log.partition.PartitionLog;
import io.millrace.server.replica.FetchWatchers.Change;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.Errors;

/**
 * A replica's follower state for one leader epoch. Once the epoch has ended it ignores all input, so a response fetched
 * under one epoch is never applied under another.
 *
 * <p>Each operation completes when the log is ready for the next fetch, which acknowledges the entire log to the
 * leader.
 */
public final class Follower implements Role {
    private static final CompletableFuture<Void> READY = CompletableFuture.completedFuture(null);

    /** The leader's offsets, from a fetch response. */
    public record LeaderOffsets(
            long highWatermark, long startOffset, long cleanedEverywhere, long producersExpiredBelow) {}

    private interface LogWork {
        void run() throws IOException, BatchRefusal;
    }

    private final Replica replica;
    private final PartitionLog log;
    private final ReplicaHost host;
    private final int leaderId;
    private final int epoch;
    private boolean ended;

    Follower(Replica replica, ReplicaHost host, int leaderId, int epoch) {
        this.replica = replica;
        this.log = replica.log();
        this.host = host;
        this.leaderId = leaderId;
        this.epoch = epoch;
    }

    public Replica replica() {
        return replica;
    }

    public int leaderId() {
        return leaderId;
    }

    public int epoch() {
        return epoch;
    }

    public FetchPosition position() {
        long cleanedOffset = log.config().compacts() ? log.cleanedOffset() : 0;
        return new FetchPosition(log.endOffset(), log.lastBatchEpoch(), log.startOffset(), cleanedOffset);
    }

    /** Syncs whatever must be durable before the next fetch acknowledges it, such as a tail from an earlier epoch. */
    public CompletableFuture<Void> prepare() {
        synchronized (replica.lock) {
            if (!replica.flushPolicy.needsSync()) return READY;
        }
        var synced = new CompletableFuture<Void>();
        log.requestSync(host.disk(), failure -> {
            if (failure == null) synced.complete(null);
            else synced.completeExceptionally(failure);
        });
        return synced;
    }

    /** Appends fetched batches, which are borrowed only for the call. */
    public CompletableFuture<Void> append(ByteBuffer batches, LeaderOffsets leader) {
        replica.countTraffic(batches.remaining());
        if (log.startOffset() == log.endOffset() && batches.remaining() >= RecordBatch.HEADER_BYTES) {
            // DeleteRecords can leave the leader's start inside a batch, and a batch is never split.
            long baseOffset = new RecordBatch(batches.slice()).baseOffset();
            if (baseOffset < log.endOffset())
                return restartWith(
                        ByteBuffer.allocate(batches.remaining()).put(batches).flip(), baseOffset, leader);
        }
        try {
            inTerm(() -> {
                if (batches.hasRemaining()) append(batches);
                log.advanceHighWatermark(leader.highWatermark());
                log.allowRemovalBelow(leader.cleanedEverywhere());
                if (leader.producersExpiredBelow() > 0) log.forgetProducersBelow(leader.producersExpiredBelow());
            });
        } catch (IOException | BatchRefusal failure) {
            return CompletableFuture.failedFuture(failure);
        }
        long startOffset = Math.min(leader.startOffset(), log.highWatermark());
        if (startOffset <= log.startOffset()) return prepare();
        // No lock: this follows every retention pass, and a failover must not wait for it. It is valid in any epoch.
        return onDisk(() -> log.advanceStartOffset(startOffset)).thenCompose(done -> prepare());
    }

    /**
     * Truncates to the latest offset that could agree with a leader whose epoch ends as given. If this log lacks that
     * epoch, the next fetch finds another divergence (KIP-279).
     */
    public CompletableFuture<Void> truncate(EpochEnd leaders) {
        return rewrite(() -> {
            long offset = Math.min(
                    leaders.endOffset(), log.endOfEpoch(leaders.epoch()).endOffset());
            // With no record left to truncate, what diverges is the epoch that the log remembers for its deleted
            // records.
            if (offset < log.endOffset()) log.truncateTo(offset);
            else log.restartAt(offset);
        });
    }

    /** Truncates fully and starts at the leader's log start offset, when the two logs have nothing in common. */
    public CompletableFuture<Void> restartAt(long leaderStartOffset) {
        return rewrite(() -> log.restartAt(leaderStartOffset));
    }

    /**
     * Empties the log and goes on from the end of the remote segments, with the epochs and producers there, so that only the
     * leader's tail is copied.
     */
    public CompletableFuture<Void> restartAtTieredEnd(long leaderLocalStart) {
        ReplicaTier tier = replica.tier();
        if (tier == null || !tier.hasRecords() || tier.endOffset() < leaderLocalStart) {
            return CompletableFuture.failedFuture(new PartitionRefusal(
                    Errors.OFFSET_MOVED_TO_TIERED_STORAGE, "this broker has not heard of the leader's last upload"));
        }
        return host.remote()
                .endState(replica, tier)
                .thenCompose(end -> rewrite(() -> log.tiered().restartAt(end.offset(), end.epochs(), end.producers())));
    }

    @Override
    public void end() {
        synchronized (replica.lock) {
            ended = true;
        }
    }

    /**
     * An in-sync follower already has all that compaction may have touched, so to it a gap means corruption. A link's
     * source compacts by itself, so imported batches may have gaps.
     */
    private void append(ByteBuffer batches) throws IOException {
        replica.forgetImportedProducers();
        if (replica.state().isr().contains(host.nodeId()) && !replica.holdsOnlyImports())
            log.appendWithoutGaps(batches, epoch);
        else log.appendAsFollower(batches, epoch);
    }

    /** The leader's offsets are applied too, since a fetch session repeats them only when they change. */
    private CompletableFuture<Void> restartWith(ByteBuffer batches, long baseOffset, LeaderOffsets leader) {
        return rewrite(() -> {
                    log.restartAt(baseOffset);
                    log.appendAsFollower(batches, epoch);
                })
                .thenCompose(done -> append(ByteBuffer.allocate(0), leader));
    }

    /** Waits for the disk without the lock. If the epoch ends meanwhile, the next role starts when this is done. */
    private CompletableFuture<Void> rewrite(LogWork work) {
        return onDisk(() -> {
                    if (!beginRewrite()) return;
                    try {
                        work.run();
                    } finally {
                        endRewrite();
                    }
                })
                .thenCompose(done -> prepare());
    }

    private boolean beginRewrite() {
        synchronized (replica.lock) {
            if (ended) return false;
            replica.isBeingRewritten = true;
            return true;
        }
    }

    private void endRewrite() {
        synchronized (replica.lock) {
            replica.isBeingRewritten = false;
            if (ended) host.roleDue().accept(replica.key());
        }
        replica.watchers().tell(Change.VISIBLE);
    }

    private void inTerm(LogWork work) throws IOException, BatchRefusal {
        synchronized (replica.lock) {
            if (!ended) work.run();
        }
        replica.watchers().tell(Change.VISIBLE);
    }

    private CompletableFuture<Void> onDisk(LogWork work) {
        var done = new CompletableFuture<Void>();
        host.disk().execute(() -> {
            try {
                work.run();
                done.complete(null);
            } catch (IOException | RuntimeException failure) {
                done.completeExceptionally(failure);
            }
        });
        return done;
    }
}
