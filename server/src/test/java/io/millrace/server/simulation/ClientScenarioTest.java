package io.millrace.server.simulation;

import static io.millrace.server.simulation.Scenario.A;
import static io.millrace.server.simulation.Scenario.B;
import static io.millrace.server.simulation.Scenario.C;
import static io.millrace.server.simulation.Scenario.CONTROLLER;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.metadata.record.Feature;
import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.log.batch.BatchBuilder;
import io.millrace.server.client.Caller;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import io.millrace.server.client.consumer.FetchResult;
import io.millrace.server.client.consumer.GroupConsumer;
import io.millrace.server.client.consumer.GroupConsumers;
import io.millrace.server.client.consumer.GroupOffsets;
import io.millrace.server.client.consumer.PartitionScan;
import io.millrace.server.client.consumer.ReadLimits;
import io.millrace.server.client.producer.InternalProducer;
import io.millrace.server.client.producer.KeyedProducer;
import io.millrace.server.client.producer.KeyedRequest;
import io.millrace.server.client.producer.NewRecord;
import io.millrace.server.client.producer.RecordMetadata;
import io.millrace.server.common.Futures;
import io.millrace.server.common.Isolation;
import io.millrace.wire.api.Principal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The internal client, on a broker that has no replica of the partition, while the leaders fail. */
@ExtendWith(QuietLogs.class)
class ClientScenarioTest {
    private static final short ACKS_ALL = -1;
    private static final int RECORDS = 30;

    static IntStream seeds() {
        return IntStream.range(0, 20);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void whatTheProducerWritesThroughFailoversTheConsumerReadsOnceAndInOrder(int seed) {
        Scenario.play(stage -> {
            var random = new Random(seed);
            ClusterClient client = stage.broker(CONTROLLER).client();
            var producer = new InternalProducer(client);
            Topic topic = stage.stored().topic("t").orElseThrow();
            List<ByteBuffer> values = new ArrayList<>();
            List<CompletableFuture<RecordMetadata>> outcomes = new ArrayList<>();
            for (int sent = 1; sent <= RECORDS; sent++) {
                NewRecord record = newRecord(stage);
                values.add(record.value());
                client.loop().execute(() -> outcomes.addAll(producer.send(topic, List.of(record), ACKS_ALL)));
                stage.pass(ofMillis(random.nextInt(8)));
                if (sent % 10 == 5) failLeader(stage, random);
                if (sent % 10 == 0)
                    stage.await(
                            "a full ISR",
                            () -> outcomes.get(outcomes.size() - 1).isDone()
                                    && stage.state().isr().size() == 3);
            }
            stage.await(
                    "every answer",
                    () -> outcomes.size() == RECORDS && outcomes.stream().allMatch(CompletableFuture::isDone));

            var scan = new PartitionScan(
                    client, new TopicPartition("t", 0), Isolation.READ_COMMITTED, new ReadLimits(1 << 20, 1000, false));
            List<ByteBuffer> read = new ArrayList<>();
            while (read.size() < stage.history().committedEnd()) {
                FetchResult fetched = result(
                        stage,
                        on(client, () -> scan.read(read.size(), client.loop().nowNs())));
                fetched.items().forEach(item -> read.add(item.record().value()));
            }

            assertThat(outcomes)
                    .map(outcome -> (int) outcome.join().offset())
                    .isEqualTo(IntStream.range(0, RECORDS).boxed().toList());
            assertThat(read).isEqualTo(values);
        });
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void aKeyedRequestThatIsSentAgainThroughAnotherBrokerIsStoredOnce(int seed) {
        Scenario.play(stage -> {
            var random = new Random(seed);
            stage.createInternal(InternalTopic.IDEMPOTENCY_KEYS, B, C, A);
            stage.await("every feature", () -> stage.stored().isEnabled(Feature.IDEMPOTENCY_KEYS));
            Topic topic = stage.stored().topic("t").orElseThrow();
            List<NewRecord> records = List.of(newRecord(stage));
            var request = new KeyedRequest(Principal.ANONYMOUS, "key", topic.id(), ByteBuffer.allocate(1));
            Function<Integer, CompletableFuture<RecordMetadata>> sendThrough = nodeId -> {
                ClusterClient client = stage.broker(nodeId).client();
                var producer = new KeyedProducer(client, exists -> new CompletableFuture<>());
                return on(
                        client,
                        () -> producer.send(topic, records, ACKS_ALL, request).thenCompose(all -> all.get(0)));
            };

            var first = sendThrough.apply(CONTROLLER);
            stage.pass(ofMillis(random.nextInt(20)));
            failLeader(stage, random);
            var second = sendThrough.apply(B);

            assertThat(result(stage, first).offset()).isZero();
            assertThat(result(stage, second).offset()).isZero();
            assertThat(stage.history().committedEnd()).isEqualTo(1);
        });
    }

    /** A member that starts at the end commits that end. Here the group is rewound while it looks the end up. */
    @Test
    void aMembersFirstCommitDoesNotUndoARewind() {
        Scenario.play(stage -> {
            stage.createInternal(InternalTopic.OFFSETS, B, C, CONTROLLER);
            stage.commit();
            ClusterClient client = stage.broker(CONTROLLER).client();
            var consumers = new GroupConsumers(List.of(client), stage.broker(CONTROLLER).apis.config);
            var terms = new GroupConsumer.Options(
                    "g", new TreeSet<>(Set.of("t")), true, Isolation.READ_COMMITTED, ofSeconds(60));
            var start = Map.of(new TopicPartition("t", 0), 0L);

            stage.hold(stage.link(A, CONTROLLER));
            var subscribed = on(client, () -> consumers.subscribe(Caller.BROKER, terms));
            stage.pass(ofSeconds(1));
            result(stage, on(client, () -> consumers.rewind(Caller.BROKER, "g", start)));
            stage.stage(!subscribed.isDone(), "the member still to be waiting for the end");
            stage.release(stage.link(A, CONTROLLER));
            result(stage, subscribed);

            assertThat(result(stage, on(client, () -> new GroupOffsets(client).committed("g", start.keySet()))))
                    .isEqualTo(start);
            result(stage, on(client, consumers::leaveAll));
        });
    }

    @Test
    void aRequestThatFindsNoFreeConnectionDoesNotCallTheBrokerUnavailable() {
        Scenario.play(stage -> {
            ClusterClient client = stage.broker(CONTROLLER).client();
            var fetch = new FetchRequestData().setMaxWaitMs(500);

            var errors = on(
                    client,
                    () -> Futures.all(Stream.generate(() -> client.send(A, fetch, FetchResponseData.class)
                                    .handle((reply, failure) ->
                                            failure == null ? Errors.NONE : ClusterError.errorOf(failure)))
                            .limit(100)
                            .toList()));

            assertThat(result(stage, errors)).containsOnly(Errors.NONE, Errors.REQUEST_TIMED_OUT);
        });
    }

    private static <T> CompletableFuture<T> on(ClusterClient client, Supplier<CompletableFuture<T>> call) {
        return Futures.startOn(client.loop(), call);
    }

    private static <T> T result(Scenario stage, CompletableFuture<T> call) {
        stage.await("a call to end", call::isDone);
        return call.join();
    }

    /** Kills the leader, or keeps its answers from the client until it has been replaced. */
    private static void failLeader(Scenario stage, Random random) {
        int leader = stage.state().leader();
        if (random.nextBoolean()) {
            stage.machine(leader).crash();
            stage.pass(ofMillis(random.nextInt(300)));
            stage.machine(leader).start();
        } else {
            stage.hold(stage.link(leader, CONTROLLER));
            stage.pass(ofSeconds(1));
            stage.machine(leader).crash();
            stage.machine(leader).start();
            stage.release(stage.link(leader, CONTROLLER));
        }
    }

    private static NewRecord newRecord(Scenario stage) {
        List<NewRecord> made = new ArrayList<>();
        stage.cluster
                .ledger
                .newBatch(stage.history(), 1)
                .encode(new BatchBuilder())
                .forEachRecord(record ->
                        made.add(new NewRecord(0, record.timestamp(), record.key(), record.value(), List.of())));
        return made.get(0);
    }
}
