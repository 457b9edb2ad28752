package io.millrace.server.replica.tier;

import io.millrace.coordinator.loop.Loop;
import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.BucketClaim;
import io.millrace.coordinator.metadata.record.Incarnation;
import io.millrace.log.remote.RemoteFolder;
import io.millrace.log.remote.RemoteReader;
import io.millrace.server.replica.ReplicaTier;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** What the parts of a broker's remote storage share. {@code loop} is the metadata loop. */
record TierContext(
        Incarnation self,
        MetadataManager metadata,
        Loop loop,
        Executor disk,
        RemoteEnvironment remote,
        BucketOwners owners,
        BucketCatalog catalog,
        RemoteReader reader,
        Random random) {
    MetadataImage image() {
        return metadata.image();
    }

    static @Nullable UUID tokenIn(MetadataImage image) {
        return image.tiers().claim().map(BucketClaim::token).orElse(null);
    }

    RemoteFolder folder(ReplicaTier tier) {
        return catalog.folder(tier.topic().tierId(), tier.partition());
    }

    /** Starts every job but those that somebody waits for. */
    <T> CompletableFuture<T> inBackground(BucketJobs.Job<T> job) {
        return BucketJobs.run(remote.uploads(), job);
    }

    <T> CompletableFuture<T> download(BucketJobs.Job<T> job) {
        return BucketJobs.run(remote.downloads(), job);
    }
}
