package io.millrace.server.replica;

import static io.millrace.server.replica.Role.Idle.IDLE;

import io.millrace.coordinator.metadata.record.LinkedTopic;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.metadata.record.UnusableMetadata;
import io.millrace.log.disk.DiskTask;
import io.millrace.log.partition.PartitionLog;
import io.millrace.log.partition.TieredLog;
import io.millrace.server.common.TierStatus;
import io.millrace.server.replica.FetchWatchers.Change;
import java.io.IOException;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** This broker's copy of a partition: a log, and a role that changes with each leader epoch. */
public final class Replica {
    /** In place of a leader epoch, from a client that does not track them. */
    public static final int ANY_EPOCH = -1;

    private record Term(PartitionState state, Role role) {}

    /** Orders appends and role changes. Never held across a sync, or while notifying a client or watcher. */
    final Object lock = new Object();

    final FlushPolicy flushPolicy;

    /** While a follower truncates, no new role may start and the end offset is not final. Set under the lock. */
    public volatile boolean isBeingRewritten;

    private final TopicIdPartition key;
    private final PartitionLog log;
    private final ReplicaHost host;
    private final RoleListener listener;
    private final FetchWatchers watchers = new FetchWatchers();
    private final LongAdder traffic = new LongAdder();
    private final ClientTraffic clientTraffic = new ClientTraffic();
    private volatile Term term;
    private volatile @Nullable LinkedTopic link;
    private volatile @Nullable ReplicaTier tier;

    /** Whether this broker is named as leader, and its log must first be made to follow on from remote storage. */
    private volatile boolean awaitsTier;

    public Replica(
            TopicIdPartition key, PartitionLog log, PartitionState state, ReplicaHost host, RoleListener listener) {
        this.key = key;
        this.log = log;
        this.host = host;
        this.listener = listener;
        this.flushPolicy = new FlushPolicy(log);
        this.term = new Term(state, IDLE);
    }

    public TopicIdPartition key() {
        return key;
    }

    /** For reading. Writes go through the {@link Leader} or the {@link Follower}. */
    public PartitionLog log() {
        return log;
    }

    public FetchWatchers watchers() {
        return watchers;
    }

    public PartitionState state() {
        return term.state();
    }

    /** The leader, if it is this broker, serves clients, and has the epoch that the client knows. */
    public Leader leader(int knownEpoch) throws PartitionRefusal {
        if (fenced(knownEpoch).role() instanceof Leader leader && leader.isServing()) return leader;
        throw new PartitionRefusal(Errors.NOT_LEADER_OR_FOLLOWER);
    }

    /** The leader for a follower's fetch, which is served even while the leadership is unconfirmed. */
    public Leader leaderForFollower(int knownEpoch) throws PartitionRefusal {
        if (fenced(knownEpoch).role() instanceof Leader leader) return leader;
        throw new PartitionRefusal(Errors.NOT_LEADER_OR_FOLLOWER);
    }

    /** The leader, if it is this broker, whether or not it serves clients just now. */
    public @Nullable Leader leaderIfAny() {
        return role() instanceof Leader leader ? leader : null;
    }

    public boolean isInSyncFollower(int knownEpoch) throws PartitionRefusal {
        Term current = fenced(knownEpoch);
        return current.role() instanceof Follower && current.state().isr().contains(host.nodeId());
    }

    /** A read made without the lock is valid only if this is true afterwards, since the next epoch may truncate. */
    public boolean isStillIn(int leaderEpoch) {
        Term current = term;
        return current.role() != IDLE && current.state().leaderEpoch() == leaderEpoch;
    }

    /** Counts bytes written here, or read by a consumer, toward the replica's load. */
    public void countTraffic(int bytes) {
        traffic.add(bytes);
    }

    public ClientTraffic clientTraffic() {
        return clientTraffic;
    }

    /** The offset up to which the log is as durable as its topic requires. */
    public long durableEndOffset() {
        synchronized (lock) {
            return flushPolicy.countableEnd();
        }
    }

    public boolean isAlone() {
        return state().replicas().size() == 1;
    }

    public long trafficBytes() {
        return traffic.sum();
    }

    public Role role() {
        return term.role();
    }

    /** Null unless a link made the topic. */
    public @Nullable LinkedTopic link() {
        return link;
    }

    /** Call it before {@link #applyState}, which acts on it. */
    public void setLink(@Nullable LinkedTopic link) {
        this.link = link;
    }

    /** Null unless the topic has remote storage. */
    public @Nullable ReplicaTier tier() {
        return tier;
    }

    /** Call it before {@link #applyState}. Readers learn of an upload before the log may remove its own copy. */
    public void setTier(@Nullable ReplicaTier tier) {
        this.tier = tier;
        log.tiered().setCommitted(tier == null ? 0 : tier.startOffset(), tier == null ? 0 : tier.endOffset());
    }

    public RemoteLogs remote() {
        return host.remote();
    }

    /** The partition's first offset, which may be in the bucket. {@code log().startOffset()} is this replica's. */
    public long logStartOffset() {
        return log.tiered().logStartOffset();
    }

    public TierStatus tierStatus(ReplicaTier remote) {
        TieredLog.Lag lag = log.tiered().lag(remote.endOffset());
        return new TierStatus(
                log.startOffset(),
                log.sizeBytes(),
                lag.bytes(),
                lag.ms(),
                remote().lastError(this).orElse(null));
    }

    /** Applies local retention. Blocks. */
    public void removeUploaded() throws IOException {
        log.tiered().removeUploaded();
        Leader leader = leaderIfAny();
        if (leader != null) leader.review();
    }

    /** Whether it has a role in this epoch, or will lead in it once its log fits remote storage. */
    public boolean isAssignedEpoch(int leaderEpoch) {
        return isStillIn(leaderEpoch) || (awaitsTier && state().leaderEpoch() == leaderEpoch);
    }

    public boolean awaitsTier() {
        return awaitsTier;
    }

    /** Changes the log of a leader that {@link #awaitsTier}, and then starts it. Blocks. Returns false if its epoch has ended. */
    public boolean rewriteBeforeLeading(int leaderEpoch, DiskTask rewrite) throws IOException {
        synchronized (lock) {
            if (!awaitsTier || isBeingRewritten || state().leaderEpoch() != leaderEpoch) return false;
            isBeingRewritten = true;
        }
        try {
            rewrite.run();
            return true;
        } finally {
            synchronized (lock) {
                isBeingRewritten = false;
                host.roleDue().accept(key);
            }
        }
    }

    /** Whether a link made the topic, and this cluster has written nothing to the log itself. */
    boolean holdsOnlyImports() {
        LinkedTopic linked = link;
        return linked != null && log.lastBatchEpoch() < linked.epochFloor();
    }

    /**
     * Forgets a link's source's producers, other than those in a transaction. None of them writes here, and a long log may
     * have millions, which would fill the heap and the {@link ProducerLimit}.
     */
    void forgetImportedProducers() {
        if (holdsOnlyImports()) log.forgetProducersBelow(log.endOffset());
    }

    /** Becomes leader or follower, or updates the current role, as the state says. On the metadata loop. */
    public void applyState(PartitionState state) {
        if (log.lastBatchEpoch() > state.leaderEpoch()) {
            throw new UnusableMetadata(this + " has records of leader epoch " + log.lastBatchEpoch()
                    + " but the metadata store knows only " + state.leaderEpoch()
                    + ": it was rolled back. Point the broker at the store as it was.");
        }
        if (isStillIn(state.leaderEpoch())) {
            term = new Term(state, role());
            role().update(state);
            watchers.tell(Change.VISIBLE);
            return;
        }
        retire();
        if (isBeingRewritten) return;
        ReplicaTier remote = tier;
        if (state.leader() == host.nodeId() && remote != null && !remote.fits(log)) {
            term = new Term(state, IDLE);
            awaitsTier = true;
        } else if (state.leader() == host.nodeId()) {
            // What is in the bucket was committed, whatever this replica had heard as a follower (KAFKA-16452).
            if (remote != null) log.advanceHighWatermark(remote.endOffset());
            var leader = new Leader(this, host, state);
            leader.review();
            term = new Term(state, leader);
            listener.onLeading(leader);
        } else if (state.hasLeader()) {
            var follower = new Follower(this, host, state.leader(), state.leaderEpoch());
            term = new Term(state, follower);
            listener.onFollowing(follower);
        } else {
            term = new Term(state, IDLE);
        }
        watchers.tell(Change.VISIBLE);
    }

    /**
     * Replaces the follower with a new one in the same epoch, so that another fetcher can take over: disk work that the old
     * one has not begun is dropped. The old fetcher must have no fetch of it under way. On the metadata loop.
     */
    public void restartFollower() {
        retire();
        applyState(state());
    }

    /** Ends the present role. On the metadata loop. */
    void retire() {
        synchronized (lock) {
            awaitsTier = false;
        }
        Role ending = role();
        term = new Term(state(), IDLE);
        ending.end();
        if (ending instanceof Leader leader) listener.onResigned(leader);
        if (ending instanceof Follower follower) listener.onUnfollowed(follower);
    }

    /** Fences a request whose leader epoch differs from the replica's (KIP-320). */
    private Term fenced(int knownEpoch) throws PartitionRefusal {
        Term current = term;
        int epoch = current.state().leaderEpoch();
        if (knownEpoch == ANY_EPOCH || knownEpoch == epoch) return current;
        throw new PartitionRefusal(knownEpoch < epoch ? Errors.FENCED_LEADER_EPOCH : Errors.UNKNOWN_LEADER_EPOCH);
    }

    @Override
    public String toString() {
        return log.id().topic() + "-" + key.partition();
    }
}
