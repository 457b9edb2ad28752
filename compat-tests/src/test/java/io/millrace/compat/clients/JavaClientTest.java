package io.millrace.compat.clients;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.Patience;
import io.millrace.compat.harness.Segments;
import io.millrace.compat.harness.Topic;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.TimestampType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The official producer and consumer, unmodified. */
@CompatTest
class JavaClientTest {
    private final Clients clients;

    JavaClientTest(Clients clients) {
        this.clients = clients;
    }

    @ParameterizedTest(name = "acks={0}, {1}")
    @CsvSource({"0, none", "1, none", "all, none", "all, gzip", "all, snappy", "all, lz4", "all, zstd"})
    void recordsComeBackInOrder(String acks, String codec) {
        Topic topic = clients.createTopic(1, Map.of());
        var values = IntStream.range(0, 5_000).mapToObj(n -> "value " + n).toList();

        try (var producer = clients.producer(Map.of("acks", acks, "compression.type", codec))) {
            values.stream()
                    .map(value -> producer.send(new ProducerRecord<>(topic.name(), value)))
                    .toList()
                    .forEach(Patience::get);
        }

        eventually().until(() -> clients.endOffsets(topic).get(topic.partition(0)) == values.size());
        assertThat(clients.readValues(topic)).isEqualTo(values);
    }

    @Test
    void keysHeadersTimesAndNullsComeBackAsSent() {
        Topic topic = clients.createTopic(1, Map.of());
        long timeMs = System.currentTimeMillis() - 1_000;
        List<Header> headers = List.of(
                new RecordHeader("twice", new byte[] {0, -1}),
                new RecordHeader("twice", new byte[0]),
                new RecordHeader("ключ", (byte[]) null));
        try (var producer = clients.producer(Map.of())) {
            get(producer.send(new ProducerRecord<>(topic.name(), 0, timeMs, "鍵", null, headers)));
            get(producer.send(new ProducerRecord<>(topic.name(), 0, timeMs - 1, null, "")));
        }

        var records = clients.readAll(topic);

        assertThat(records)
                .extracting(
                        ConsumerRecord::key,
                        ConsumerRecord::value,
                        ConsumerRecord::timestamp,
                        ConsumerRecord::timestampType)
                .containsExactly(
                        tuple("鍵", null, timeMs, TimestampType.CREATE_TIME),
                        tuple(null, "", timeMs - 1, TimestampType.CREATE_TIME));
        assertThat(records.get(0).headers()).containsExactlyElementsOf(headers);
    }

    @Test
    void aRecordLargerThanEveryFetchLimitIsDelivered() {
        Topic topic = clients.createTopic(1, Map.of("max.message.bytes", "9000000"));
        String large = "x".repeat(8_000_000);
        try (var producer = clients.producer(Map.of("max.request.size", 9_000_000))) {
            get(producer.send(new ProducerRecord<>(topic.name(), large)));
        }

        try (var consumer = clients.consumer(Map.of("fetch.max.bytes", 1_000))) {
            consumer.assign(topic.partitions());
            assertThat(Clients.poll(consumer, 1).get(0).value()).hasSameSizeAs(large);
        }
    }

    @Test
    void aProducerCarriesOnAfterARecordIsRefused() {
        Topic topic = clients.createTopic(1, Map.of("max.message.bytes", "1000"));
        try (var producer = clients.producer(Map.of())) {
            get(producer.send(new ProducerRecord<>(topic.name(), "before")));
            assertThatThrownBy(() -> get(producer.send(new ProducerRecord<>(topic.name(), "x".repeat(2_000)))))
                    .isInstanceOf(RecordTooLargeException.class);
            get(producer.send(new ProducerRecord<>(topic.name(), "after")));
        }

        assertThat(clients.readValues(topic)).containsExactly("before", "after");
    }

    @Test
    void aProducerCarriesOnWhenItsTopicIsDeletedAndCreatedAgain() {
        Topic first = clients.createTopic(1, Map.of());
        try (var producer = clients.producer(Map.of())) {
            get(producer.send(new ProducerRecord<>(first.name(), "old")));
            get(clients.admin().deleteTopics(List.of(first.name())).all());
            Topic second = clients.createTopic(new NewTopic(first.name(), 1, (short) 1));

            get(producer.send(new ProducerRecord<>(second.name(), "new")));

            assertThat(clients.readValues(second)).containsExactly("new");
        }
    }

    @Test
    void theFirstSendCreatesItsTopic() {
        try (var producer = clients.producer(Map.of())) {
            assertThat(get(producer.send(new ProducerRecord<>(uniqueName("implicit"), "a")))
                            .offset())
                    .isZero();
        }
    }

    @Test
    void aReadCommittedConsumerSeesPlainRecords() {
        Topic topic = clients.createTopic(2, Map.of());
        var written = clients.fill(topic, 10);

        try (var consumer = clients.consumer(Map.of("isolation.level", "read_committed"))) {
            consumer.assign(topic.partitions());
            assertThat(Clients.poll(consumer, 10))
                    .extracting(ConsumerRecord::value)
                    .hasSameElementsAs(written);
        }
    }

    @Test
    void logDirsListEachReplicaWithItsSize(Broker broker) {
        Topic topic = clients.createTopic(2, Map.of());
        clients.fill(topic, 1);

        var dirs = get(clients.admin().describeLogDirs(List.of(broker.id())).allDescriptions())
                .get(broker.id());

        assertThat(dirs).containsOnlyKeys(broker.dataDir().toString());
        var dir = dirs.get(broker.dataDir().toString());
        assertThat(dir.replicaInfos().get(topic.partition(0)).size())
                .isPositive()
                .isEqualTo(Segments.bytes(broker, topic.partition(0)).length);
        assertThat(dir.replicaInfos().get(topic.partition(1)).size()).isZero();
        assertThat(dir.usableBytes().orElseThrow())
                .isBetween(1L, dir.totalBytes().orElseThrow());
    }
}
