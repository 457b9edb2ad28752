package io.millrace.server.metrics;

import io.millrace.server.common.TierStatus;
import io.millrace.server.node.Node;
import io.millrace.server.replica.Replica;
import io.millrace.server.replica.ReplicaTier;
import io.millrace.server.replica.tier.MeteredBucket;
import io.millrace.server.replica.tier.TierManager;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/** Remote storage, on a broker that has any. A topic's figures are of the partitions that this broker leads. */
final class TierMetrics {
    private static final class Totals {
        long remoteBytes;
        long lagBytes;
        long lagMs;
        int failing;
    }

    private TierMetrics() {}

    static void report(MetricValues out, Node node) {
        TierManager tiers = node.tiers();
        if (!tiers.isInUse()) return;
        tiers.isUsable()
                .ifPresent(usable -> out.gauge(
                        "remote.storage.up", "Whether the bucket answers, and is this cluster's", usable ? 1 : 0));
        MeteredBucket bucket = tiers.bucket();
        for (MeteredBucket.Request request : MeteredBucket.Request.values()) {
            String[] label = {"request", request.name().toLowerCase(Locale.ROOT)};
            out.counter("remote.requests", "Requests to the bucket", bucket.requests(request), label);
            out.counter("remote.request.failures", "Those that failed", bucket.failures(request), label);
        }
        out.counter("remote.uploaded.bytes", "Written to the bucket", bucket.uploadedBytes());
        out.counter("remote.downloaded.bytes", "Read from the bucket", bucket.downloadedBytes());
        out.gauge("remote.cache.bytes", "Downloads that are kept in the heap", tiers.cachedBytes());
        totalsByTopic(node).forEach((topic, totals) -> {
            String[] label = {"topic", topic};
            out.gauge("remote.size.bytes", "Records in the bucket", totals.remoteBytes, label);
            out.gauge("remote.upload.lag.bytes", "Rolled segments that are due to be uploaded", totals.lagBytes, label);
            out.gauge(
                    "remote.upload.lag.seconds",
                    "Since the oldest of those was last written to",
                    totals.lagMs / 1000.0,
                    label);
            out.gauge(
                    "remote.failing.partitions",
                    "Partitions whose last use of the bucket failed",
                    totals.failing,
                    label);
        });
    }

    private static Map<String, Totals> totalsByTopic(Node node) {
        Map<String, Totals> topics = new HashMap<>();
        for (Replica replica : node.replicas().all()) {
            ReplicaTier tier = replica.tier();
            if (tier == null || replica.state().leader() != node.incarnation().nodeId()) continue;
            Totals totals = topics.computeIfAbsent(replica.log().id().topic(), absent -> new Totals());
            TierStatus status = replica.tierStatus(tier);
            totals.remoteBytes += tier.stored().sizeBytes();
            totals.lagBytes += status.lagBytes();
            totals.lagMs = Math.max(totals.lagMs, status.lagMs());
            if (status.lastError() != null) totals.failing++;
        }
        return topics;
    }
}
