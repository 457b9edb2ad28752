package io.millrace.server.replica.tier;

import io.millrace.coordinator.metadata.WriteRound;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.TierPointer;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.log.model.ManifestSummary;
import io.millrace.server.replica.Replica;
import io.millrace.server.replica.ReplicaTier;
import io.millrace.server.replica.manager.RoundWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * The changes that one leader wants to make to its partition's pointer. Each is sent until the image shows that it has been
 * made or never can be, so no outcome is guessed. Owned by the metadata loop.
 */
final class PointerCommits {
    /** @param token of the bucket that the manifest is in */
    private record Proposal(
            String replaces,
            ManifestSummary manifest,
            @Nullable UUID token,
            CompletableFuture<Boolean> committed) {}

    private record Deletion(long offset, CompletableFuture<Errors> done) {}

    private final Replica replica;
    private final int nodeId;
    private final int epoch;
    private final String tierId;
    private final RoundWriter<PointerCommits> writer;
    private final List<Deletion> deletions = new ArrayList<>();
    private @Nullable Proposal proposal;
    private long wantedStart;
    private int wantedEpoch;

    PointerCommits(Replica replica, String tierId, RoundWriter<PointerCommits> writer) {
        this.replica = replica;
        this.nodeId = replica.state().leader();
        this.epoch = replica.state().leaderEpoch();
        this.tierId = tierId;
        this.writer = writer;
    }

    /** One at a time. Completes with whether it was committed. */
    CompletableFuture<Boolean> commit(String replaces, ManifestSummary manifest, @Nullable UUID token) {
        var next = new Proposal(replaces, manifest, token, new CompletableFuture<>());
        proposal = next;
        writer.request(this);
        return next.committed();
    }

    void advanceStart(long offset) {
        if (offset <= wantedStart) return;
        wantedStart = offset;
        writer.request(this);
    }

    void advanceStart(long offset, CompletableFuture<Errors> done) {
        deletions.add(new Deletion(offset, done));
        wantedStart = Math.max(wantedStart, offset);
        writer.request(this);
    }

    /** Ends this leader's epoch, and starts one under the same broker. */
    void raiseEpoch(int floor) {
        wantedEpoch = floor;
        writer.request(this);
    }

    boolean plan(MetadataImage image, WriteRound round) {
        TopicIdPartition key = replica.key();
        PartitionState state = image.partition(key).orElse(null);
        ReplicaTier tier = ReplicaTier.of(image, key);
        if (state == null || tier == null || !tier.topic().tierId().equals(tierId)) return finish(null);
        if (state.leader() != nodeId || state.leaderEpoch() != epoch) return finish(tier);
        if (epoch < wantedEpoch) {
            round.update().putPartition(key, state.withEpochAtLeast(wantedEpoch));
            return true;
        }
        ManifestSummary stored = tier.stored();
        boolean replaces = proposal != null
                && proposal.replaces().equals(stored.manifest())
                && Objects.equals(proposal.token(), TierContext.tokenIn(image));
        if (proposal != null && replaces) stored = proposal.manifest();
        if (tier.isUnknown() && !replaces) return finish(tier);
        // Before the first pointer, the local log alone says where the partition starts.
        long startOffset = tier.pointer() != null || tier.isUnknown()
                ? tier.startOffset()
                : replica.log().startOffset();
        var wanted = new TierPointer(Math.max(Math.max(startOffset, wantedStart), stored.startOffset()), stored);
        if (wanted.equals(tier.pointer())) return finish(tier);
        round.update().putTierPointer(key, wanted);
        return true;
    }

    /** Nothing more is to be written. Returns false, for {@link #plan}. */
    private boolean finish(@Nullable ReplicaTier tier) {
        TierPointer pointer = tier == null ? null : tier.pointer();
        if (proposal != null)
            proposal.committed().complete(pointer != null && pointer.stored().equals(proposal.manifest()));
        proposal = null;
        for (Deletion deletion : deletions) {
            boolean isDone = pointer != null && pointer.startOffset() >= deletion.offset();
            deletion.done().complete(isDone ? Errors.NONE : Errors.NOT_LEADER_OR_FOLLOWER);
        }
        deletions.clear();
        return false;
    }
}
