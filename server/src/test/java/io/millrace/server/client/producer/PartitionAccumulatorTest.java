package io.millrace.server.client.producer;

import static java.time.Duration.ofSeconds;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.loop.SimulatedTime;
import io.millrace.server.client.ClusterError;
import io.millrace.server.http.reply.HttpError;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

/** Callers that share a batch keep their own deadlines. A record's timestamp stands for its caller. */
class PartitionAccumulatorTest implements PartitionAccumulator.Sender {
    private final SimulatedTime time = new SimulatedTime();
    private final PartitionAccumulator accumulator = new PartitionAccumulator(time, 0, this);
    private Supplier<CompletableFuture<Long>> leader = CompletableFuture::new;
    private List<Long> lastSent = List.of();
    private int epoch;

    @Override
    public CompletableFuture<Long> send(List<NewRecord> records, short acks) {
        lastSent = records.stream().map(NewRecord::timestampMs).toList();
        return leader.get();
    }

    @Override
    public void startNewEpoch() {
        epoch++;
    }

    @Test
    void aRefusedBatchGoesOnWithoutTheCallerWhoseTimeIsUp() {
        refuseWith(Errors.NOT_ENOUGH_REPLICAS);
        var early = produce(1);
        time.advance(ofSeconds(10));
        var late = produce(2);
        time.advance(ofSeconds(4));
        assertThat(lastSent).containsExactly(1L, 2L);
        assertThat(outcomes(early, late)).isEqualTo("waiting waiting");

        time.advance(ofSeconds(2));
        assertThat(outcomes(early, late)).isEqualTo("503 waiting");
        acceptAt(7);
        assertThat(lastSent).containsExactly(2L);
        assertThat(outcomes(early, late)).isEqualTo("503 @7");
    }

    @Test
    void aBatchThatMayBeStoredGoesOnUnchangedForTheCallerWhoHasTime() {
        refuseWith(Errors.LEADER_NOT_AVAILABLE);
        var early = produce(1);
        time.advance(ofSeconds(10));
        var late = produce(2);
        refuseWith(Errors.NETWORK_EXCEPTION);
        time.advance(ofSeconds(6));
        assertThat(outcomes(early, late)).isEqualTo("504 waiting");

        acceptAt(7);
        assertThat(lastSent).containsExactly(1L, 2L);
        assertThat(epoch).isZero();
        assertThat(outcomes(early, late)).isEqualTo("504 @8");
    }

    @Test
    void aLeaderThatNeverAnswersCostsEachCallerItsOwnTimeAndOnlyTheSentAreInDoubt() {
        var sent = produce(1);
        time.advance(ofSeconds(5));
        var queued = produce(2);
        time.advance(ofSeconds(11));
        assertThat(outcomes(sent, queued)).isEqualTo("504 waiting");
        time.advance(ofSeconds(5));
        assertThat(outcomes(sent, queued)).isEqualTo("504 503");
    }

    @Test
    void aBatchThatAllHaveGivenUpIsFencedBeforeTheNext() {
        refuseWith(Errors.REQUEST_TIMED_OUT);
        var early = produce(1);
        time.advance(ofSeconds(10));
        var late = produce(2);
        refuseWith(Errors.LEADER_NOT_AVAILABLE);
        time.advance(ofSeconds(6));
        assertThat(epoch).isOne();
        assertThat(lastSent).containsExactly(2L);
        time.advance(ofSeconds(10));
        assertThat(outcomes(early, late)).isEqualTo("504 503");
    }

    private CompletableFuture<RecordMetadata> produce(long caller) {
        var pending = new PartitionAccumulator.Pending(
                new NewRecord(null, caller, null, null, List.of()), new CompletableFuture<>());
        accumulator.add(List.of(pending), (short) -1);
        return pending.outcome();
    }

    private void refuseWith(Errors error) {
        leader = () -> failedFuture(new ClusterError(error, null));
    }

    private void acceptAt(long offset) {
        leader = () -> completedFuture(offset);
        time.advance(ofSeconds(1));
    }

    private static String outcomes(CompletableFuture<RecordMetadata> first, CompletableFuture<RecordMetadata> second) {
        return outcome(first) + " " + outcome(second);
    }

    private static String outcome(CompletableFuture<RecordMetadata> outcome) {
        return outcome.handle((stored, failure) -> failure == null
                        ? "@" + stored.offset()
                        : "" + HttpError.errorOf(failure).orElseThrow().status())
                .getNow("waiting");
    }
}
