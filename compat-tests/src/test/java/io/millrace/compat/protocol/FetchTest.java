package io.millrace.compat.protocol;

import static io.millrace.compat.harness.Patience.get;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.RawPartition;
import io.millrace.compat.harness.Requests;
import io.millrace.compat.harness.Topic;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FetchTest extends OnePartition {
    @Test
    void aNewPartitionStartsAndEndsAtZeroWithEmptyRecords() {
        var fetched = partition.fetch(0);

        assertError(fetched.errorCode(), Errors.NONE);
        assertThat(fetched.records().sizeInBytes()).isZero();
        assertThat(List.of(fetched.logStartOffset(), fetched.lastStableOffset(), fetched.highWatermark()))
                .containsOnly(0L);
    }

    @Test
    void theEndOfTheLogIsAnEmptySuccessWithTheOffsetsFilledIn() {
        partition.append(Batches.of("a", "b"));

        var fetched = partition.fetch(2);

        assertError(fetched.errorCode(), Errors.NONE);
        assertThat(fetched.records().sizeInBytes()).isZero();
        assertThat(List.of(fetched.lastStableOffset(), fetched.highWatermark())).containsOnly(2L);
    }

    @ParameterizedTest
    @ValueSource(longs = {-1, 2, Long.MAX_VALUE})
    void anOffsetOutsideTheLogIsOutOfRangeWithoutWaiting(long offset) {
        partition.append(Batches.of("a"));

        var fetched = partition.fetch(parkedFor(Duration.ofMinutes(10), offset));

        assertError(fetched.errorCode(), Errors.OFFSET_OUT_OF_RANGE);
        assertThat(fetched.records().sizeInBytes()).isZero();
    }

    @Test
    void anUnknownTopicIsReportedInTheTermsItWasAskedIn() {
        var request = Requests.fetch(new Topic("no-such-topic", Uuid.randomUuid(), 1), Requests.from(0, 0));

        var byName = RawPartition.only(client.call(request, 12, FetchResponseData.class));
        var byId = RawPartition.only(client.call(request, 13, FetchResponseData.class));

        assertError(byName.errorCode(), Errors.UNKNOWN_TOPIC_OR_PARTITION);
        assertError(byId.errorCode(), Errors.UNKNOWN_TOPIC_ID);
        assertThat(List.of(byName.records().sizeInBytes(), byId.records().sizeInBytes()))
                .containsOnly(0);
    }

    @Test
    void anOffsetInsideABatchGetsThatWholeBatch() {
        partition.append(Batches.of("a"));
        partition.append(Batches.of("b", "c", "d"));

        assertThat(Batches.values(partition.fetch(2))).containsExactly("b", "c", "d");
    }

    @Test
    void everyVersionGetsTheSameRecords() {
        partition.append(Batches.of("a", "b"));

        for (int version = 4; version <= Requests.FETCH_VERSION; version++) {
            var reply = client.call(Requests.fetch(topic, Requests.from(0, 0)), version, FetchResponseData.class);
            assertThat(Batches.values(RawPartition.only(reply)))
                    .as("v%d", version)
                    .containsExactly("a", "b");
        }
    }

    @Test
    void aParkedFetchIsWokenByAnAppend() {
        try (var waiter = broker.connect()) {
            var parked = waiter.send(parkedFor(Duration.ofMinutes(10), 0).setMinBytes(1_000), Requests.FETCH_VERSION);

            partition.append(Batches.of("too little"));
            partition.append(Batches.of("x".repeat(1_000)));

            assertThat(Batches.values(RawPartition.only(waiter.receive(parked, FetchResponseData.class))))
                    .hasSize(2);
        }
    }

    @Test
    void aFetchShortOfItsMinimumGetsWhatThereIsAtItsDeadline() {
        partition.append(Batches.of("too little"));
        long startNs = System.nanoTime();

        var fetched = partition.fetch(parkedFor(Duration.ofMillis(400), 0).setMinBytes(1_000));

        assertThat(Duration.ofNanos(System.nanoTime() - startNs)).isGreaterThan(Duration.ofMillis(390));
        assertThat(Batches.values(fetched)).containsExactly("too little");
    }

    @Test
    void aParkedFetchEndsWhenItsTopicIsDeleted() {
        var parked = client.send(parkedFor(Duration.ofMinutes(10), 0), Requests.FETCH_VERSION);

        get(clients.admin().deleteTopics(List.of(topic.name())).all());

        assertThat(Errors.forCode(RawPartition.only(client.receive(parked, FetchResponseData.class))
                        .errorCode()))
                .isIn(Errors.UNKNOWN_TOPIC_ID, Errors.UNKNOWN_TOPIC_OR_PARTITION, Errors.NOT_LEADER_OR_FOLLOWER);
    }

    @Test
    void fetchesParkedByClientsThatLeftDoNotDisturbAnAppend() {
        for (int n = 0; n < 20; n++) {
            try (var quitter = broker.connect()) {
                quitter.send(parkedFor(Duration.ofMinutes(10), 0), Requests.FETCH_VERSION);
            }
        }

        partition.append(Batches.of("a"));

        assertThat(partition.values()).containsExactly("a");
    }

    @ParameterizedTest(name = "{0} bytes a partition and {1} in all give {2} batches")
    @CsvSource({
        "2500, 100000, 2 2 2 2",
        "2500, 3900, 2 1 0 0",
        "10, 100000, 1 0 0 0",
        "100000, 10, 1 0 0 0",
        "0, 0, 1 0 0 0"
    })
    void onlyTheFirstBatchOfAReplyMayExceedItsLimits(int partitionBytes, int replyBytes, String batchCounts) {
        Topic wide = clients.createTopic(4, Map.of());
        for (int n = 0; n < 20; n++) {
            partition.produce(Requests.produce(wide, n % 4, Batches.of("x".repeat(1_000))));
        }
        var wanted = IntStream.range(0, 4)
                .mapToObj(index -> Requests.from(index, 0).setPartitionMaxBytes(partitionBytes))
                .toArray(FetchPartition[]::new);

        var reply = client.call(
                Requests.fetch(wide, wanted).setMaxBytes(replyBytes), Requests.FETCH_VERSION, FetchResponseData.class);

        var fetched = reply.responses().get(0).partitions();
        assertThat(fetched.stream().map(one -> "" + Batches.in(one).size()).collect(joining(" ")))
                .isEqualTo(batchCounts);
        assertThat(fetched.subList(1, 4)).allMatch(one -> one.records().sizeInBytes() <= partitionBytes);
    }

    private FetchRequestData parkedFor(Duration wait, long offset) {
        return Requests.fetch(topic, Requests.from(0, offset)).setMinBytes(1).setMaxWaitMs((int) wait.toMillis());
    }
}
