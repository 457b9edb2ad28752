package io.millrace.compat.protocol;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.RawClient;
import io.millrace.compat.harness.Requests;
import io.millrace.compat.harness.Topic;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.ForgottenTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** KIP-227: after the first request, each side sends only what has changed. */
@CompatTest
class FetchSessionTest {
    private final Topic topic;

    @AutoClose
    private final RawClient client;

    private int sessionId;
    private int epoch;

    FetchSessionTest(Broker broker, Clients clients) {
        topic = clients.createTopic(3, Map.of());
        client = broker.connect();
        var opened = next(Requests.fetch(topic, Requests.from(0, 0), Requests.from(1, 0)));
        sessionId = opened.sessionId();
        assertThat(sessionId).isNotZero();
        assertThat(valuesIn(opened)).containsOnlyKeys(0, 1);
    }

    @Test
    void onlyPartitionsWithNewsAreAnswered() {
        assertThat(valuesIn(next(Requests.fetch(topic)))).isEmpty();

        produce(1, "a");

        assertThat(valuesIn(next(Requests.fetch(topic)))).containsOnly(entry(1, List.of("a")));
        assertThat(valuesIn(next(Requests.fetch(topic, Requests.from(1, 1))))).isEmpty();
    }

    @Test
    void recordsAreSentAgainUntilTheClientMovesOn() {
        produce(0, "a");
        next(Requests.fetch(topic));

        assertThat(valuesIn(next(Requests.fetch(topic)))).containsOnly(entry(0, List.of("a")));
    }

    @Test
    void partitionsCanBeAddedAndForgotten() {
        produce(0, "forgotten");
        produce(2, "added");
        var forgotten = new ForgottenTopic().setTopicId(topic.id()).setPartitions(List.of(0));

        var reply = next(Requests.fetch(topic, Requests.from(2, 0)).setForgottenTopicsData(List.of(forgotten)));

        assertThat(valuesIn(reply)).containsOnly(entry(2, List.of("added")));
    }

    @Test
    void aFullPartitionDoesNotStarveTheNext() {
        produce(0, "a");
        produce(1, "b");

        assertThat(valuesIn(next(Requests.fetch(topic).setMaxBytes(1)))).containsEntry(0, List.of("a"));
        assertThat(valuesIn(next(Requests.fetch(topic).setMaxBytes(1)))).containsEntry(1, List.of("b"));
    }

    @Test
    void aWrongEpochIsRefused() {
        epoch += 5;

        assertThat(Errors.forCode(next(Requests.fetch(topic)).errorCode()))
                .isEqualTo(Errors.INVALID_FETCH_SESSION_EPOCH);
    }

    @Test
    void aClosedSessionIsGone() {
        var close = Requests.fetch(topic).setSessionId(sessionId).setSessionEpoch(-1);
        assertThat(client.call(close, Requests.FETCH_VERSION, FetchResponseData.class)
                        .sessionId())
                .isZero();

        assertThat(Errors.forCode(next(Requests.fetch(topic)).errorCode()))
                .isEqualTo(Errors.FETCH_SESSION_ID_NOT_FOUND);
    }

    private FetchResponseData next(FetchRequestData request) {
        return client.call(
                request.setSessionId(sessionId).setSessionEpoch(epoch++),
                Requests.FETCH_VERSION,
                FetchResponseData.class);
    }

    private void produce(int partition, String value) {
        client.call(
                Requests.produce(topic, partition, Batches.of(value)),
                Requests.PRODUCE_VERSION,
                ProduceResponseData.class);
    }

    private static Map<Integer, List<String>> valuesIn(FetchResponseData reply) {
        assertThat(Errors.forCode(reply.errorCode())).isEqualTo(Errors.NONE);
        return reply.responses().stream()
                .flatMap(fetched -> fetched.partitions().stream())
                .collect(toMap(FetchResponseData.PartitionData::partitionIndex, Batches::values));
    }
}
