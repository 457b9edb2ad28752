package io.millrace.compat.metrics;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.apache.kafka.clients.admin.RecordsToDelete.beforeOffset;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.RawPartition;
import io.millrace.compat.harness.Requests;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.CompressionType;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

@CompatTest
@MillraceOnly("Kafka has no HTTP port")
class MetricsTest {
    private static final Pattern METRIC = Pattern.compile("\\b(?:millrace|jvm|process|disk)_\\w+");

    private static Cluster single;
    private static Broker broker;
    private static Admin admin;

    @BeforeAll
    static void start() {
        single = Cluster.ofSize(1).set("offsets.topic.num.partitions", 1).start();
        broker = single.broker(1);
        admin = single.clients().admin();
    }

    @AfterAll
    static void stop() {
        single.close();
    }

    @Test
    void aParkedFetchGivesBackItsMemoryWhenItsClientLeaves() {
        Topic topic = single.clients().createTopic(1, Map.of());
        try (var quitter = broker.connect()) {
            // A small request is not counted.
            String padding = "x".repeat(20_000);
            quitter.send(
                    Requests.fetch(topic, Requests.from(0, 0))
                            .setMinBytes(1)
                            .setMaxWaitMs(600_000)
                            .setRackId(padding),
                    Requests.FETCH_VERSION);
            eventually().until(() -> Scrape.of(broker).value("request_memory_bytes") > 0);
        }

        eventually()
                .untilAsserted(() -> assertThat(Scrape.of(broker).value("request_memory_bytes"))
                        .isZero());
    }

    @Test
    void trafficIsCountedToTheByteUntilItsTopicIsDeleted() {
        Topic topic = single.clients().createTopic(1, Map.of("flush.messages", "1"));
        String label = "{topic='" + topic.name() + "'}";
        int size = Batches.of("a", "b").sizeInBytes();
        Scrape before = Scrape.of(broker);
        try (var partition = new RawPartition(broker, topic)) {
            partition.append(Batches.of("a", "b"));
            var byName = Requests.produce(topic, 0, Batches.of("c", "d"));
            partition.client().call(byName, 9, ProduceResponseData.class);
            assertThat(partition.fetch(2).records().sizeInBytes()).isEqualTo(size);
        }

        Scrape after = Scrape.of(broker);
        assertThat(after.value("topic_in_bytes_total" + label)).isEqualTo(2.0 * size);
        assertThat(after.value("topic_disk_bytes" + label)).isEqualTo(2.0 * size);
        assertThat(after.value("topic_out_bytes_total" + label)).isEqualTo(size);
        assertThat(after.value("topic_replicated_bytes_total" + label)).isZero();
        String produces = "requests_total{api='Produce'}";
        assertThat(after.value(produces))
                .isEqualTo(before.value(produces) + 2)
                .isEqualTo(after.value("request_duration_seconds_bucket{api='Produce',le='30.0'}"));
        assertThat(after.value("request_duration_seconds_sum{api='Produce'}")).isPositive();
        String syncs = "fsync_duration_seconds_count";
        assertThat(after.value(syncs)).isGreaterThanOrEqualTo(before.value(syncs) + 2);

        get(admin.deleteTopics(List.of(topic.name())).all());
        assertThat(Scrape.of(broker).text()).doesNotContain('"' + topic.name() + '"');
        String commits = "store_duration_seconds_count{operation='commit'}";
        // The store's thread counts a commit after it has passed the outcome on.
        eventually()
                .untilAsserted(
                        () -> assertThat(Scrape.of(broker).value(commits)).isGreaterThan(after.value(commits)));
    }

    @Test
    void recordsAreCountedOnceTheyAreStored() {
        Topic topic = single.clients().createTopic(1, Map.of());
        String series = "topic_in_records_total{topic='" + topic.name() + "'}";
        try (var partition = new RawPartition(broker, topic)) {
            partition.append(Batches.compressed(CompressionType.GZIP, "a", "b", "c"));
            long producerId = partition.newProducerId();
            for (int attempt = 0; attempt < 2; attempt++)
                partition.append(Batches.idempotent(producerId, 0, 0, "d", "e"));
            var overstated = Batches.edited(Batches.of("f"), batch -> batch.putInt(Batches.RECORD_COUNT_AT, 1000));
            assertThat(partition.refusal(overstated)).isEqualTo(Errors.INVALID_RECORD);
        }
        assertThat(Scrape.of(broker).value(series)).isEqualTo(5);

        var overHttp = HttpRequest.newBuilder(URI.create(broker.httpUrl() + "/produce"))
                .POST(BodyPublishers.ofString("{\"topic\": \"" + topic.name() + "\", \"value\": \"g\"}"))
                .build();
        assertThat(get(HttpClient.newHttpClient().sendAsync(overHttp, BodyHandlers.discarding()))
                        .statusCode())
                .isEqualTo(200);
        assertThat(Scrape.of(broker).value(series)).isEqualTo(6);
    }

    @Test
    void errorsAreCountedByApiAndKind() {
        Topic topic = single.clients().createTopic(1, Map.of("max.message.bytes", "100"));
        try (var partition = new RawPartition(broker, topic)) {
            assertThat(partition.refusal(Batches.of("x".repeat(200)))).isEqualTo(Errors.MESSAGE_TOO_LARGE);
            partition.fetch(99);
        }
        assertThatThrownBy(() -> single.clients().createTopic(new NewTopic(topic.name(), 1, (short) 1)))
                .isInstanceOf(TopicExistsException.class);

        Scrape scrape = Scrape.of(broker);
        assertThat(List.of(
                        "api='Produce',error='MESSAGE_TOO_LARGE'",
                        "api='Fetch',error='OFFSET_OUT_OF_RANGE'",
                        "api='CreateTopics',error='TOPIC_ALREADY_EXISTS'"))
                .allMatch(labels -> scrape.value("request_errors_total{" + labels + "}") == 1);
    }

    @Test
    void lagFollowsAGroupWhateverItIsCalled() {
        String group = "a\"} 1\nforged_total{b=\"\\ é<b>";
        String label = "{group='a\\'} 1\\nforged_total{b=\\'\\\\ é<b>'}";
        Topic topic = single.clients().createTopic(1, Map.of());
        long hourAgoMs = System.currentTimeMillis() - 3_600_000;
        try (var producer = single.clients().producer(Map.of())) {
            for (int n = 0; n < 10; n++) get(producer.send(new ProducerRecord<>(topic.name(), 0, hourAgoMs, "k", "v")));
        }

        commit(group, topic, 3);
        Scrape behind = scrapeWithLag();
        assertThat(behind.value("consumer_lag_records" + label)).isEqualTo(7);
        assertThat(behind.value("consumer_lag_seconds" + label)).isBetween(3600.0, 3900.0);
        assertThat(behind.has("forged_total")).isFalse();

        commit(group, topic, 10);
        Scrape caughtUp = scrapeWithLag();
        assertThat(caughtUp.value("consumer_lag_records" + label)).isZero();
        assertThat(caughtUp.value("consumer_lag_seconds" + label)).isZero();

        get(admin.deleteConsumerGroups(List.of(group)).all());
        assertThat(scrapeWithLag().text()).doesNotContain("forged");
    }

    @Test
    void lagCountsPartitionsWithNoCommitAndNoDeletedRecords() {
        Topic topic = single.clients().createTopic(2, Map.of());
        try (var producer = single.clients().producer(Map.of())) {
            for (int n = 0; n < 20; n++) get(producer.send(new ProducerRecord<>(topic.name(), n % 2, "k", "v")));
        }
        commit("halfway", topic, 2);
        assertThat(scrapeWithLag().value("consumer_lag_records{group='halfway'}"))
                .isEqualTo(8 + 10);

        get(admin.deleteRecords(Map.of(topic.partition(0), beforeOffset(7), topic.partition(1), beforeOffset(9)))
                .all());
        assertThat(scrapeWithLag().value("consumer_lag_records{group='halfway'}"))
                .isEqualTo(3 + 1);
    }

    @Test
    void labelsAreBounded() {
        Topic topic = single.clients().createTopic(1, Map.of());
        single.clients().fill(topic, 5);
        List<String> names = IntStream.range(0, 1001).mapToObj(n -> "many-" + n).toList();
        List<String> groups =
                IntStream.range(0, 5000).mapToObj(n -> "g".repeat(300) + n).toList();
        commit("furthest", topic, 0);
        groups.stream()
                .map(group ->
                        admin.alterConsumerGroupOffsets(group, Map.of(topic.partition(0), new OffsetAndMetadata(4))))
                .toList()
                .forEach(result -> get(result.all()));
        get(admin.createTopics(names.stream()
                        .map(name -> new NewTopic(name, 1, (short) 1))
                        .toList())
                .all());
        try {
            Scrape scrape = scrapeWithLag();
            assertThat(scrape.value("consumer_groups")).isGreaterThan(5000);
            assertThat(scrape.series().keySet())
                    .filteredOn(series -> series.startsWith("millrace_topic_disk_bytes"))
                    .hasSize(1001)
                    .contains("millrace_topic_disk_bytes{topic=\"(other)\"}");
            assertThat(scrape.series().keySet())
                    .filteredOn(series -> series.startsWith("millrace_consumer_lag_records"))
                    .hasSize(1000)
                    .allMatch(series -> series.length() < 300);
            assertThat(scrape.value("consumer_lag_records{group='furthest'}")).isEqualTo(5);
        } finally {
            get(admin.deleteConsumerGroups(groups).all());
            get(admin.deleteTopics(names).all());
        }
    }

    @Test
    void everyMetricInTheRulesAndTheManualExists() throws IOException {
        Topic topic = single.clients().createTopic(1, Map.of());
        commit("documented", topic, 0);
        assertThatThrownBy(() -> get(admin.deleteTopics(List.of("absent")).all()));
        Scrape scrape = scrapeWithLag();
        Set<String> documented = metricsIn(Files.readString(Checkout.root().resolve("docs/guides/monitoring.md")));

        // These need etcd, SASL, damage, a link, a queue or a bucket.
        // OutageReportsTest, LoginAnswersTest, RepairTest, LinkRoutesTest, QueueTest and TieredTopicTest read them.
        String conditional =
                "millrace_(store_(size|quota)_bytes|logins_total|damage_(first|last)_offset|(link|queue|remote)_.+)";
        Predicate<String> exists = name -> scrape.has(name) || name.matches(conditional);

        assertThat(documented).allMatch(exists);
        assertThat(metricsIn(Files.readString(Checkout.root().resolve("conf/alerts.yml"))))
                .isNotEmpty()
                .allMatch(exists);
        assertThat(scrape.text().lines().filter(line -> line.startsWith("# TYPE millrace_")))
                .allMatch(line -> documented.containsAll(metricsIn(line)));
    }

    @Test
    void everyRuleFiresWhenItShouldAndNotBefore() throws IOException {
        Path cases = Checkout.root().resolve("compat-tests/src/test/resources/alerts-test.yml");
        List<String> alerts = Pattern.compile("alert: (\\w+)")
                .matcher(Files.readString(Checkout.root().resolve("conf/alerts.yml")))
                .results()
                .map(rule -> "alertname: " + rule.group(1) + "\n")
                .toList();

        assertThat(Files.readString(cases)).contains(alerts);
        ChildProcess.start("promtool", new ProcessBuilder("promtool", "test", "rules", cases.toString()))
                .awaitSuccess();
    }

    @Test
    void probesTakeAnyHostButMetricsDoNot() {
        assertThat(Scrape.get(broker, "/health/live", "probe.example")).startsWith("HTTP/1.1 200");
        assertThat(Scrape.get(broker, "/health/ready", "probe.example")).startsWith("HTTP/1.1 200");
        assertThat(Scrape.get(broker, "/metrics", "probe.example"))
                .startsWith("HTTP/1.1 403")
                .contains("http.allowed.hosts");
    }

    @Test
    @Slow
    @LongRun
    void theLossOfABrokerAndOfEtcdShows() {
        try (var cluster = Cluster.ofSize(3).start()) {
            Broker controller = cluster.brokers().stream()
                    .filter(each -> Scrape.of(each).value("controller") == 1)
                    .findFirst()
                    .orElseThrow();
            Broker witness = cluster.broker(controller.id() % 3 + 1);
            Topic topic = cluster.clients().createTopic(new NewTopic("copied", 3, (short) 3));
            cluster.clients().createTopic(new NewTopic("alone", Map.of(0, List.of(controller.id()))));
            cluster.clients().fill(topic, 30);
            Scrape healthy = Scrape.of(witness);
            assertThat(healthy.value("topic_replicated_bytes_total{topic='copied'}"))
                    .isPositive();
            // It leads one of the three partitions, and copies the others.
            assertThat(healthy.value("topic_in_records_total{topic='copied'}")).isEqualTo(10);
            assertThat(healthy.value("topic_out_bytes_total{topic='copied'}")).isZero();
            assertThat(healthy.value("cluster_under_replicated_partitions")).isZero();

            controller.kill();
            eventually().untilAsserted(() -> {
                Scrape hurt = Scrape.of(witness);
                assertThat(hurt.value("cluster_live_brokers")).isEqualTo(2);
                assertThat(hurt.value("cluster_under_replicated_partitions")).isEqualTo(3);
                assertThat(hurt.value("cluster_offline_partitions")).isEqualTo(1);
                assertThat(List.of("isr_shrinks", "leader_elections", "controller_elections"))
                        .map(counter -> "cluster_" + counter + "_total")
                        .allMatch(counter -> hurt.value(counter) > healthy.value(counter));
            });

            controller.start();
            eventually().untilAsserted(() -> {
                Scrape healed = Scrape.of(witness);
                assertThat(healed.value("cluster_under_replicated_partitions")).isZero();
                assertThat(healed.value("cluster_offline_partitions")).isZero();
                assertThat(healed.value("cluster_isr_expansions_total")).isGreaterThanOrEqualTo(3);
            });

            String failures = "store_failures_total{operation='lease'}";
            double failedBefore = Scrape.of(witness).value(failures);
            cluster.etcd().kill();
            eventually().until(() -> Scrape.of(witness).value(failures) > failedBefore);
            assertThat(Scrape.get(witness, "/health/ready", Broker.HOST)).startsWith("HTTP/1.1 200");

            // Without etcd the hand-over lasts until its timeout, which leaves time to look.
            witness.process().signal("TERM");
            eventually()
                    .until(() ->
                            Scrape.get(witness, "/health/ready", Broker.HOST).startsWith("HTTP/1.1 503"));
            assertThat(Scrape.get(witness, "/health/live", Broker.HOST)).startsWith("HTTP/1.1 200");
        }
    }

    /** A scrape leaves lag out, and says so, while the groups load. */
    private static Scrape scrapeWithLag() {
        return eventually().until(() -> Scrape.of(broker), scrape -> scrape.value("consumer_lag_stale_groups") == 0);
    }

    private static void commit(String group, Topic topic, long offset) {
        get(admin.alterConsumerGroupOffsets(group, Map.of(topic.partition(0), new OffsetAndMetadata(offset)))
                .all());
    }

    private static Set<String> metricsIn(String text) {
        Set<String> names = new TreeSet<>();
        METRIC.matcher(text).results().forEach(name -> names.add(name.group()));
        return names;
    }
}
