package io.millrace.server.simulation;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import io.millrace.coordinator.metadata.Image;
import io.millrace.coordinator.metadata.PartitionState;
import io.millrace.log.batch.RecordBatch;
import io.millrace.server.replica.Acks;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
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

    void check() {
        cluster.note("faults are over");
        cluster.machines.forEach(Machine::start);
        if (!cluster.runUntil(() -> complaint().isEmpty(), PATIENCE)) {
            throw new Violation("No progress: %s", complaint().orElseThrow());
        }
        cluster.ledger.present().forEach(this::checkWritesAndReads);
    }

    private Optional<String> complaint() {
        Image stored = cluster.ledger.stored();
        if (stored.brokers().live().size() < cluster.profile.brokers()) return Optional.of("not every broker is live");
        if (!cluster.processes().stream().allMatch(cluster.ledger::isAdmitted))
            return Optional.of("a broker is not admitted");
        if (!stored.deletions().isEmpty()) return Optional.of("a deleted topic is not forgotten");
        for (History history : cluster.ledger.present()) {
            PartitionState state = history.stored().orElseThrow();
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
                        cluster.ledger.newBatch(1, RecordBatch.NO_PRODUCER, -1),
                        Acks.ALL,
                        onAnswer));
        if (lastOffset.isEmpty() || !history.isPromised()) return;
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
                                    answer -> onAnswer.accept(
                                            answer.offset() > from
                                                    ? answer
                                                    : Requests.Answer.of(Errors.OFFSET_NOT_AVAILABLE))))
                    .orElse(Long.MAX_VALUE);
        }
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
