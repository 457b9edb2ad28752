package io.millrace.server.replica.tier;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.log.model.OffsetOutOfRange;
import io.millrace.log.partition.PartitionLog;
import io.millrace.log.partition.TieredLog;
import io.millrace.log.remote.ManifestEdit;
import io.millrace.log.remote.RemoteFolder;
import io.millrace.log.remote.Stamp;
import io.millrace.server.common.Futures;
import io.millrace.server.replica.Replica;
import io.millrace.server.replica.ReplicaTier;
import io.millrace.server.replica.tier.TopicDescriber.Description;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A leader's work on one partition's remote storage, for one leader epoch. It runs one job at a time, and tries a failed one
 * again for as long as the epoch lasts. Owned by the metadata loop.
 *
 * <p>An upload writes a segment and a manifest under new names, and then commits the manifest's name to the metadata store,
 * on condition that this broker still leads. Replicas remove local copies only when they see that commit.
 */
final class TierLeader {
    private static final long FIRST_RETRY_NS = Duration.ofMillis(250).toNanos();
    private static final long SHORTEST_DELAY_MS = 100;
    private static final int DELETIONS_PER_JOB = 200;

    /** The first sweep comes at a random time within this many times {@code file.delete.delay.ms}. */
    private static final int FIRST_SWEEP_SPREAD = 10;

    private record Garbage(String name, long dueNs) {}

    private final TierContext context;
    private final TieredReplica owner;
    private final Replica replica;
    private final PartitionLog log;
    private final int epoch;
    private final PointerCommits commits;
    private final TopicDescriber describer;
    private final Deque<Garbage> garbage = new ArrayDeque<>();
    private long sequence;
    private boolean busy;
    private long backoffNs;
    private long retryNs;
    private long retentionDueNs;
    private long sweepDueNs;
    private boolean mustTrim;
    private boolean isUploadsTurn;
    private @Nullable Description description;
    private boolean mayHaveChanged;
    private volatile boolean ended;

    TierLeader(TierContext context, TieredReplica owner, PointerCommits commits, TopicDescriber describer) {
        this.context = context;
        this.owner = owner;
        this.replica = owner.replica();
        this.log = replica.log();
        this.epoch = replica.state().leaderEpoch();
        this.commits = commits;
        this.describer = describer;
        retryNs = context.loop().nowNs();
        retentionDueNs = retryNs;
        sweepDueNs = retryNs + context.random().nextLong(FIRST_SWEEP_SPREAD * deleteDelayNs());
    }

    int epoch() {
        return epoch;
    }

    PointerCommits commits() {
        return commits;
    }

    void end() {
        ended = true;
    }

    /** The topic's settings or partitions may have changed. */
    void onStateApplied() {
        mayHaveChanged = true;
    }

    void review(ReplicaTier tier, boolean bucketIsUsable) {
        long nowNs = context.loop().nowNs();
        Description described = currentDescription(tier);
        boolean isFree = !busy && nowNs - retryNs >= 0;
        boolean mayStart = isFree && bucketIsUsable;
        if (replica.leaderIfAny() == null) {
            if (tier.isUnknown() && epoch < tier.topic().epochFloor())
                commits.raiseEpoch(tier.topic().epochFloor());
            else if (mayStart && tier.isUnknown()) adoptNewestManifest(tier);
            else if (isFree) realign(tier);
            return;
        }
        if (nowNs - retentionDueNs >= 0) applyRetention(tier, nowNs);
        // Asked first, so that it cannot begin at a later local start than the one that is checked.
        Optional<TieredLog.Range> upload = mayStart ? log.tiered().nextUpload(tier.endOffset()) : Optional.empty();
        if (startsPastTieredEnd(tier)) {
            commits.advanceStart(log.startOffset());
            return;
        }
        if (!mayStart) return;
        if (!garbage.isEmpty() && nowNs - garbage.getFirst().dueNs() >= 0) deleteGarbage(tier, nowNs);
        else if (upload.isPresent() || mustTrim || isManifestOutdated(tier)) writeManifest(tier, upload, described);
        else if (!describer.isWritten(described)) describe(described);
        else if (nowNs - sweepDueNs >= 0) sweep(tier);
    }

    /**
     * Replicas may start at different offsets when remote storage is turned on, so an earlier leader may have uploaded some of
     * what this one had deleted. An inherited manifest may instead be from an old copy of the bucket, and is kept.
     */
    private boolean startsPastTieredEnd(ReplicaTier tier) {
        return tier.hasRecords() && !tier.isInherited() && log.startOffset() > tier.endOffset();
    }

    private void applyRetention(ReplicaTier tier, long nowNs) {
        retentionDueNs = nowNs + context.remote().retentionPeriod().toNanos();
        TierRetention retention = TierRetention.of(log, tier);
        mustTrim = retention.removesFirstOf(tier);
        retention.startPastBucket(log, tier).ifPresent(offset -> {
            if (offset > replica.logStartOffset()) commits.advanceStart(offset);
        });
    }

    /** An inherited manifest is written again, so that none which its former leader sent can land later and outrank it. */
    private boolean isManifestOutdated(ReplicaTier tier) {
        if (lacksLogStart(tier)) return true;
        return tier.isInherited()
                && Stamp.in(tier.stored().manifest())
                        .filter(stamp -> stamp.leaderEpoch() < tier.topic().epochFloor())
                        .isPresent();
    }

    private static boolean lacksLogStart(ReplicaTier tier) {
        return tier.stored().startOffset() < tier.startOffset();
    }

    private void writeManifest(ReplicaTier tier, Optional<TieredLog.Range> due, Description described) {
        // A restore would bring deleted records back, so a new log start does not wait for an upload. The two take
        // turns.
        boolean putsOffUpload = due.isPresent() && lacksLogStart(tier) && !isUploadsTurn;
        Optional<TieredLog.Range> upload = putsOffUpload ? Optional.empty() : due;
        UUID token = TierContext.tokenIn(context.image());
        RemoteFolder folder = context.folder(tier);
        String committed = tier.stored().manifest();
        sequence =
                1 + Math.max(sequence, Stamp.in(committed).map(Stamp::sequence).orElse(0L));
        var stamp = new Stamp(epoch, sequence, context.random().nextLong());
        long startOffset = replica.logStartOffset();
        TierRetention retention = TierRetention.of(log, tier);
        mustTrim = false;
        isUploadsTurn = false;
        run(
                context.inBackground(() -> {
                    requireEpoch();
                    describer.ensure(described, token);
                    var edit = new ManifestEdit(
                            folder, committed, stamp, context.remote().layout());
                    edit.trim(startOffset, retention.expiredBeforeMs(), retention.excessBytes());
                    if (upload.isPresent()) edit.append(log, upload.get());
                    requireEpoch();
                    ManifestEdit.Result written = edit.write();
                    context.owners().require(token);
                    return written;
                }),
                written -> {
                    isUploadsTurn = putsOffUpload;
                    context.reader().remember(folder, written);
                    run(commits.commit(committed, written.summary(), token), isCommitted -> {
                        if (isCommitted) discard(written.garbage());
                    });
                });
    }

    private void describe(Description described) {
        UUID token = TierContext.tokenIn(context.image());
        run(
                context.inBackground(() -> {
                    describer.ensure(described, token);
                    return described;
                }),
                written -> {});
    }

    /** Its position is the one at which this leader first saw the topic as it is now. */
    private Description currentDescription(ReplicaTier tier) {
        if (description != null && !mayHaveChanged) return description;
        mayHaveChanged = false;
        MetadataImage image = context.image();
        RemoteTopic topic = RemoteTopic.of(
                image,
                image.topic(replica.key().topicId()).orElseThrow(),
                tier.topic().tierId(),
                log.config());
        if (description == null || !description.topic().equals(topic))
            description = new Description(topic, image.position());
        return description;
    }

    /** Finds what failed attempts left, and what earlier leaders had yet to delete. */
    private void sweep(ReplicaTier tier) {
        String committed = tier.stored().manifest();
        if (committed.isEmpty()) return;
        run(context.inBackground(() -> context.folder(tier).orphans(committed)), orphans -> {
            discard(orphans);
            sweepDueNs = context.loop().nowNs() + context.remote().sweepPeriod().toNanos();
        });
    }

    /** The delay lets reads that began under the last manifest finish. */
    private void discard(List<String> names) {
        long dueNs = context.loop().nowNs() + deleteDelayNs();
        names.forEach(name -> garbage.add(new Garbage(name, dueNs)));
    }

    /** What a failure leaves is found by the next sweep, so a bucket that refuses deletions does not hold up uploads. */
    private void deleteGarbage(ReplicaTier tier, long nowNs) {
        List<String> names = new ArrayList<>();
        while (names.size() < DELETIONS_PER_JOB
                && !garbage.isEmpty()
                && nowNs - garbage.getFirst().dueNs() >= 0)
            names.add(garbage.remove().name());
        run(
                context.inBackground(() -> {
                    for (String name : names) {
                        requireEpoch();
                        context.folder(tier).delete(name);
                    }
                    return names;
                }),
                deleted -> {});
    }

    private void adoptNewestManifest(ReplicaTier tier) {
        UUID token = TierContext.tokenIn(context.image());
        run(
                context.download(() -> {
                    context.owners().require(token);
                    return context.folder(tier).newestManifest();
                }),
                newest -> run(commits.commit("", newest, token), isCommitted -> {}));
    }

    private void realign(ReplicaTier tier) {
        if (tier.isUnknown() || tier.fits(log)) return;
        if (tier.hasRecords()) run(owner.endState(tier), end -> realign(tier, end));
        else realign(tier, null);
    }

    private void realign(ReplicaTier tier, RemoteFolder.@Nullable EndState end) {
        run(
                BucketJobs.run(
                        context.disk(),
                        () -> replica.rewriteBeforeLeading(epoch, () -> LogRealignment.run(log, tier, end, epoch))),
                done -> {});
    }

    private <T> void run(CompletableFuture<T> job, Consumer<T> next) {
        busy = true;
        context.loop().await(job, (result, failure) -> {
            if (ended) return;
            busy = false;
            if (failure != null) {
                onFailure(failure);
                return;
            }
            backoffNs = 0;
            owner.onWritten();
            next.accept(result);
            owner.review();
        });
    }

    private void onFailure(Throwable failure) {
        // Retention or DeleteRecords took the segment while it was being read.
        if (!(Futures.unwrap(failure) instanceof OffsetOutOfRange)) owner.onWriteFailed(failure);
        long nowNs = context.loop().nowNs();
        backoffNs = Math.min(
                Math.max(FIRST_RETRY_NS, 2 * backoffNs),
                context.remote().checkPeriod().toNanos());
        retryNs = nowNs + backoffNs / 2 + context.random().nextLong(backoffNs / 2);
        // The attempt may have left objects behind, or yet do so.
        long soonNs = nowNs + FIRST_SWEEP_SPREAD * deleteDelayNs();
        if (soonNs - sweepDueNs < 0) sweepDueNs = soonNs;
    }

    private void requireEpoch() throws IOException {
        if (ended) throw new IOException("The leader epoch has ended.");
    }

    private long deleteDelayNs() {
        long delayMs =
                Math.min(log.config().fileDeleteDelayMs(), Duration.ofDays(365).toMillis());
        return Duration.ofMillis(Math.max(SHORTEST_DELAY_MS, delayMs)).toNanos();
    }
}
