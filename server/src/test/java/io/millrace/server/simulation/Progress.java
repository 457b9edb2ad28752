package io.millrace.server.simulation;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.log.batch.BatchBuilder;
import io.millrace.server.replica.Acks;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.protocol.Errors;

/** What a cluster owes once faults have stopped. */
final class Progress {
    private static final Duration PATIENCE = ofSeconds(40);

    private final Cluster cluster;
    private final Requests requests;

    Progress(Cluster cluster) {
        this.cluster = cluster;
        this.requests = new Requests(cluster);
    }

    /** Runs the cluster until there is nothing to complain of. */
    static void await(Cluster cluster, Supplier<Optional<String>> complaint) {
        if (cluster.runUntil(() -> complaint.get().isEmpty(), PATIENCE)) return;
        throw new Violation("No progress: %s", complaint.get().orElseThrow());
    }

    void awaitRecovery() {
        cluster.note("faults are over");
        cluster.machines.forEach(Machine::start);
        await(cluster, this::complaint);
    }

    void awaitTidyBucket() {
        if (cluster.bucket.isGiven) await(cluster, () -> complaint().or(cluster.ledger.bucket::complaint));
    }

    void checkWritesAndReads() {
        for (History history : cluster.ledger.present()) {
            if (history.isInternal() || history.topicName.equals(Workload.GROUPS.topicName())) continue;
            checkWritesAndReads(history);
            cluster.tally.add(Tally.Count.PARTITIONS);
            if (!history.isPromised()) cluster.tally.add(Tally.Count.PARTITIONS_PAST_THEIR_BUDGET);
        }
    }

    private Optional<String> complaint() {
        MetadataImage stored = cluster.ledger.stored();
        if (stored.brokers().live().size() < cluster.profile.brokers()) return Optional.of("not every broker is live");
        if (!cluster.processes().stream().allMatch(cluster.ledger::isAdmitted))
            return Optional.of("a broker is not admitted");
        if (!stored.topics().stream().allMatch(stored::takesBlocks)) return Optional.of("a topic is not migrated");
        if (!stored.deletions().isEmpty()) return Optional.of("a deleted topic is not forgotten");
        if (!stored.reassignments().isEmpty()) return Optional.of("a move does not end");
        if (!stored.replicaRemovals().isEmpty()) return Optional.of("a copy that was left behind is not forgotten");
        for (BrokerProcess process : cluster.processes()) {
            if (!process.logs.moves().isEmpty()) return Optional.of("a move between disks does not end");
            if (process.logs.logs().size()
                    != cluster.ledger.heldBy(process.nodeId).size())
                return Optional.of("broker " + process.nodeId + " keeps " + process.logs.logs());
        }
        long undrained = cluster.machines.stream()
                .filter(machine -> !stored.brokers().isDraining(machine.nodeId))
                .count();
        for (History history : cluster.ledger.present()) {
            PartitionState state = history.stored().orElseThrow();
            if (state.replicas().size() <= undrained
                    && state.replicas().stream().anyMatch(stored.brokers()::isDraining))
                return Optional.of(history + " stays on a drained broker");
            int minIsr = TopicRules.minIsrOf(
                    stored.topic(history.key.topicId()).orElseThrow(),
                    state.replicas().size());
            if (!state.hasLeader()) return Optional.of(history + " has no leader");
            if (!state.isr().equals(state.replicas())) return Optional.of(history + " lacks a full ISR");
            if (state.minIsr() != minIsr) return Optional.of(history + " does not record its minimum of " + minIsr);
        }
        return Optional.empty();
    }

    /** The consumer's records are held against the history, which has every acknowledged one at a single offset. */
    private void checkWritesAndReads(History history) {
        Optional<Long> lastOffset = persist(
                history,
                "accepts no write",
                (state, onAnswer) -> requests.produce(
                        state.leader(),
                        history.key,
                        cluster.ledger.newBatch(history, 1).encode(new BatchBuilder()),
                        Acks.ALL,
                        onAnswer));
        if (lastOffset.isEmpty() || !history.isPromised()) return;
        var isolation = cluster.ledger.transactions.arePromised()
                ? IsolationLevel.READ_COMMITTED
                : IsolationLevel.READ_UNCOMMITTED;
        for (long offset = history.deletableBelow(); offset <= lastOffset.get(); ) {
            long from = offset;
            offset = persist(
                            history,
                            "cannot be read at " + from,
                            (state, onAnswer) -> requests.fetch(
                                    state.leader(),
                                    history.key,
                                    state.leaderEpoch(),
                                    from,
                                    isolation,
                                    answer -> onAnswer.accept(
                                            resumingAt(Math.max(answer.offset(), history.deletableBelow()), from))))
                    .orElse(Long.MAX_VALUE);
        }
    }

    private static Requests.Answer resumingAt(long next, long from) {
        return next > from ? new Requests.Answer(Errors.NONE, next) : Requests.Answer.of(Errors.OFFSET_NOT_AVAILABLE);
    }

    /** Asks until it gets an offset. Empty if the topic is deleted meanwhile, by a write that lands late. */
    private Optional<Long> persist(
            History history, String otherwise, BiConsumer<PartitionState, Consumer<Requests.Answer>> request) {
        long deadlineNs = cluster.time.nowNs() + PATIENCE.toNanos();
        for (; history.stored().isPresent(); cluster.run(ofMillis(100))) {
            if (cluster.time.nowNs() > deadlineNs) throw new Violation("No progress: %s %s", history, otherwise);
            PartitionState state = history.stored().orElseThrow();
            if (!state.hasLeader()) continue;
            var answer = new CompletableFuture<Requests.Answer>();
            request.accept(state, answer::complete);
            cluster.runUntil(answer::isDone, PATIENCE);
            if (answer.join().succeeded()) return Optional.of(answer.join().offset());
        }
        return Optional.empty();
    }
}
