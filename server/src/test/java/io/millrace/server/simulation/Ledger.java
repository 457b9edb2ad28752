package io.millrace.server.simulation;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.image.MetadataImageBuilder;
import io.millrace.coordinator.metadata.record.Keys;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.store.memory.KeySpace;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The truth that a run is judged by: what the store holds, and the {@link History} of every partition there has been. */
final class Ledger {
    final TransactionBook transactions;
    final BucketAudit bucket;

    private final Cluster cluster;
    private final Map<TopicIdPartition, History> histories = new LinkedHashMap<>();
    private MetadataImage stored = MetadataImage.EMPTY;
    private long nextRecordId = 1;
    private long auditedCommits;
    private Runnable onStoreChange = () -> {};

    Ledger(Cluster cluster) {
        this.cluster = cluster;
        this.transactions = new TransactionBook(cluster);
        this.bucket = new BucketAudit(cluster);
    }

    void onStoreChange(Runnable listener) {
        onStoreChange = listener;
    }

    MetadataImage stored() {
        return stored;
    }

    History of(TopicIdPartition key) {
        return histories.get(key);
    }

    /** Of the partitions that exist now. */
    List<History> present() {
        return histories.values().stream()
                .filter(history -> history.stored().isPresent())
                .toList();
    }

    List<History> heldBy(int nodeId) {
        return present().stream()
                .filter(history -> history.stored().orElseThrow().replicas().contains(nodeId))
                .toList();
    }

    Records.Batch newBatch(History of, int count) {
        nextRecordId += count;
        return new Records.Batch(nextRecordId - count, count, cluster.logClockMs(), of.isCompacted);
    }

    /** Topics with a lower minimum may be taken past their budget. They then owe only one leader an epoch, and progress. */
    boolean affords(int nodeId, LossBudget.Loss loss) {
        return heldBy(nodeId).stream()
                .filter(history -> history.stored().orElseThrow().minIsr() > 1)
                .allMatch(history -> history.budget.affords(nodeId, loss));
    }

    void onLoss(int nodeId, LossBudget.Loss loss) {
        heldBy(nodeId).forEach(history -> history.budget.spend(nodeId, loss));
    }

    /** A process is audited after each of its own tasks. The others need it only if more is now asked of them. */
    void afterStep() {
        KeySpace keys = cluster.store.keys();
        long commits = cluster.tally.get(Tally.Count.COMMITTED_RECORDS);
        if (keys.revision() == stored.revision()) bucket.afterStep();
        if (keys.revision() == stored.revision() && commits == auditedCommits) return;
        if (keys.revision() != stored.revision()) follow(keys);
        auditedCommits = commits;
        cluster.processes().forEach(process -> process.audit.check());
    }

    boolean isAdmitted(BrokerProcess process) {
        return stored.brokers().isAdmitted(process.node.incarnation());
    }

    private void follow(KeySpace keys) {
        MetadataImage previous = stored;
        stored = MetadataImageBuilder.apply(MetadataImage.EMPTY, keys.revision(), List.copyOf(keys.entries()))
                .after();
        for (Topic topic : stored.topics()) {
            topic.partitionKeys().forEach(key -> histories.computeIfAbsent(key, unused -> newHistory(topic, key)));
            if (previous.topic(topic.id()).isPresent() && !previous.takesBlocks(topic) && stored.takesBlocks(topic))
                cluster.tally.add(Tally.Count.TOPICS_MIGRATED);
        }
        for (History history : histories.values()) {
            Optional<PartitionState> state = stored.partition(history.key);
            if (!state.equals(history.stored())) {
                cluster.note("  %s: %s", history, state.map(Ledger::describe).orElse("deleted"));
            }
            state.ifPresent(after -> history.stored().ifPresent(before -> count(before, after)));
            if (state.isPresent() && history.stored().isPresent()) checkPartitionEpoch(previous, history);
            history.onStored(state);
            if (cluster.bucket.isGiven) bucket.onStoreChange(previous, stored, history);
            state.ifPresent(present -> history.budget.update(
                    present,
                    nodeId -> cluster.machine(nodeId)
                            .process()
                            .filter(this::isAdmitted)
                            .isPresent()));
        }
        onStoreChange.run();
    }

    /** Two writes from the same state would give two states the same epoch. */
    private void checkPartitionEpoch(MetadataImage previous, History history) {
        TopicIdPartition key = history.key;
        if (stored.partition(key).equals(previous.partition(key))) return;
        if (stored.partitions.nextEpoch(key) == previous.partitions.nextEpoch(key)
                && previous.takesBlocks(previous.topic(key.topicId()).orElseThrow()))
            throw new Violation("%s has two states under one partition epoch", history);
        if (stored.unchanged(Keys.partition(key)).equals(previous.unchanged(Keys.partition(key))))
            cluster.tally.add(Tally.Count.CHANGES_IN_BLOCKS);
    }

    private void count(PartitionState before, PartitionState after) {
        if (after.hasLeader() && after.leader() != before.leader()) cluster.tally.add(Tally.Count.LEADER_CHANGES);
        for (int nodeId : before.replicas()) {
            if (!after.replicas().contains(nodeId)) cluster.tally.add(Tally.Count.REPLICAS_MOVED_AWAY);
        }
    }

    private History newHistory(Topic topic, TopicIdPartition key) {
        return new History(topic, key, transactions, cluster.tally);
    }

    private static String describe(PartitionState state) {
        String usual = "epoch " + state.leaderEpoch() + " leader " + state.leader() + " of " + state.replicas()
                + " isr " + state.isr() + " min " + state.minIsr();
        return state.hasSufficientIsr()
                ? usual
                : usual + " eligible " + state.eligible() + " last " + state.lastSufficientIsr() + " "
                        + state.reports();
    }
}
