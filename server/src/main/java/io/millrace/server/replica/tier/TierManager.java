package io.millrace.server.replica.tier;

import io.millrace.coordinator.loop.Loop;
import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.record.Incarnation;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.log.model.OversizePolicy;
import io.millrace.log.model.TimestampOffset;
import io.millrace.log.remote.NotCached;
import io.millrace.log.remote.RemoteFolder;
import io.millrace.log.remote.RemoteReader;
import io.millrace.log.remote.RemoteSlice;
import io.millrace.server.replica.Leader;
import io.millrace.server.replica.PartitionRefusal;
import io.millrace.server.replica.RemoteLogs;
import io.millrace.server.replica.Replica;
import io.millrace.server.replica.ReplicaTier;
import io.millrace.server.replica.Replicas;
import io.millrace.server.replica.manager.RoundWriter;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.Iterator;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.apache.kafka.common.protocol.Errors;

/** A broker's remote storage. Owned by the metadata loop, apart from the methods of {@link RemoteLogs} and those that report. */
public final class TierManager implements RemoteLogs {
    private static final Duration REVIEW_PERIOD = Duration.ofMillis(250);

    private final TierContext context;
    private final Replicas replicas;
    private final MeteredBucket bucket;
    private final BucketCheck check;
    private final TopicPurger purger;
    private final TopicDescriber describer;
    private final RoundWriter<PointerCommits> pointers;
    private final Map<TopicIdPartition, TieredReplica> tiered = new ConcurrentHashMap<>();
    private volatile boolean inUse;
    private boolean stopped;

    public TierManager(
            Incarnation self,
            MetadataManager metadata,
            Replicas replicas,
            RemoteEnvironment remote,
            Loop loop,
            Executor disk,
            Random random) {
        this.replicas = replicas;
        bucket = new MeteredBucket(remote.bucket());
        context = new TierContext(
                self,
                metadata,
                loop,
                disk,
                remote,
                new BucketOwners(bucket),
                new BucketCatalog(bucket),
                new RemoteReader(remote.cacheBytes(), remote.downloads(), loop::nowNs),
                random);
        check = new BucketCheck(context);
        purger = new TopicPurger(context);
        describer = new TopicDescriber(context);
        pointers = new RoundWriter<>(metadata, loop, PointerCommits::plan);
    }

    /** From any thread. A broker without a bucket does nothing until it is given a tiered replica. */
    public void start() {
        if (context.remote().bucket() != null) context.loop().execute(this::beginReviews);
    }

    public void stop() {
        stopped = true;
        tiered.values().forEach(TieredReplica::end);
    }

    /** Whether the broker has a bucket, or a replica that needs one. */
    public boolean isInUse() {
        return inUse;
    }

    /** Whether the bucket answers, and is this cluster's. Empty until that is known. */
    public Optional<Boolean> isUsable() {
        return check.isUsable();
    }

    /** Why the bucket could not be used when it was last checked. */
    public Optional<String> problem() {
        return check.problem();
    }

    public MeteredBucket bucket() {
        return bucket;
    }

    public long cachedBytes() {
        return context.reader().cachedBytes();
    }

    /** For requests that somebody waits for. */
    public <T> CompletableFuture<T> download(BucketJobs.Job<T> job) {
        return context.download(job);
    }

    /** From any thread, once the cluster has taken the bucket over. */
    public void checkAgain() {
        context.loop().execute(check::checkNow);
    }

    @Override
    public void onStateApplied(Replica replica) {
        ReplicaTier tier = replica.tier();
        if (tier == null || stopped) return;
        beginReviews();
        TieredReplica known = tiered.get(replica.key());
        if (known == null || !known.isCurrent(replicas)) {
            if (known != null) known.end();
            known = new TieredReplica(context, replica, tier.topic().tierId(), check, describer, pointers);
            tiered.put(replica.key(), known);
        }
        known.onStateApplied();
        // Later, since the image that has this state is not published yet.
        context.loop().execute(known::review);
    }

    @Override
    public Optional<RemoteSlice> read(
            Replica replica, ReplicaTier tier, long offset, int maxBytes, OversizePolicy oversize)
            throws NotCached, IOException {
        return reporting(
                replica,
                () -> context.reader()
                        .read(context.folder(tier), tier.stored().manifest(), offset, maxBytes, oversize));
    }

    @Override
    public Optional<TimestampOffset> offsetAtTime(Replica replica, ReplicaTier tier, long timeMs, long toOffset)
            throws NotCached, IOException {
        return reporting(
                replica,
                () -> context.reader()
                        .offsetAtTime(
                                context.folder(tier), tier.stored().manifest(), timeMs, tier.startOffset(), toOffset));
    }

    @Override
    public CompletableFuture<RemoteFolder.EndState> endState(Replica replica, ReplicaTier tier) {
        return find(replica)
                .map(known -> known.endState(tier))
                .orElseGet(() -> CompletableFuture.failedFuture(new PartitionRefusal(Errors.NOT_LEADER_OR_FOLLOWER)));
    }

    @Override
    public CompletableFuture<Errors> advanceStart(Leader leader, long offset) {
        var done = new CompletableFuture<Errors>();
        context.loop()
                .execute(() -> find(leader.replica())
                        .ifPresentOrElse(
                                known -> known.advanceStart(leader.epoch(), offset, done),
                                () -> done.complete(Errors.NOT_LEADER_OR_FOLLOWER)));
        return done;
    }

    @Override
    public Optional<String> lastError(Replica replica) {
        return find(replica).flatMap(TieredReplica::lastError);
    }

    private interface Read<T> {
        T run() throws NotCached, IOException;
    }

    private <T> T reporting(Replica replica, Read<T> read) throws NotCached, IOException {
        try {
            T result = read.run();
            find(replica).ifPresent(TieredReplica::onRead);
            return result;
        } catch (IOException failure) {
            find(replica).ifPresent(known -> known.onReadFailed(failure));
            throw failure;
        }
    }

    private Optional<TieredReplica> find(Replica replica) {
        return Optional.ofNullable(tiered.get(replica.key()));
    }

    private void beginReviews() {
        if (!inUse) context.loop().repeat(REVIEW_PERIOD, this::review);
        inUse = true;
    }

    private void review() {
        context.reader().tick();
        if (stopped || !context.image().brokers().isAdmitted(context.self())) return;
        check.review();
        if (check.isUsable().orElse(false)) purger.review();
        Set<String> tierIds = new HashSet<>();
        for (Iterator<TieredReplica> all = tiered.values().iterator(); all.hasNext(); ) {
            TieredReplica replica = all.next();
            if (replica.isCurrent(replicas)) {
                tierIds.add(replica.tierId());
                replica.review();
            } else {
                replica.end();
                all.remove();
            }
        }
        describer.keepOnly(tierIds);
    }
}
