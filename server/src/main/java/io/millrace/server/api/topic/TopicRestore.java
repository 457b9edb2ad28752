package io.millrace.server.api.topic;

import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.metadata.ProducerIdManager;
import io.millrace.coordinator.metadata.UpdateResult;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.BucketClaim;
import io.millrace.coordinator.metadata.record.TieredTopic;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.log.model.ManifestSummary;
import io.millrace.log.remote.Stamp;
import io.millrace.server.api.ApiError;
import io.millrace.server.common.Futures;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.view.TopicDefaults;
import io.millrace.server.replica.tier.BucketCatalog;
import io.millrace.server.replica.tier.BucketOwners;
import io.millrace.server.replica.tier.RemoteTopic;
import io.millrace.server.replica.tier.TierManager;
import java.io.IOException;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopicConfig;
import org.apache.kafka.common.protocol.Errors;

/**
 * Creates a topic whose records are in the bucket, with the id and settings that it had. It is one write to the metadata, after
 * which each leader takes its partition's newest manifest.
 */
public record TopicRestore(
        TierManager tiers, MetadataManager metadata, BrokerConfig config, RemoteTopic topic, Wish wish) {
    /** Four times the period at which a controller renews its claim. */
    private static final Duration SIGN_OF_LIFE = Duration.ofMinutes(2);

    /** The former cluster may have given out leader epochs that no manifest shows, and clients remember them. */
    private static final int EPOCH_LEAP = 1_000_000;

    /** Leaves threads for consumers' downloads. */
    private static final int PARTITIONS_AT_ONCE = 16;

    /**
     * What the operator has asked for.
     *
     * @param replicationFactor 0 for the one that it had
     * @param settings in place of those that it had
     * @param isForced whether to take the bucket from a cluster that seems to be running
     */
    public record Wish(int replicationFactor, Map<String, String> settings, boolean isDryRun, boolean isForced) {}

    /** Whether this restore created the topic, and each partition's manifest. */
    public record Result(boolean isRestored, List<ManifestSummary> manifests) {}

    /** A topic that is here already is left as it is, but the bucket is still claimed. */
    public CompletableFuture<Result> run() {
        MetadataImage before = metadata.image();
        boolean wasHere = before.tiers().isLive(topic.tierId());
        // Planned once beforehand, so that a refusal comes before the bucket is taken.
        if (!wasHere) plan(before, new MetadataUpdate(before));
        CompletableFuture<List<ManifestSummary>> found = wish.isDryRun() ? manifests() : restore();
        return found.thenApply(manifests -> new Result(!wasHere && !wish.isDryRun(), manifests));
    }

    private CompletableFuture<List<ManifestSummary>> restore() {
        return claimBucket()
                .thenCompose(claimed -> manifests())
                .thenCompose(manifests -> metadata.update(image -> {
                    if (image.tiers().isLive(topic.tierId())) return UpdateResult.none(manifests);
                    var update = new MetadataUpdate(image);
                    Topic planned = plan(image, update);
                    ProducerIdManager.avoidOtherClusters(image, update, new SecureRandom());
                    update.putRestoredTopic(
                            planned, new TieredTopic(topic.tierId(), topic.partitions(), epochFloor(manifests), true));
                    if (update.isOversized())
                        throw new ApiError(
                                Errors.POLICY_VIOLATION, "This needs over 1 MiB of metadata. Ask for fewer replicas.");
                    return update.yielding(manifests);
                }));
    }

    private Topic plan(MetadataImage image, MetadataUpdate update) {
        if (image.tiers().deletions().contains(topic.tierId())
                || image.deletion(topic.id()).isPresent()) {
            throw new ApiError(Errors.TOPIC_ALREADY_EXISTS, "The topic '" + topic.name() + "' is being deleted.");
        }
        if (image.topic(topic.id()).isPresent())
            throw new ApiError(Errors.TOPIC_ALREADY_EXISTS, "Topic '" + topic.name() + "' already exists.");
        Map<String, String> settings = new TreeMap<>(topic.configs());
        settings.putAll(wish.settings());
        settings.put(TieredTopic.SETTING, "true");
        var asked = new CreatableTopic()
                .setName(topic.name())
                .setNumPartitions(topic.partitions())
                .setReplicationFactor(
                        (short) (wish.replicationFactor() > 0 ? wish.replicationFactor() : topic.replicationFactor()));
        settings.forEach((name, value) ->
                asked.configs().add(new CreatableTopicConfig().setName(name).setValue(value)));
        return new TopicCreator(config, new TopicDefaults(config)).plan(asked, topic.id(), image, update);
    }

    private CompletableFuture<UUID> claimBucket() {
        return metadata.update(image -> {
                    BucketClaim claim = image.tiers().claim().orElseGet(() -> new BucketClaim(UUID.randomUUID(), true));
                    return new MetadataUpdate(image).putBucketClaim(claim).yielding(claim.token());
                })
                .thenCompose(token -> tiers.download(() -> claimBucket(token)));
    }

    private UUID claimBucket(UUID token) throws IOException {
        var owners = new BucketOwners(tiers.bucket());
        // This cluster's leaders would go on from manifests that the other has replaced, and under lower epochs.
        if (owners.wasTakenFrom(token) && metadata.image().tiers().usesBucket()) {
            throw new ApiError(
                    Errors.POLICY_VIOLATION,
                    "Another cluster has restored from the bucket since this one wrote to it, so this one's record of"
                            + " what is there is out of date. Restore on a new cluster.");
        }
        List<BucketOwners.Claim> others = owners.highest().stream()
                .filter(claim -> !claim.token().equals(token))
                .toList();
        long nowMs = System.currentTimeMillis();
        for (BucketOwners.Claim other : others) {
            BucketOwners.Owner owner = owners.ownerOf(other);
            if (wish.isForced() || nowMs - owner.seenMs() > SIGN_OF_LIFE.toMillis()) continue;
            throw new ApiError(
                    Errors.POLICY_VIOLATION,
                    "Cluster " + owner.clusterId() + " used the bucket " + Math.max(0, nowMs - owner.seenMs()) / 1000
                            + " s ago, and a restore takes it from that cluster for good. Stop it and wait two minutes, or give --force."
                            + " To rehearse, restore from a copy of the bucket, with --force.");
        }
        int sequence = others.isEmpty() ? 0 : others.get(0).sequence() + 1;
        if (!others.isEmpty() || owners.highest().isEmpty()) {
            owners.write(
                    new BucketOwners.Claim(sequence, token),
                    new BucketOwners.Owner(metadata.image().clusterId().orElseThrow(), nowMs));
        }
        tiers.checkAgain();
        return token;
    }

    private CompletableFuture<List<ManifestSummary>> manifests() {
        var catalog = new BucketCatalog(tiers.bucket());
        List<ManifestSummary> manifests = new ArrayList<>();
        return Futures.inChunks(
                        IntStream.range(0, topic.partitions()).boxed().toList(),
                        PARTITIONS_AT_ONCE,
                        some -> Futures.forEach(
                                        some,
                                        partition -> tiers.download(
                                                catalog.folder(topic.tierId(), partition)::newestManifest))
                                .thenAccept(manifests::addAll))
                .thenApply(done -> manifests);
    }

    private static int epochFloor(List<ManifestSummary> manifests) {
        int highest = manifests.stream()
                .flatMap(manifest -> Stamp.in(manifest.manifest()).stream())
                .mapToInt(Stamp::leaderEpoch)
                .max()
                .orElse(0);
        return Math.addExact(highest, EPOCH_LEAP);
    }
}
