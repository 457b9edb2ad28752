package io.millrace.server.simulation;

import static io.millrace.server.simulation.Scenario.A;
import static io.millrace.server.simulation.Scenario.B;
import static io.millrace.server.simulation.Scenario.C;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.log.batch.BatchBuilder;
import io.millrace.log.batch.RecordBatch;
import io.millrace.server.replica.Acks;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** What waits for which sync, on a topic with default settings. */
@ExtendWith(QuietLogs.class)
class SyncScenarioTest {
    private static final int RECORDS_TOO_LARGE_FOR_THE_JOURNAL = 30;

    @Test
    void acksAllWaitsForEveryReplicasSyncAndAcksOneForNone() {
        play(s -> {
            for (int nodeId : List.of(A, B, C)) {
                Gate[] syncs = {s.broker(nodeId).journalLoop.gate, s.broker(nodeId).diskLoop.gate};
                s.hold(syncs);
                assertThat(s.write(Acks.LEADER).error()).isEqualTo(Errors.NONE);
                CompletableFuture<Requests.Answer> all = send(s, s.history(), 1);
                s.pass(ofMillis(500));
                assertThat(all).isNotDone();

                s.release(syncs);
                s.await("the write to be committed", all::isDone);
                assertThat(all.join().error()).isEqualTo(Errors.NONE);
            }
        });
    }

    @Test
    void whatWasAcknowledgedSurvivesABlackout() {
        play(s -> {
            for (int records = 0; records < 20; records++) s.commit();
            s.cluster.machines.forEach(Machine::cutPower);
            s.cluster.machines.forEach(Machine::start);

            for (int nodeId : List.of(A, B, C)) {
                assertThat(s.broker(nodeId).logs.logs()).singleElement().returns(20L, log -> log.endOffset());
            }
        });
    }

    @Test
    void aCandidateSyncsItsLogBeforeItReportsIt() {
        play(s -> {
            s.commit();
            s.stopCleanly(C);
            s.awaitIsr(A, B);
            s.machine(B).crash();
            s.removeFolder(B);
            s.machine(B).start();
            Gate[] syncs = {s.broker(B).journalLoop.gate, s.broker(B).diskLoop.gate};
            s.hold(syncs);
            s.await(
                    "B to copy the record",
                    () -> s.replica(B).isPresent() && s.log(B).endOffset() == 1);

            s.machine(A).crash();
            s.machine(A).start();
            s.awaitIsr();
            s.pass(ofSeconds(1));
            assertThat(s.state().reports()).singleElement().returns(A, report -> report.nodeId());

            s.release(syncs);
            s.await("a leader", () -> s.state().hasLeader());
        });
    }

    @Test
    void aFollowerDoesNotWaitForAnotherPartitionsSync() {
        play(s -> {
            History other = withNeighbourAndStuckFiles(s);
            CompletableFuture<Requests.Answer> large = send(s, s.history(), RECORDS_TOO_LARGE_FOR_THE_JOURNAL);
            s.pass(ofMillis(300));

            for (int records = 0; records < 3; records++) commit(s, other);

            assertThat(large).isNotDone();
            s.release(s.broker(B).diskLoop.gate);
            s.await("the large write to be committed", large::isDone);
        });
    }

    @Test
    void aFollowerDoesNotWaitForAnotherPartitionsDeleteRecords() {
        play(s -> {
            s.commit();
            History other = withNeighbourAndStuckFiles(s);
            s.deleteAllRecords();
            s.pass(ofMillis(300));

            for (int records = 0; records < 3; records++) commit(s, other);

            assertThat(s.log(B).startOffset()).isZero();
        });
    }

    private static void play(Consumer<Scenario> script) {
        Scenario.play(ofSeconds(60), TopicRules.Flush.BEFORE_COMMIT, script);
    }

    /** A second partition on the same brokers. From here on B's journal works, and syncs of its segments never end. */
    private static History withNeighbourAndStuckFiles(Scenario s) {
        History other = s.createTopic("other", TopicRules.Flush.BEFORE_COMMIT);
        commit(s, other);
        s.hold(s.broker(B).diskLoop.gate);
        return other;
    }

    private static void commit(Scenario s, History partition) {
        CompletableFuture<Requests.Answer> answer = send(s, partition, 1);
        s.await("an answer", answer::isDone);
        assertThat(answer.join().error()).isEqualTo(Errors.NONE);
    }

    private static CompletableFuture<Requests.Answer> send(Scenario s, History partition, int records) {
        var answer = new CompletableFuture<Requests.Answer>();
        RecordBatch batch = s.cluster.ledger.newBatch(partition, records).encode(new BatchBuilder());
        new Requests(s.cluster).produce(A, partition.key, batch, Acks.ALL, answer::complete);
        return answer;
    }
}
