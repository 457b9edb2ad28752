package io.millrace.server.simulation;

import static io.millrace.server.simulation.Scenario.A;
import static io.millrace.server.simulation.Scenario.B;
import static io.millrace.server.simulation.Scenario.C;
import static io.millrace.server.simulation.Scenario.play;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.log.batch.BatchBuilder;
import io.millrace.log.batch.RecordBatch;
import io.millrace.server.replica.Acks;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Changes of {@code num.replica.fetchers}, which move a follower between fetchers within one leader epoch. */
@ExtendWith(QuietLogs.class)
class FetcherScenarioTest {
    @Test
    void aFollowerThatTruncatesToTheLeadersEndLearnsTheHighWatermark() {
        Scenario.play(s -> {
            s.pass(ofMillis(100));
            s.hold(s.link(B, A), s.link(C, B));
            s.append();
            s.pass(ofMillis(50));
            s.append();
            s.pass(ofMillis(50));
            s.stage(s.log(B).endOffset() == 1 && s.log(C).endOffset() == 2, "C to be ahead of B");
            s.elect(B);
            s.release(s.link(B, A));
            s.awaitIsr(A, B);
            s.await("the record to be committed", () -> s.log(B).highWatermark() == 1);

            s.release(s.link(C, B));
            s.await("C to learn that", () -> s.log(C).highWatermark() == 1);
        });
    }

    @Test
    void aFollowerThatRestartsInsideABatchLearnsTheHighWatermark() {
        Scenario.play(s -> {
            s.stopCleanly(C);
            s.commit();
            var requests = new Requests(s.cluster);
            RecordBatch pair = s.cluster.ledger.newBatch(s.history(), 2).encode(new BatchBuilder());
            s.<Requests.Answer>ask(answer -> requests.produce(A, s.history().key, pair, Acks.ALL, answer));
            requests.deleteRecords(A, s.history().key, 2, ignored -> {});
            s.await("A to delete half of the batch", () -> s.log(A).startOffset() == 2);

            s.machine(C).start();
            s.awaitIsr(A, B, C);
            s.await(
                    "C to learn the offsets",
                    () -> s.log(C).highWatermark() == 3 && s.log(C).startOffset() == 2);
        });
    }

    @Test
    void aReplyThatWasOnItsWayToTheOldFetcherIsAppliedOnce() {
        play(s -> {
            for (int fetchers = 2; fetchers <= 8; fetchers++) {
                s.commit();
                Gate replies = s.link(A, B);
                s.hold(replies);
                s.append();
                s.broker(B).node.resizeFetchers(fetchers);
                s.pass(ofMillis(20));
                s.release(replies);
            }
            s.commit();

            assertThat(s.log(B).endOffset()).isEqualTo(s.log(A).endOffset()).isEqualTo(15);
            assertThat(s.state().isr()).contains(B);
        });
    }

    @Test
    void aFetchThatTheOldFetcherSentDoesNotSetTheFollowerBack() {
        play(s -> {
            for (int fetchers = 2; fetchers <= 4; fetchers++) {
                s.commit();
                Object before = s.replica(B).orElseThrow().role();
                Gate fetches = s.link(B, A);
                s.hold(fetches);
                s.await("a fetch to be sent", fetches::isHolding);
                Runnable lateFetch = fetches.takeOldest();
                s.release(fetches);
                s.broker(B).node.resizeFetchers(fetchers);
                s.append();
                s.pass(ofMillis(200));

                lateFetch.run();

                assertThat(s.cluster.runUntil(() -> !s.state().isr().contains(B), ofMillis(3000), ofMillis(1)))
                        .as("whether B left the ISR")
                        .isFalse();
                assertThat((Object) s.replica(B).orElseThrow().role()).isNotSameAs(before);
            }
        });
    }

    @Test
    void theNewFetcherAcknowledgesNothingThatIsNotSynced() {
        play(ofMillis(1000), TopicRules.Flush.BEFORE_COMMIT, s -> {
            Gate[] syncs = {s.broker(B).journalLoop.gate, s.broker(B).diskLoop.gate};
            s.hold(syncs);
            s.append();
            for (int fetchers = 2; fetchers <= 8; fetchers++) {
                s.pass(ofMillis(50));
                s.broker(B).node.resizeFetchers(fetchers);
            }
            s.pass(ofMillis(100));
            assertThat(s.log(A).highWatermark()).isZero();

            s.release(syncs);
            s.await("the record to be committed", () -> s.log(A).highWatermark() == 1);
        });
    }
}
