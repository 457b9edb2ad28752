package io.millrace.server.simulation;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.log.model.ManifestSummary;
import io.millrace.log.remote.RemoteCheck;
import io.millrace.log.remote.RemoteFolder;
import io.millrace.log.remote.Stamp;
import io.millrace.server.replica.Replica;
import io.millrace.server.replica.ReplicaTier;
import io.millrace.server.replica.tier.BucketCatalog;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeSet;

/** Holds the bucket against the store's pointers, whenever a pointer moves or an object goes. */
final class BucketAudit {
    private final Cluster cluster;
    private final BucketCatalog catalog;
    private final Map<History, ReplicaTier> tiers = new LinkedHashMap<>();
    private long auditedDeletions;

    BucketAudit(Cluster cluster) {
        this.cluster = cluster;
        this.catalog = new BucketCatalog(cluster.bucket.sound);
    }

    void onStoreChange(MetadataImage before, MetadataImage stored, History history) {
        ReplicaTier was = tiers.get(history);
        ReplicaTier tier = ReplicaTier.of(stored, history.key);
        if (Objects.equals(was, tier)) return;
        if (was != null && (tier == null || !tier.topic().equals(was.topic())))
            history.allowDeletingBelow(was.endOffset());
        if (tier == null) {
            tiers.remove(history);
            return;
        }
        tiers.put(history, tier);
        if (tier.pointer() == null) return;
        cluster.note("  %s: the bucket has %d to %d", history, tier.startOffset(), tier.endOffset());
        String manifest = tier.stored().manifest();
        if (!manifest.isEmpty() && (was == null || !was.stored().manifest().equals(manifest))) {
            cluster.tally.add(Tally.Count.MANIFESTS_COMMITTED);
            int epoch = before.partition(history.key).orElseThrow().leaderEpoch();
            if (Stamp.in(manifest).orElseThrow().leaderEpoch() < epoch)
                throw new Violation("%s: a deposed leader commits %s", history, manifest);
        }
        history.onTiered(tier, stored.topic(history.key.topicId()).orElseThrow(), cluster.logClockMs());
        checkWhole(history, tier);
    }

    void afterStep() {
        if (auditedDeletions == cluster.bucket.deletions) return;
        auditedDeletions = cluster.bucket.deletions;
        tiers.forEach(this::checkWhole);
    }

    /** What keeps the bucket from being as it should once faults have stopped. */
    Optional<String> complaint() {
        if (cluster.bucket.hasLateWrites()) return Optional.of("a write is yet to land");
        if (!cluster.ledger.stored().tiers().deletions().isEmpty())
            return Optional.of("a deleted topic stays in the bucket");
        for (String key : cluster.bucket.objects.keySet()) {
            if (key.startsWith("v1/data/") && !cluster.ledger.stored().tiers().isLive(key.split("/", -1)[2]))
                return Optional.of(key + " outlives its topic");
        }
        try {
            for (var entry : catalog.topics()) {
                if (!cluster.ledger.stored().tiers().isLive(entry.tierId()))
                    return Optional.of("a restore would bring back " + entry.key());
            }
            for (var entry : tiers.entrySet()) {
                ReplicaTier tier = entry.getValue();
                Replica leader = cluster.machine(
                                entry.getKey().stored().orElseThrow().leader())
                        .process()
                        .map(process -> process.node.replicas().find(entry.getKey().key))
                        .orElse(null);
                if (leader == null
                        || leader.log().tiered().nextUpload(tier.endOffset()).isPresent())
                    return Optional.of(entry.getKey() + " is not uploaded");
                if (tier.stored().startOffset() < tier.startOffset())
                    return Optional.of(entry.getKey() + " has an outdated manifest");
                if (tier.stored().manifest().isEmpty()) continue;
                if (catalog.find(tier.topic().tierId()).isEmpty())
                    return Optional.of(entry.getKey() + " cannot be restored");
                List<String> orphans = folderOf(tier).orphans(tier.stored().manifest());
                if (!orphans.isEmpty()) return Optional.of(entry.getKey() + " keeps " + orphans);
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        return Optional.empty();
    }

    /** Both the committed manifest and the one that a restore would take, which must not end earlier. */
    private void checkWhole(History history, ReplicaTier tier) {
        try {
            ManifestSummary newest = folderOf(tier).newestManifest();
            if (newest.endOffset() < tier.stored().endOffset())
                throw new Violation("%s: a restore would end at %d", history, newest.endOffset());
            for (String manifest : new TreeSet<>(List.of(tier.stored().manifest(), newest.manifest()))) {
                List<String> problems = RemoteCheck.run(folderOf(tier), manifest, 0, () -> false)
                        .problems();
                if (!problems.isEmpty()) throw new Violation("%s: %s", history, problems);
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private RemoteFolder folderOf(ReplicaTier tier) {
        return catalog.folder(tier.topic().tierId(), tier.partition());
    }
}
