package io.millrace.server.replica;

import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.log.batch.BatchRefusal;
import io.millrace.log.batch.BatchRewrite;
import io.millrace.log.batch.RecordBatch;
import io.millrace.log.model.EpochEnd;
import io.millrace.log.model.LogAppendInfo;
import io.millrace.log.model.OffsetOutOfRange;
import io.millrace.log.partition.PartitionLog;
import io.millrace.server.replica.DelayedOperations.Answer;
import io.millrace.server.replica.DelayedOperations.Milestone;
import io.millrace.server.replica.FetchWatchers.Change;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.Errors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A replica's leader state for one leader epoch. Every waiting request fails when the epoch ends, so nothing begun
 * under one leader epoch or topic id is acknowledged under another.
 *
 * <p>Thread-safe. State changes under the replica's lock; watchers and waiting requests are notified after it is
 * released.
 */
public final class Leader implements Role {
    private static final Logger LOG = LoggerFactory.getLogger(Leader.class);
    private static final long WARNING_PERIOD_NS = Duration.ofMinutes(10).toNanos();
    private static final CompletableFuture<Errors> AT_ONCE = CompletableFuture.completedFuture(Errors.NONE);

    public interface Condition {
        boolean holds() throws PartitionRefusal;
    }

    private enum Phase {
        SERVING,
        /**
         * Neither the lease nor the followers have confirmed the leadership lately, so clients get
         * NOT_LEADER_OR_FOLLOWER. Followers may still fetch, and so confirm it.
         */
        IN_DOUBT,
        ENDED
    }

    private final Replica replica;
    private final PartitionLog log;
    private final ReplicaHost host;
    private final int epoch;
    private final IsrTracker isr;
    private final LeaderImport imports;
    private final DelayedOperations delayed = new DelayedOperations();

    private volatile Phase phase = Phase.SERVING;

    /** Whether an import may have restarted the log at an offset that not every electable replica has reached. */
    private volatile boolean isRestartUnreplicated;

    private boolean syncing;
    private long nextWarningNs;

    Leader(Replica replica, ReplicaHost host, PartitionState state) {
        this.replica = replica;
        this.log = replica.log();
        this.host = host;
        this.epoch = state.leaderEpoch();
        this.isr = new IsrTracker(log, host, state, log.endOffset());
        this.isRestartUnreplicated =
                replica.holdsOnlyImports() && log.startOffset() > 0 && log.highWatermark() == log.startOffset();
        this.imports = new LeaderImport(replica, epoch);
        this.nextWarningNs = host.clockNs().getAsLong();
    }

    public Replica replica() {
        return replica;
    }

    public int epoch() {
        return epoch;
    }

    public boolean isServing() {
        return phase == Phase.SERVING;
    }

    /** Appends a batch that has been validated, or that the broker built. */
    public AppendReceipt append(RecordBatch batch, Acks acks) throws PartitionRefusal {
        return appendIf(() -> true, batch, acks).orElseThrow();
    }

    /** Appends only if {@code condition} holds, with no other append in between. It runs under the partition's lock. */
    public Optional<AppendReceipt> appendIf(Condition condition, RecordBatch batch, Acks acks) throws PartitionRefusal {
        AppendReceipt receipt;
        Runnable afterUnlock;
        synchronized (replica.lock) {
            requireServing();
            imports.requireEnded();
            if (acks == Acks.ALL) requireSufficientIsr();
            if (!condition.holds()) return Optional.empty();
            long endOffsetBefore = log.endOffset();
            LogAppendInfo appended = write(batch);
            afterUnlock = advance(Change.APPENDED);
            receipt = receiptFor(appended, appended.baseOffset() < endOffsetBefore, acks);
        }
        afterUnlock.run();
        replica.countTraffic(batch.sizeBytes());
        if (!receipt.isDuplicate()) replica.clientTraffic().onAppended(batch);
        return Optional.of(receipt);
    }

    /** Appends batches from a link's source as they are. They are borrowed only for the call. */
    public void appendImported(ByteBuffer batches) throws PartitionRefusal {
        Runnable afterUnlock;
        synchronized (replica.lock) {
            requireServing();
            requireSufficientIsr();
            imports.append(batches);
            afterUnlock = advance(Change.APPENDED);
        }
        afterUnlock.run();
        replica.countTraffic(batches.remaining());
        RecordBatch.split(batches).forEach(replica.clientTraffic()::onAppended);
    }

    /** Empties a linked log, and has it begin at the source's start. Blocks, and no other role starts meanwhile. */
    public void restartImportAt(long offset) throws PartitionRefusal {
        synchronized (replica.lock) {
            requireServing();
            requireSufficientIsr();
            imports.requireCopying();
            replica.isBeingRewritten = true;
        }
        try {
            isRestartUnreplicated = true;
            log.restartAt(offset);
        } catch (IOException failure) {
            throw new PartitionRefusal(failure);
        } finally {
            synchronized (replica.lock) {
                replica.isBeingRewritten = false;
                if (phase == Phase.ENDED) host.roleDue().accept(replica.key());
            }
            review();
            replica.watchers().tell(Change.VISIBLE);
        }
    }

    /** Completes when the high watermark reaches {@code offset}, or with an error when the epoch ends. */
    public CompletableFuture<Errors> whenVisible(long offset) throws PartitionRefusal {
        synchronized (replica.lock) {
            requireServing();
            return await(Milestone.VISIBLE, offset);
        }
    }

    /** Moves the log's start up to a committed offset, waiting for the disk, and completes when the ISR has followed. */
    public CompletableFuture<Errors> deleteBefore(long offset) throws PartitionRefusal {
        CompletableFuture<Errors> committed = moveStart(offset);
        CompletableFuture<Errors> followed;
        synchronized (replica.lock) {
            requireServing();
            followed = await(Milestone.DELETED, offset);
        }
        return committed.thenCompose(error -> error == Errors.NONE ? followed : committed);
    }

    /** As {@link #deleteBefore}, for a caller that does not wait for the followers. */
    @SuppressWarnings("FutureReturnValueIgnored") // the caller asks again if the start has not moved
    public void advanceStartOffset(long offset) throws PartitionRefusal {
        moveStart(offset);
    }

    /** With remote storage the start is kept in the metadata store, and each replica follows that. */
    private CompletableFuture<Errors> moveStart(long offset) throws PartitionRefusal {
        requireServing();
        if (offset < 0 || offset > log.highWatermark()) throw new PartitionRefusal(Errors.OFFSET_OUT_OF_RANGE);
        try {
            if (replica.tier() == null) log.advanceStartOffset(offset);
        } catch (OffsetOutOfRange uncommitted) {
            throw new PartitionRefusal(Errors.OFFSET_OUT_OF_RANGE);
        } catch (IOException failure) {
            throw new PartitionRefusal(failure);
        }
        replica.watchers().tell(Change.VISIBLE);
        // Asked again, since the topic may have been given remote storage meanwhile.
        return replica.tier() == null ? AT_ONCE : host.remote().advanceStart(this, offset);
    }

    /** Until this is true, the high watermark may be lower than one that the previous leader exposed (KIP-207). */
    public boolean knowsLatestOffset() {
        if (isRestartUnreplicated) return false;
        return log.highWatermark() >= isr.epochStartOffset();
    }

    /** Where an epoch no later than this one ends in the leader's log. */
    public EpochEnd endOfEpoch(int asked) {
        return asked == epoch ? new EpochEnd(epoch, log.endOffset()) : log.endOfEpoch(asked);
    }

    /** Where a log that ends at {@code position} diverges from the leader's, if it does (KIP-101, KIP-279). */
    public Optional<EpochEnd> divergence(FetchPosition position) {
        if (position.lastBatchEpoch() < 0) return Optional.empty();
        EpochEnd end = log.endOfEpoch(position.lastBatchEpoch());
        boolean agrees = end.epoch() == position.lastBatchEpoch() && end.endOffset() >= position.endOffset();
        return agrees ? Optional.empty() : Optional.of(end);
    }

    /**
     * Records that a follower, whose log agrees with ours, has everything before its fetch offset. Returns whether the
     * batches sent to it must be verified first, since it cannot detect a wrong base offset or leader epoch itself.
     */
    public boolean onFollowerFetch(int nodeId, long brokerEpoch, FetchPosition position) throws PartitionRefusal {
        Runnable afterUnlock;
        boolean needsCheck;
        synchronized (replica.lock) {
            FollowerProgress follower = isr.follower(nodeId);
            if (phase == Phase.ENDED) throw new PartitionRefusal(Errors.NOT_LEADER_OR_FOLLOWER);
            if (follower == null) throw new PartitionRefusal(Errors.UNKNOWN_LEADER_EPOCH);
            if (isr.onFetch(follower, brokerEpoch, position))
                host.isrChangeDue().accept(this);
            needsCheck = follower.needsCheckedBatches();
            afterUnlock = advance(Change.NONE);
        }
        afterUnlock.run();
        return needsCheck;
    }

    /** The in-sync followers from which a consumer at this offset could read. */
    public List<Integer> followersHolding(long offset) {
        synchronized (replica.lock) {
            return isr.holdersOf(offset);
        }
    }

    /** Below this, compaction may drop tombstones and markers: no replica has the records that they cancel. */
    public long cleanedEverywhere() {
        if (!log.config().compacts()) return 0;
        synchronized (replica.lock) {
            return isr.cleanedEverywhere();
        }
    }

    @Override
    public void update(PartitionState state) {
        change(() -> isr.update(state));
        log.allowRemovalBelow(cleanedEverywhere());
        if (!state.hasSufficientIsr()) fail(Errors.NOT_ENOUGH_REPLICAS_AFTER_APPEND, Milestone.COMMITTED);
    }

    @Override
    public void end() {
        enter(Phase.ENDED);
    }

    public void doubt() {
        enter(Phase.IN_DOUBT);
    }

    public void resume() {
        enter(Phase.SERVING);
    }

    /** Re-evaluates the ISR, after time has passed or brokers have changed. */
    public void review() {
        change(() -> {});
        log.allowRemovalBelow(cleanedEverywhere());
    }

    public Optional<IsrTracker.Proposal> proposeIsr() {
        synchronized (replica.lock) {
            return phase == Phase.ENDED ? Optional.empty() : isr.propose();
        }
    }

    public void onProposalSettled() {
        change(isr::onProposalSettled);
    }

    private LogAppendInfo write(RecordBatch batch) throws PartitionRefusal {
        try {
            BatchRewrite.setEndsImport(batch, replica.holdsOnlyImports());
            return log.appendAsLeader(batch, epoch);
        } catch (BatchRefusal refusal) {
            throw new PartitionRefusal(refusal);
        } catch (IOException failure) {
            var refusal = new PartitionRefusal(failure);
            warnRateLimited(refusal);
            throw refusal;
        }
    }

    /** Rate-limited: producers retry a storage error indefinitely, and the broker's own log may be on the full disk. */
    private void warnRateLimited(PartitionRefusal refusal) {
        long nowNs = host.clockNs().getAsLong();
        if (nowNs - nextWarningNs < 0) return;
        nextWarningNs = nowNs + WARNING_PERIOD_NS;
        LOG.warn("Refusing writes to {}. {}", log.id(), refusal.getMessage());
    }

    private AppendReceipt receiptFor(LogAppendInfo appended, boolean isDuplicate, Acks acks) {
        CompletableFuture<Errors> outcome = switch (acks) {
            case NONE -> AT_ONCE;
            case LEADER -> log.config().syncsBeforeCommit() ? AT_ONCE : await(Milestone.SYNCED, appended.endOffset());
            case ALL -> await(Milestone.COMMITTED, appended.endOffset());
        };
        return new AppendReceipt(appended, isDuplicate, outcome);
    }

    private void change(Runnable change) {
        Runnable afterUnlock;
        synchronized (replica.lock) {
            if (phase == Phase.ENDED) return;
            change.run();
            if (isr.review()) host.isrChangeDue().accept(this);
            long endOffset = log.endOffset();
            imports.endIfDue();
            afterUnlock = advance(log.endOffset() > endOffset ? Change.APPENDED : Change.NONE);
        }
        afterUnlock.run();
    }

    /** Advances the high watermark. Returns the sync and the notifications to run once the lock is released. */
    private Runnable advance(Change change) {
        boolean startsSync = !syncing && replica.flushPolicy.needsSync();
        syncing |= startsSync;
        long before = log.highWatermark();
        long replicatedEnd = isr.replicatedEnd(replica.flushPolicy.countableEnd());
        if (isRestartUnreplicated
                && !replica.isBeingRewritten
                && isr.state().hasSufficientIsr()
                && replicatedEnd >= before) isRestartUnreplicated = false;
        if (replicatedEnd > before) log.advanceHighWatermark(replicatedEnd);
        Change strongest = replicatedEnd > before ? Change.VISIBLE : change;
        List<Answer> answers = delayed.takeReached(this::reached);
        return () -> {
            if (startsSync) sync();
            replica.watchers().tell(strongest);
            answers.forEach(Answer::give);
        };
    }

    /** Group commit: all that is appended while one sync runs is covered by the next. */
    private void sync() {
        log.requestSync(host.disk(), failure -> {
            if (failure == null) {
                change(() -> syncing = false);
                return;
            }
            fail(Errors.KAFKA_STORAGE_ERROR, Milestone.SYNCED, Milestone.COMMITTED);
            synchronized (replica.lock) {
                syncing = false;
            }
        });
    }

    private CompletableFuture<Errors> await(Milestone milestone, long offset) {
        return reached(milestone) >= offset ? AT_ONCE : delayed.add(milestone, offset);
    }

    private long reached(Milestone milestone) {
        return switch (milestone) {
            case SYNCED -> replica.flushPolicy.countableEnd();
            case COMMITTED, VISIBLE -> log.highWatermark();
            case DELETED -> isr.lowWatermark();
        };
    }

    private void enter(Phase next) {
        synchronized (replica.lock) {
            phase = next;
        }
        if (next != Phase.SERVING) fail(Errors.NOT_LEADER_OR_FOLLOWER, Milestone.values());
        replica.watchers().tell(Change.VISIBLE);
    }

    private void fail(Errors error, Milestone... milestones) {
        List<Answer> answers;
        synchronized (replica.lock) {
            answers = delayed.takeFailed(error, milestones);
        }
        answers.forEach(Answer::give);
    }

    private void requireServing() throws PartitionRefusal {
        if (phase != Phase.SERVING) throw new PartitionRefusal(Errors.NOT_LEADER_OR_FOLLOWER);
    }

    private void requireSufficientIsr() throws PartitionRefusal {
        PartitionState state = isr.state();
        if (state.hasSufficientIsr()) return;
        throw new PartitionRefusal(
                Errors.NOT_ENOUGH_REPLICAS,
                "Of replicas " + state.replicas() + " only " + state.isr() + " are in sync and min.insync.replicas is "
                        + state.minIsr() + ": bring a broker back, or lower that setting.");
    }
}
