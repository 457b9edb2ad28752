package io.millrace.server.replica.tier;

import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.TierPointer;
import io.millrace.log.remote.RemoteFolder;
import io.millrace.server.replica.Replica;
import io.millrace.server.replica.ReplicaTier;
import io.millrace.server.replica.Replicas;
import io.millrace.server.replica.manager.RoundWriter;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One replica of a tiered partition, whatever its role. Owned by the metadata loop, but any thread may report or ask for errors. */
final class TieredReplica {
    private static final Logger LOG = LoggerFactory.getLogger(TieredReplica.class);

    private final TierContext context;
    private final Replica replica;
    private final String tierId;
    private final BucketCheck check;
    private final TopicDescriber describer;
    private final RoundWriter<PointerCommits> pointers;
    private @Nullable TierLeader leader;
    private @Nullable TierPointer pointerAtLastRemoval;
    private boolean isRemoving;
    private volatile @Nullable String writeError;
    private volatile @Nullable String readError;

    TieredReplica(
            TierContext context,
            Replica replica,
            String tierId,
            BucketCheck check,
            TopicDescriber describer,
            RoundWriter<PointerCommits> pointers) {
        this.context = context;
        this.replica = replica;
        this.tierId = tierId;
        this.check = check;
        this.describer = describer;
        this.pointers = pointers;
    }

    Replica replica() {
        return replica;
    }

    String tierId() {
        return tierId;
    }

    /** Whether this is still the broker's replica of the partition, with the same folder in the bucket. */
    boolean isCurrent(Replicas replicas) {
        ReplicaTier tier = replica.tier();
        return replicas.find(replica.key()) == replica
                && tier != null
                && tier.topic().tierId().equals(tierId);
    }

    void onStateApplied() {
        PartitionState state = replica.state();
        if (leader != null && leader.epoch() != state.leaderEpoch()) end();
        if (leader != null) leader.onStateApplied();
        else if (state.leader() == context.self().nodeId())
            leader = new TierLeader(context, this, new PointerCommits(replica, tierId, pointers), describer);
    }

    void end() {
        if (leader != null) leader.end();
        leader = null;
        writeError = null;
        readError = null;
    }

    void review() {
        ReplicaTier tier = replica.tier();
        if (tier == null
                || !tier.topic().tierId().equals(tierId)
                || context.image().partition(replica.key()).isEmpty()) return;
        if (!Objects.equals(tier.pointer(), pointerAtLastRemoval)
                || replica.log().health().refusesWrites()) removeUploaded(tier);
        if (leader != null && replica.isAssignedEpoch(leader.epoch()))
            leader.review(tier, check.isUsable().orElse(false));
    }

    void advanceStart(int leaderEpoch, long offset, CompletableFuture<Errors> done) {
        if (leader != null && leader.epoch() == leaderEpoch) leader.commits().advanceStart(offset, done);
        else done.complete(Errors.NOT_LEADER_OR_FOLLOWER);
    }

    /** From any thread. */
    CompletableFuture<RemoteFolder.EndState> endState(ReplicaTier tier) {
        return context.download(() -> {
            RemoteFolder.EndState end =
                    context.folder(tier).endState(tier.stored().manifest());
            if (tier.endsInOtherCluster()) end.producers().forgetBelow(end.offset());
            return end;
        });
    }

    Optional<String> lastError() {
        return check.problem().or(() -> Optional.ofNullable(writeError)).or(() -> Optional.ofNullable(readError));
    }

    void onWritten() {
        writeError = null;
    }

    void onWriteFailed(Throwable failure) {
        writeError = report(failure, writeError);
    }

    void onRead() {
        if (readError != null) readError = null;
    }

    void onReadFailed(Throwable failure) {
        readError = report(failure, readError);
    }

    /** Logs the first of a run of failures, unless the whole bucket is known to be unusable. */
    private String report(Throwable failure, @Nullable String last) {
        String reason = BucketJobs.describe(failure);
        if (last == null && check.problem().isEmpty()) LOG.warn("Remote storage failed for {}: {}", replica, reason);
        if (last == null) context.loop().execute(check::checkSoon);
        return reason;
    }

    private void removeUploaded(ReplicaTier tier) {
        if (isRemoving) return;
        isRemoving = true;
        CompletableFuture<Boolean> removed = BucketJobs.run(context.disk(), () -> {
            replica.removeUploaded();
            return true;
        });
        context.loop().await(removed, (done, failure) -> {
            isRemoving = false;
            if (failure != null) {
                LOG.debug("Could not remove the uploaded segments of {}: {}", replica, failure.toString());
                return;
            }
            pointerAtLastRemoval = tier.pointer();
            if (!tier.equals(replica.tier())) review();
        });
    }
}
