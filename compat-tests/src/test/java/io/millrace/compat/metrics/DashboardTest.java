package io.millrace.compat.metrics;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.RawPartition;
import io.millrace.compat.harness.Security;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.http.Http;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.junit.jupiter.api.Test;

/** The Grafana dashboard's queries, and those in the guide's table of JMX names, on a Prometheus that scrapes a broker. */
@CompatTest
@Slow
@MillraceOnly("Kafka has no HTTP port")
class DashboardTest {
    private static final String WHOLE = "whole";

    /** A scrape job with the same broker, and another that does not answer. */
    private static final String PARTIAL = "partial";

    private static final List<String> NEED_ETCD = List.of(
            "Live brokers",
            "Controllers",
            "Partitions",
            "Offline partitions",
            "Under min ISR",
            "Under-replicated",
            "Partitions at risk");
    private static final List<String> ZERO_NEEDS_EVERY_BROKER = List.of(
            "Damaged replicas",
            "Offline or unwritable replicas",
            "Offline directories",
            "Groups with unknown lag",
            "Bytes out",
            "Refusals",
            "Throttling");

    private final List<JsonNode> panels;

    DashboardTest() throws IOException {
        panels = new ObjectMapper()
                .readTree(Checkout.root().resolve("conf/grafana-dashboard.json").toFile())
                .get("panels")
                .valueStream()
                .filter(panel -> panel.has("targets"))
                .toList();
    }

    @Test
    @LongRun
    void everyQueryDrawsWhatIsKnownAndNothingElse() throws IOException {
        try (var cluster = Cluster.ofSize(1)
                        .withEtcd()
                        .secured(Security.saslPlaintext())
                        .set("default.replication.factor", 1)
                        .set("offsets.topic.num.partitions", 1)
                        .start();
                var source = Cluster.ofSize(1).start();
                var prometheus = new Prometheus(scraping(cluster.broker(1), cluster.addBroker(2)));
                var partition =
                        new RawPartition(cluster.broker(1), cluster.clients().createTopic(1, Map.of()))) {
            var start = Map.of(partition.topic().partition(0), new OffsetAndMetadata(0));
            get(cluster.clients()
                    .admin()
                    .alterConsumerGroupOffsets("readers", start)
                    .all());
            link(cluster.broker(1), source);
            List<String> fromJmx = queriesForJmxNames();

            eventually().pollInterval(Duration.ofMillis(500)).untilAsserted(() -> {
                partition.append(Batches.of("a"));
                partition.refusal(Batches.edited(Batches.of("a"), batch -> batch.putInt(Batches.RECORD_COUNT_AT, 2)));
                assertThat(prometheus.query("up")).hasSize(3);
                assertThat(blank(prometheus, WHOLE)).isEmpty();
                assertThat(blank(prometheus, PARTIAL)).containsExactlyInAnyOrderElementsOf(ZERO_NEEDS_EVERY_BROKER);
            });
            assertThat(fromJmx)
                    .hasSizeGreaterThan(30)
                    .noneMatch(query -> prometheus.query(query).isEmpty());

            cluster.etcd().kill();
            eventually()
                    .until(() ->
                            prometheus.query("max(millrace_store_available)").equals(List.of(0.0)));
            assertThat(blank(prometheus, WHOLE)).containsAll(NEED_ETCD).doesNotContain("Metadata store");

            cluster.broker(1).kill();
            eventually().until(() -> prometheus.query("max(up)").equals(List.of(0.0)));
            assertThat(blank(prometheus, WHOLE))
                    .containsAll(ofType("stat")
                            .map(panel -> panel.get("title").asText())
                            .filter(title -> !title.equals("Brokers not answering"))
                            .toList())
                    .doesNotContain("Brokers not answering");
        }
    }

    /** Over a range Grafana shows the last value that it had, and it gives a missing one the first threshold's colour. */
    @Test
    void aMissingValueIsNotDrawnAsHealthy() {
        assertThat(ofType("stat")).isNotEmpty().allSatisfy(panel -> {
            assertThat(panel.at("/targets/0/instant").asBoolean()).isTrue();
            assertThat(panel.at("/fieldConfig/defaults/noValue").asText()).isEqualTo("Unknown");
            assertThat(panel.at("/fieldConfig/defaults/thresholds/steps/0/color")
                            .asText())
                    .isEqualTo("text");
        });
        assertThat(ofType("timeseries"))
                .isNotEmpty()
                .allMatch(panel ->
                        !panel.at("/fieldConfig/defaults/custom/spanNulls").asBoolean(true));
    }

    private static void link(Broker broker, Cluster source) {
        String login = Security.ADMIN + ":" + Security.passwordOf(Security.ADMIN);
        var header = List.of("Authorization", "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8)));
        new Http(broker, HttpClient.newHttpClient(), header)
                .post("/links", "{'name':'old','from':'%s'}", source.bootstrap())
                .ok();
    }

    private Stream<JsonNode> ofType(String type) {
        return panels.stream().filter(panel -> panel.get("type").asText().equals(type));
    }

    /** The titles of the panels with a query that draws nothing. */
    private List<String> blank(Prometheus prometheus, String job) {
        return panels.stream()
                .filter(panel -> panel.findValuesAsText("expr").stream()
                        .map(query -> query.replace("$job", job).replace("$__rate_interval", "1m"))
                        .anyMatch(query -> prometheus.query(query).isEmpty()))
                .map(panel -> panel.get("title").asText())
                .toList();
    }

    private static List<String> queriesForJmxNames() throws IOException {
        return Files.readAllLines(Checkout.root().resolve("docs/guides/monitoring.md")).stream()
                .filter(line -> line.contains(":type="))
                .map(row -> row.split("\\|", -1)[2].replace("`", ""))
                .toList();
    }

    private static String scraping(Broker running, Broker down) {
        String job = """
                - job_name: %s
                  basic_auth: {username: %s, password: %s}
                  static_configs: [{targets: [%s]}]
                """;
        String password = Security.passwordOf(Security.ADMIN);
        return "global: {scrape_interval: 1s}\nscrape_configs:\n"
                + job.formatted(WHOLE, Security.ADMIN, password, target(running))
                + job.formatted(PARTIAL, Security.ADMIN, password, target(running) + ", " + target(down));
    }

    private static String target(Broker broker) {
        return '"' + URI.create(broker.httpUrl()).getAuthority() + '"';
    }
}
