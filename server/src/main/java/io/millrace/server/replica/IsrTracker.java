package io.millrace.server.replica;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.log.partition.PartitionLog;
import io.millrace.server.replica.FollowerProgress.Standing;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Tracks a leader's followers for one epoch: how far records are replicated, and who belongs in the ISR.
 *
 * <p>The controller may elect any member of the ISR that the store holds. So the high watermark waits for everyone who
 * is, or might be, in that ISR: a follower counts from before it is proposed until after its removal is confirmed.
 *
 * <p>Guarded by the replica's lock.
 */
public final class IsrTracker {
    /** A new ISR, and the followers that it adds, on whose broker epochs the write must rely (KIP-903). */
    public record Proposal(PartitionState state, List<Integer> added) {}

    private final PartitionLog log;
    private final ReplicaHost host;
    private final long epochStartOffset;
    private final List<FollowerProgress> followers = new ArrayList<>();
    private PartitionState state;
    private boolean proposalUnsettled;

    IsrTracker(PartitionLog log, ReplicaHost host, PartitionState state, long epochStartOffset) {
        this.log = log;
        this.host = host;
        this.epochStartOffset = epochStartOffset;
        this.state = state;
        update(state);
    }

    PartitionState state() {
        return state;
    }

    void update(PartitionState committed) {
        state = committed;
        followers.removeIf(follower -> !committed.replicas().contains(follower.nodeId));
        for (int nodeId : committed.replicas()) {
            if (nodeId != host.nodeId() && follower(nodeId) == null) followers.add(new FollowerProgress(nodeId));
        }
        for (FollowerProgress follower : followers) {
            if (committed.isr().contains(follower.nodeId)) {
                if (follower.standing != Standing.IN)
                    follower.caughtUpAt(host.clockNs().getAsLong());
                follower.standing = Standing.IN;
            } else if (follower.standing == Standing.IN) {
                follower.standing = Standing.OUT;
            }
        }
    }

    @Nullable
    FollowerProgress follower(int nodeId) {
        for (FollowerProgress follower : followers) {
            if (follower.nodeId == nodeId) return follower;
        }
        return null;
    }

    /** Returns whether there is now a change to propose. */
    boolean onFetch(FollowerProgress follower, long brokerEpoch, FetchPosition position) {
        long nowNs = host.clockNs().getAsLong();
        follower.onFetch(brokerEpoch, position, log.endOffset(), nowNs);
        reviewOutOfSync(follower, nowNs);
        return !proposalUnsettled && mayJoin(follower);
    }

    /** Re-evaluates each follower's lag and liveness. Returns whether there is a change to propose. */
    boolean review() {
        long nowNs = host.clockNs().getAsLong();
        boolean due = false;
        for (FollowerProgress follower : followers) {
            // Fetch sessions omit idle partitions, so a follower at the log end counts as caught up without fetching.
            if (follower.position.endOffset() >= log.endOffset()) follower.caughtUpAt(nowNs);
            reviewOutOfSync(follower, nowNs);
            due |= mayJoin(follower) || mustLeave(follower, nowNs);
        }
        return due && !proposalUnsettled;
    }

    Optional<Proposal> propose() {
        if (!review()) return Optional.empty();
        long nowNs = host.clockNs().getAsLong();
        List<Integer> added = nodeIds(this::mayJoin);
        List<Integer> removed = nodeIds(follower -> mustLeave(follower, nowNs));
        followers.stream()
                .filter(follower -> added.contains(follower.nodeId))
                .forEach(follower -> follower.standing = Standing.PROPOSED);
        proposalUnsettled = true;
        return Optional.of(new Proposal(
                state.withIsr(id -> added.contains(id) || (state.isr().contains(id) && !removed.contains(id))), added));
    }

    /** The proposal's write has succeeded or failed for good. If it succeeded, {@link #update} has been called. */
    void onProposalSettled() {
        proposalUnsettled = false;
        for (FollowerProgress follower : followers) {
            if (follower.standing == Standing.PROPOSED) follower.standing = Standing.OUT;
        }
    }

    /** How far the high watermark may go, given the end of the leader's own log. */
    long replicatedEnd(long leaderEnd) {
        // Not advancing keeps the replicas that left the ISR eligible to lead (KIP-966).
        if (!state.hasSufficientIsr()) return log.highWatermark();
        long end = leaderEnd;
        for (FollowerProgress follower : followers) {
            if (follower.standing != Standing.OUT) end = Math.min(end, follower.position.endOffset());
        }
        return end;
    }

    /** The lowest start offset among the in-sync replicas. */
    long lowWatermark() {
        return lowest(log.startOffset(), follower -> follower.standing == Standing.IN, FetchPosition::startOffset);
    }

    /** How far every replica, in sync or not, has compacted. */
    long cleanedEverywhere() {
        return lowest(log.cleanedOffset(), follower -> true, FetchPosition::cleanedOffset);
    }

    /** The in-sync followers from which a consumer at this offset could read. */
    List<Integer> holdersOf(long offset) {
        return nodeIds(follower -> follower.standing == Standing.IN
                && follower.position.startOffset() <= offset
                && offset <= follower.position.endOffset());
    }

    private void reviewOutOfSync(FollowerProgress follower, long nowNs) {
        if (follower.standing != Standing.OUT && follower.standing != Standing.CLOSING) return;
        MetadataImage image = host.image().get();
        boolean closing = follower.keepsUp(nowNs, host.maxLag().toNanos())
                && image.brokers().isLive(follower.nodeId, follower.brokerEpoch)
                && image.faults(LogIds.key(log.id())).isSound(follower.nodeId);
        follower.standing = closing ? Standing.CLOSING : Standing.OUT;
    }

    /** A link may restart the log below where the epoch began. */
    long epochStartOffset() {
        return Math.min(epochStartOffset, log.endOffset());
    }

    /** A new leader's high watermark may trail what its predecessor committed; its epoch's start cannot (KAFKA-7128). */
    private boolean mayJoin(FollowerProgress follower) {
        return follower.standing == Standing.CLOSING
                && follower.position.endOffset() >= Math.max(log.highWatermark(), epochStartOffset());
    }

    private boolean mustLeave(FollowerProgress follower, long nowNs) {
        return follower.standing == Standing.IN
                && !follower.keepsUp(nowNs, host.maxLag().toNanos());
    }

    private List<Integer> nodeIds(Predicate<FollowerProgress> test) {
        return followers.stream().filter(test).map(follower -> follower.nodeId).toList();
    }

    private long lowest(long own, Predicate<FollowerProgress> among, ToLongFunction<FetchPosition> offset) {
        return followers.stream()
                .filter(among)
                .mapToLong(follower -> offset.applyAsLong(follower.position))
                .reduce(own, Math::min);
    }
}
