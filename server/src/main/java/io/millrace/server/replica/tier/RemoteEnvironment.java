package io.millrace.server.replica.tier;

import io.millrace.log.bucket.Bucket;
import io.millrace.log.remote.ManifestEdit;
import java.time.Duration;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * The bucket, and the threads that wait for it, real or simulated.
 *
 * @param bucket null if the broker has none
 * @param downloads for short requests that somebody waits for
 * @param uploads for everything else, which may take minutes
 * @param retentionPeriod how often a leader applies retention
 * @param checkPeriod how often the broker checks that the bucket answers, and is this cluster's
 * @param sweepPeriod how often to look for objects that are no longer needed
 */
public record RemoteEnvironment(
        @Nullable Bucket bucket,
        Executor downloads,
        Executor uploads,
        long cacheBytes,
        ManifestEdit.Layout layout,
        Duration retentionPeriod,
        Duration checkPeriod,
        Duration sweepPeriod) {}
