package io.millrace.compat.protocol;

import static io.millrace.compat.harness.Clients.uniqueName;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.RawPartition;
import io.millrace.compat.harness.Requests;
import io.millrace.compat.harness.Topic;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ProduceRequestData.PartitionProduceData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ProduceResponseData.PartitionProduceResponse;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.CompressionType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.xerial.snappy.Snappy;

class ProduceTest extends OnePartition {
    @ParameterizedTest
    @EnumSource
    void aBatchIsStoredInTheCodecItCameIn(CompressionType codec) {
        partition.append(Batches.of("first"));

        assertThat(partition.append(Batches.compressed(codec, "a", "b"))).isEqualTo(1);

        var stored = Batches.in(partition.fetch(1)).get(0);
        assertThat(stored.compressionType()).isEqualTo(codec);
        assertThat(stored.lastOffset()).isEqualTo(2);
        assertThat(stored.partitionLeaderEpoch()).isEqualTo(partition.leaderEpoch());
        assertThat(partition.values()).containsExactly("first", "a", "b");
    }

    @ParameterizedTest
    @EnumSource
    void aMissingMaximumTimeIsWorkedOut(CompressionType codec) {
        partition.append(
                Batches.edited(Batches.at(codec, 10, 30, 20), bytes -> bytes.putLong(Batches.MAX_TIMESTAMP_AT, -1)));

        var stored = Batches.in(partition.fetch(0)).get(0);
        assertThat(stored.maxTimestamp()).isEqualTo(30);
        assertThat(stored.isValid()).isTrue();
    }

    @ParameterizedTest
    @EnumSource
    void aLogAppendTimeTopicAnswersWithTheTimeItStored(CompressionType codec) {
        configure("message.timestamp.type", "LogAppendTime");
        long beforeMs = System.currentTimeMillis();

        long appendTimeMs = partition.produce(Batches.at(codec, 10, 20)).logAppendTimeMs();

        assertThat(appendTimeMs).isBetween(beforeMs, System.currentTimeMillis());
        assertThat(clients.readAll(topic))
                .extracting(ConsumerRecord::timestampType, ConsumerRecord::timestamp)
                .containsExactly(
                        tuple(TimestampType.LOG_APPEND_TIME, appendTimeMs),
                        tuple(TimestampType.LOG_APPEND_TIME, appendTimeMs));
    }

    @Test
    void aCreateTimeTopicAnswersWithNoAppendTime() {
        assertThat(partition.produce(Batches.of("a")).logAppendTimeMs()).isEqualTo(-1);
    }

    @Test
    void snappyWithoutTheXerialFramingIsAccepted() throws IOException {
        var plain = Batches.of("a", "b");
        byte[] records = Arrays.copyOfRange(Batches.bytes(plain), Batches.RECORDS_AT, plain.sizeInBytes());

        partition.append(Batches.withPayload(plain, CompressionType.SNAPPY, Snappy.compress(records)));

        assertThat(partition.values()).containsExactly("a", "b");
    }

    @Test
    void aBatchOverTheTopicsLimitIsRefusedAndOneAtTheLimitIsNot() {
        var atLimit = Batches.of("x".repeat(500));
        configure("max.message.bytes", Integer.toString(atLimit.sizeInBytes()));

        assertThat(partition.refusal(Batches.of("x".repeat(501)))).isEqualTo(Errors.MESSAGE_TOO_LARGE);
        assertThat(partition.append(atLimit)).isZero();
    }

    @Test
    void aRecordFromFarInTheFutureIsRefused() {
        long tomorrowMs = System.currentTimeMillis() + Duration.ofDays(1).toMillis();

        assertThat(partition.refusal(Batches.at(CompressionType.NONE, tomorrowMs)))
                .isEqualTo(Errors.INVALID_TIMESTAMP);
    }

    @Test
    void aCompactedTopicRefusesARecordWithNoKey() {
        configure("cleanup.policy", "compact");

        assertThat(partition.refusal(Batches.of("keyless"))).isEqualTo(Errors.INVALID_RECORD);
    }

    @Test
    void acksOfTwoAreRefused() {
        var reply =
                partition.produce(Requests.produce(topic, 0, Batches.of("a")).setAcks((short) 2));

        assertError(reply.errorCode(), Errors.INVALID_REQUIRED_ACKS);
        assertThat(partition.endOffset()).isZero();
    }

    @Test
    void anUnknownTopicIsReportedInTheTermsItWasAskedIn() {
        var request = Requests.produce(new Topic("no-such-topic", Uuid.randomUuid(), 1), 0, Batches.of("a"));

        assertError(
                RawPartition.only(client.call(request, 12, ProduceResponseData.class))
                        .errorCode(),
                Errors.UNKNOWN_TOPIC_OR_PARTITION);
        assertError(
                RawPartition.only(client.call(request, 13, ProduceResponseData.class))
                        .errorCode(),
                Errors.UNKNOWN_TOPIC_ID);
    }

    @Test
    void oneBadPartitionDoesNotFailTheOthersInItsRequest() {
        var request = Requests.produce(topic, 0, Batches.of("good"));
        var partitions = Stream.of(7, 0)
                .map(index -> new PartitionProduceData().setIndex(index).setRecords(Batches.of("to " + index)))
                .toList();
        request.topicData().iterator().next().setPartitionData(partitions);

        var reply = client.call(request, 12, ProduceResponseData.class);

        assertThat(reply.responses().iterator().next().partitionResponses())
                .extracting(PartitionProduceResponse::index, answer -> Errors.forCode(answer.errorCode()))
                .containsExactlyInAnyOrder(tuple(0, Errors.NONE), tuple(7, Errors.UNKNOWN_TOPIC_OR_PARTITION));
        assertThat(partition.values()).containsExactly("to 0");
    }

    @Test
    void aClientMayNotWriteToTheOffsetsTopic() {
        new RawMember(broker, uniqueName("group")).close();
        var offsets = new Topic(
                "__consumer_offsets", clients.describe("__consumer_offsets").topicId(), 1);

        assertError(
                partition.produce(Requests.produce(offsets, 0, Batches.of("a"))).errorCode(),
                Errors.INVALID_TOPIC_EXCEPTION);
    }

    @Test
    void zstdIsRefusedAtAVersionThatPredatesIt() {
        var request = Requests.produce(topic, 0, Batches.compressed(CompressionType.ZSTD, "a"));

        assertError(
                RawPartition.only(client.call(request, 6, ProduceResponseData.class))
                        .errorCode(),
                Errors.UNSUPPORTED_COMPRESSION_TYPE);
    }
}
