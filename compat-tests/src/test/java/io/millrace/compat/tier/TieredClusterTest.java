package io.millrace.compat.tier;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.RawPartition;
import io.millrace.compat.harness.S3Server;
import io.millrace.compat.harness.Segments;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import io.millrace.compat.http.Http;
import io.millrace.compat.metrics.Scrape;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Brokers on a real S3 server. */
@CompatTest
@Slow
@MillraceOnly("Kafka needs a plug-in for remote storage")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class TieredClusterTest {
    private static final int PARTITIONS = 2;
    private static final int LOCAL_BYTES = 1 << 20;
    private static final String PADDING = "x".repeat(4_000);
    private static final int RECORDS_PER_TRANSACTION = 100;
    private static final Map<String, String> SETTINGS = Map.of(
            "remote.storage.enable",
            "true",
            "segment.bytes",
            "" + LOCAL_BYTES,
            "local.retention.bytes",
            "" + LOCAL_BYTES,
            "max.message.bytes",
            "500000");

    @AutoClose
    private final S3Server s3 = S3Server.start();

    /** A record as its producer was told of it. */
    private record Written(int partition, long offset, String key) {}

    /** Two producers whose transactions overlap, so that one is open wherever a segment ends. Every third aborts. */
    private static final class Writers implements AutoCloseable {
        final List<Written> committed = new ArrayList<>();
        private final Topic topic;
        private final List<KafkaProducer<String, String>> producers = new ArrayList<>();
        private final List<List<Written>> open = List.of(new ArrayList<>(), new ArrayList<>());
        private int turn;

        Writers(Clients clients, Topic topic) {
            this.topic = topic;
            for (int n = 0; n < 2; n++) {
                producers.add(
                        clients.producer(Map.of("transactional.id", "writer-" + n, "transaction.timeout.ms", 600_000)));
                producers.get(n).initTransactions();
            }
        }

        /** About 200 kB to each partition in each. */
        void run(int transactions) {
            for (int n = 0; n < transactions; n++, turn++) {
                end(turn % 2);
                KafkaProducer<String, String> producer = producers.get(turn % 2);
                producer.beginTransaction();
                var sends = IntStream.range(0, RECORDS_PER_TRANSACTION)
                        .mapToObj(index -> producer.send(
                                new ProducerRecord<>(topic.name(), index % PARTITIONS, turn + "." + index, PADDING)))
                        .toList();
                for (int index = 0; index < sends.size(); index++) {
                    open.get(turn % 2)
                            .add(new Written(
                                    index % PARTITIONS, get(sends.get(index)).offset(), turn + "." + index));
                }
            }
        }

        private void end(int writer) {
            List<Written> records = open.get(writer);
            if (records.isEmpty()) return;
            if (Integer.parseInt(records.get(0).key().split("\\.", 2)[0]) % 3 == 0) {
                producers.get(writer).abortTransaction();
            } else {
                producers.get(writer).commitTransaction();
                committed.addAll(records);
            }
            records.clear();
        }

        @Override
        public void close() {
            end(0);
            end(1);
            producers.forEach(KafkaProducer::close);
        }
    }

    @Test
    void oneBrokersTopicIsRestoredWithItsOpenTransactionsClosed() {
        Topic topic;
        List<Written> committed;
        try (Cluster cluster = on("small", 1).start()) {
            topic = cluster.clients().createTopic(PARTITIONS, SETTINGS);
            var writers = new Writers(cluster.clients(), topic);
            try (writers) {
                writers.run(16);
                awaitUploads(cluster, topic);
            }
            committed = writers.committed;
            assertThat(readCommitted(cluster, topic)).isEqualTo(sorted(committed));
        }
        restore("small", 1, topic, committed);
    }

    @Test
    @LongRun
    void aTopicTenTimesItsLocalRetentionSurvivesFaultsAndIsRestoredOnANewCluster() {
        Topic topic;
        List<Written> committed;
        try (Cluster cluster = on("history", 3).start()) {
            topic = cluster.clients().createTopic(PARTITIONS, SETTINGS);
            var writers = new Writers(cluster.clients(), topic);
            try (writers) {
                writers.run(20);
                killLeaderWhile(cluster, topic, () -> writers.run(15));
                outlastBucket(cluster, topic, writers);
                killLeaderWhile(cluster, topic, () -> writers.run(15));
                awaitUploads(cluster, topic);
                wipeAndLead(cluster, topic);
                writers.run(4);
            }
            committed = writers.committed;
            awaitUploads(cluster, topic);
            for (JsonNode partition : Tiering.partitions(cluster.broker(1), topic)) {
                assertThat(partition.at("/tier/remote_bytes").asLong()).isGreaterThan(10L * LOCAL_BYTES);
            }
            eventually()
                    .until(() -> cluster.brokers().stream()
                            .allMatch(broker -> localBytes(broker, topic) < 3L * LOCAL_BYTES));
            assertThat(readCommitted(cluster, topic)).isEqualTo(sorted(committed));
            assertThat(Tiering.millrace(cluster.broker(2), "remote verify").awaitSuccess())
                    .contains("Every segment matches its manifest.");
        }
        restore("history", 2, topic, committed);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            remote.storage.url                  | s3://absent/x | Cannot list s3://absent/x/: the store answered 404 NoSuchBucket. Create the bucket
            remote.storage.s3.secret.access.key | wrong-secret  | 403 SignatureDoesNotMatch. Correct remote.storage.s3.secret.access.key.
            """)
    void aWrongSettingIsNamedInOneLineAndTheBrokerServes(String setting, String value, String line) {
        try (Cluster cluster = on("wrong", 1).set(setting, value).start()) {
            Topic topic = cluster.clients().createTopic(1, Tiering.EAGER);
            List<String> written = cluster.clients().fill(topic, 3);
            eventually().until(() -> cluster.broker(1).process().output().contains(line));

            assertThat(cluster.clients().readValues(topic)).isEqualTo(written);
            assertThat(cluster.broker(1).process().output())
                    .containsOnlyOnce(line)
                    .doesNotContain("wrong-secret", "\tat ");
        }
    }

    private void outlastBucket(Cluster cluster, Topic topic, Writers writers) {
        awaitUploads(cluster, topic);
        s3.process().freeze();
        writers.run(8);
        s3.process().kill();
        writers.run(8);
        Broker leader = leaderOf(cluster, topic);
        eventually().until(() -> Scrape.of(leader).value("remote_storage_up") == 0);
        JsonNode tier = Tiering.partitions(leader, topic).at("/0/tier");
        assertThat(tier.get("upload_lag_bytes").asLong()).isGreaterThan(LOCAL_BYTES);
        assertThat(tier.get("last_error").asText()).contains("s3://millrace/history/");
        try (var partition = new RawPartition(leader, topic)) {
            assertThat(partition.startOffset()).isZero();
            assertThat(partition.fetch(0).errorCode()).isEqualTo(Errors.KAFKA_STORAGE_ERROR.code());
            assertThat(Batches.values(
                            partition.fetch(tier.get("local_start_offset").asLong())))
                    .isNotEmpty();
        }
        s3.launch();
    }

    /** The wiped broker then leads, so the records and producers that it lacks must come from the bucket. */
    private static void wipeAndLead(Cluster cluster, Topic topic) {
        Broker wiped = cluster.broker(cluster.clients()
                .describe(topic.name())
                .partitions()
                .get(0)
                .replicas()
                .get(0)
                .id());
        long tieredEnd =
                Tiering.partitions(wiped, topic).at("/0/tier/tiered_end_offset").asLong();
        wiped.kill();
        wiped.wipe();
        wiped.start();
        awaitInSync(cluster, topic);
        assertThat(Segments.of(wiped, topic.partition(0)).get(0).getFileName().toString())
                .isGreaterThanOrEqualTo("%020d.log".formatted(tieredEnd));
        assertThat(Scrape.of(wiped).value("remote_downloaded_bytes_total")).isLessThan(LOCAL_BYTES / 10.0);
        eventually().ignoreExceptions().until(() -> {
            get(cluster.clients()
                    .admin()
                    .electLeaders(ElectionType.PREFERRED, Set.of(topic.partition(0)))
                    .partitions());
            return leaderOf(cluster, topic).equals(wiped);
        });
    }

    private void restore(String prefix, int brokers, Topic topic, List<Written> committed) {
        try (Cluster cluster = on(prefix, brokers)
                .set("default.replication.factor", brokers)
                .set("log.retention.ms", 1)
                .start()) {
            String report = Tiering.millrace(cluster.broker(1), "remote restore --force -r " + brokers)
                    .awaitSuccess();
            assertThat(report).contains("Restored " + topic.name() + ".");
            assertThat(Tiering.millrace(cluster.broker(1), "remote restore").awaitSuccess())
                    .contains("Nothing was restored");
            long[] ends = IntStream.range(0, PARTITIONS)
                    .mapToLong(
                            partition -> Long.parseLong(Pattern.compile(topic.name() + " +" + partition + " +0 +(\\d+)")
                                    .matcher(report)
                                    .results()
                                    .findFirst()
                                    .orElseThrow()
                                    .group(1)))
                    .toArray();
            List<Written> uploaded = committed.stream()
                    .filter(record -> record.offset() < ends[record.partition()])
                    .toList();
            assertThat(uploaded.size()).isGreaterThan(committed.size() / 4);
            // This ends only if the transactions that were open at the cut have been closed.
            assertThat(readCommitted(cluster, topic)).isEqualTo(sorted(uploaded));

            var resource = new ConfigResource(ConfigResource.Type.TOPIC, topic.name());
            assertThat(get(cluster.clients()
                                    .admin()
                                    .describeConfigs(List.of(resource))
                                    .all())
                            .get(resource)
                            .get("max.message.bytes")
                            .value())
                    .isEqualTo("500000");
            assertThat(cluster.clients().describe(topic.name()).topicId()).isEqualTo(topic.id());
            try (var producer = cluster.clients().producer(Map.of())) {
                assertThat(get(producer.send(new ProducerRecord<>(topic.name(), 0, "new", "new")))
                                .offset())
                        .isGreaterThanOrEqualTo(ends[0]);
            }

            // SeaweedFS answers a listing that it has cut short as it does one of a missing folder.
            eventually().until(() -> !s3.keys(prefix + "/v1/data/").isEmpty());
            get(cluster.clients().admin().deleteTopics(List.of(topic.name())).all());
            eventually().until(() -> s3.keys(prefix + "/v1/data/").isEmpty());
        }
    }

    private Cluster.Builder on(String prefix, int brokers) {
        return Tiering.cluster(brokers)
                .set("auto.leader.rebalance.enable", false)
                .configure(broker -> s3.serve(broker, prefix));
    }

    private static void killLeaderWhile(Cluster cluster, Topic topic, Runnable load) {
        Broker leader = leaderOf(cluster, topic);
        leader.kill();
        load.run();
        leader.start();
        awaitInSync(cluster, topic);
    }

    private static Broker leaderOf(Cluster cluster, Topic topic) {
        return cluster.broker(eventually()
                .until(
                        () -> cluster.clients()
                                .describe(topic.name())
                                .partitions()
                                .get(0)
                                .leader(),
                        Objects::nonNull)
                .id());
    }

    private static void awaitInSync(Cluster cluster, Topic topic) {
        for (Broker broker : cluster.brokers()) {
            eventually()
                    .until(() -> Tiering.partitions(broker, topic)
                            .valueStream()
                            .allMatch(partition -> partition.get("isr").size() == 3));
        }
    }

    /** All but the segment that an open transaction may hold back. */
    private static void awaitUploads(Cluster cluster, Topic topic) {
        var http = new Http(cluster.broker(1));
        eventually()
                .until(
                        () -> http.get("/topics/" + topic.name()).ok().get("partitions"),
                        partitions -> partitions
                                .valueStream()
                                .allMatch(partition ->
                                        partition.at("/tier/upload_lag_bytes").asLong(Long.MAX_VALUE) <= LOCAL_BYTES
                                                && partition
                                                                .at("/tier/local_start_offset")
                                                                .asLong()
                                                        > 0));
    }

    private static long localBytes(Broker broker, Topic topic) {
        return Segments.of(broker, topic.partition(0)).stream()
                .mapToLong(file -> file.toFile().length())
                .sum();
    }

    private static List<Written> readCommitted(Cluster cluster, Topic topic) {
        List<Written> read = new ArrayList<>();
        var ends = eventually().ignoreExceptions().until(() -> cluster.clients().endOffsets(topic), Objects::nonNull);
        try (var consumer =
                cluster.clients().consumer(Map.of("isolation.level", "read_committed", "auto.offset.reset", "none"))) {
            consumer.assign(topic.partitions());
            topic.partitions().forEach(partition -> consumer.seek(partition, 0));
            eventually().pollInterval(Duration.ofMillis(1)).until(() -> {
                for (var record : consumer.poll(Duration.ofMillis(50))) {
                    assertThat(record.value()).isEqualTo(PADDING);
                    read.add(new Written(record.partition(), record.offset(), record.key()));
                }
                return ends.entrySet().stream().allMatch(end -> consumer.position(end.getKey()) >= end.getValue());
            });
        }
        return sorted(read);
    }

    private static List<Written> sorted(List<Written> records) {
        return records.stream()
                .sorted(Comparator.comparing(Written::partition).thenComparing(Written::offset))
                .toList();
    }
}
