package io.millrace.server.simulation;

import io.millrace.coordinator.metadata.record.Feature;
import io.millrace.coordinator.metadata.record.FeatureLevels;
import io.millrace.coordinator.metadata.record.Keys;
import io.millrace.coordinator.metadata.record.ValueReader;
import io.millrace.coordinator.metadata.record.ValueWriter;
import io.millrace.coordinator.store.CommitOutcome;
import io.millrace.coordinator.store.MetadataStore;
import io.millrace.coordinator.store.StoreChange;
import io.millrace.coordinator.store.StoreEntry;
import io.millrace.coordinator.store.StoreTransaction;
import io.millrace.coordinator.store.StoreTransaction.Put;
import io.millrace.coordinator.store.StoreTransaction.Write;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Makes a process treat the store as a release without {@link Feature#PARTITION_BLOCKS} does: it does not announce the
 * feature, puts no guard on a block, and stops when it sees the feature finalized.
 */
record EarlierRelease(MetadataStore store, Runnable stop) implements MetadataStore {
    @Override
    public void follow(Follower follower) {
        store.follow(new Follower() {
            private boolean stopped;

            @Override
            public void onSnapshot(long revision, List<StoreEntry> entries) {
                if (understands(entries)) follower.onSnapshot(revision, entries);
            }

            @Override
            public void onChanges(long revision, List<StoreChange> changes) {
                if (understands(changes)) follower.onChanges(revision, changes);
            }

            private boolean understands(List<? extends StoreChange> changes) {
                if (!stopped && changes.stream().anyMatch(EarlierRelease::finalizesBlocks)) {
                    stopped = true;
                    stop.run();
                }
                return !stopped;
            }
        });
    }

    @Override
    public CompletableFuture<CommitOutcome> commit(StoreTransaction transaction) {
        return store.commit(new StoreTransaction(
                transaction.guards().stream()
                        .filter(guard -> !guard.key().startsWith(Keys.PARTITION_BLOCKS))
                        .toList(),
                transaction.writes().stream()
                        .map(EarlierRelease::withoutFeature)
                        .toList()));
    }

    @Override
    public CompletableFuture<Long> grantLease(Duration timeToLive) {
        return store.grantLease(timeToLive);
    }

    @Override
    public CompletableFuture<Boolean> renewLease(long leaseId) {
        return store.renewLease(leaseId);
    }

    @Override
    public CompletableFuture<Void> revokeLease(long leaseId) {
        return store.revokeLease(leaseId);
    }

    @Override
    public void close() {
        store.close();
    }

    private static boolean finalizesBlocks(StoreChange change) {
        return change instanceof StoreEntry entry
                && entry.key().equals(Keys.FEATURES)
                && FeatureLevels.read(new ValueReader(entry)).includes(Feature.PARTITION_BLOCKS);
    }

    private static Write withoutFeature(Write write) {
        if (!(write instanceof Put put)) return write;
        boolean isOfBroker = put.key().startsWith(Keys.SUPPORTED_FEATURES);
        if (!isOfBroker && !put.key().equals(Keys.FEATURES)) return write;
        var in = new ValueReader(new StoreEntry(put.key(), put.value(), 0, StoreEntry.NO_LEASE));
        ValueWriter out = isOfBroker ? new ValueWriter().uuid(in.uuid()) : new ValueWriter();
        Map<String, Integer> levels = new HashMap<>(FeatureLevels.read(in).byName());
        levels.remove(Feature.PARTITION_BLOCKS.featureName());
        return new Put(put.key(), new FeatureLevels(levels).write(out).finish());
    }
}
