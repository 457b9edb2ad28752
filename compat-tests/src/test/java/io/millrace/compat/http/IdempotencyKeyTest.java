package io.millrace.compat.http;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static io.millrace.compat.http.Http.each;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpServer;
import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.RawPartition;
import io.millrace.compat.harness.Topic;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

/** Sending a produce again under its {@code Idempotency-Key}. {@link ThreeBrokersTest} does so through a failover. */
@CompatTest
@MillraceOnly("Kafka has no HTTP API")
class IdempotencyKeyTest {
    private final Broker broker;
    private final Http http;
    private final Clients clients;
    private final String key = uniqueName("key");

    IdempotencyKeyTest(Broker broker, Clients clients) {
        this.broker = broker;
        this.http = new Http(broker);
        this.clients = clients;
    }

    /** @param body with ' for " */
    static Http.Reply produce(Http http, String key, String body) {
        return http.send("POST", "/produce", body.replace('\'', '"').getBytes(UTF_8), "Idempotency-Key", key);
    }

    /** Records with the values 0 and up, of which every other has a key. */
    static String mixedRecords(String topic, int count) {
        return IntStream.range(0, count)
                .mapToObj(n -> "{'value':" + n + (n % 2 == 0 ? "" : ",'key':'k" + n + "'") + "}")
                .collect(joining(",", "{'topic':'" + topic + "','records':[", "]}"));
    }

    @Test
    void consumersSeeOneRecordAsItWasSent() {
        Topic topic = clients.createTopic(1, Map.of("retention.ms", "-1"));
        String body = "{'topic':'" + topic.name() + "','key':'k','value':'v','timestamp':1234,'headers':{'h':'1'}}";
        assertThat(produce(http, key, body).ok())
                .isEqualTo(produce(http, key, body).ok());
        assertThat(clients.readAll(topic)).singleElement().satisfies(record -> {
            assertThat(record.key() + record.value() + record.timestamp()).isEqualTo("kv1234");
            assertThat(record.headers()).map(header -> header.key()).containsExactly("h");
        });
        assertThat(produce(http, key + "2", body).ok().get("offset").asInt()).isOne();
    }

    @Test
    void aRetryFindsItsRecordsAfterPartitionsWereAdded() {
        Topic topic = clients.createTopic(3, Map.of());
        String body = mixedRecords(topic.name(), 40);
        JsonNode first = produce(http, key, body).ok();
        get(clients.admin()
                .createPartitions(Map.of(topic.name(), NewPartitions.increaseTo(7)))
                .all());
        eventually()
                .until(() -> each(
                                produce(http, uniqueName("key"), mixedRecords(topic.name(), 14))
                                        .ok()
                                        .get("results"),
                                "partition")
                        .contains("6"));
        var grown = new Topic(topic.name(), topic.id(), 7);
        var before = clients.endOffsets(grown);

        assertThat(produce(http, key, body).ok()).isEqualTo(first);
        assertThat(clients.endOffsets(grown)).isEqualTo(before);
    }

    @Test
    void aRetryStoresOnlyWhatIsMissingThoughItsBatchesAreCutDifferently() {
        Topic topic = clients.createTopic(2, Map.of("max.message.bytes", "1000"));
        List<Integer> sizes = List.of(400, 400, 400, 400, 2000, 400);
        String body = sizes.stream()
                .map(size -> "{'partition':0,'value':'" + "x".repeat(size) + "'}")
                .collect(joining(",", "{'topic':'" + topic.name() + "','records':[{'partition':1,'value':'y'},", "]}"));
        Http.Reply partly = produce(http, key, body);
        partly.refused(413, "message_too_large", "records[5].value");
        assertThat(each(partly.json().get("results"), "offset")).containsExactly("0", "0", "1", "2", "3", null, null);

        var raise = new AlterConfigOp(new ConfigEntry("max.message.bytes", "100000"), AlterConfigOp.OpType.SET);
        get(clients.admin()
                .incrementalAlterConfigs(
                        Map.of(new ConfigResource(ConfigResource.Type.TOPIC, topic.name()), List.of(raise)))
                .all());
        eventually().until(() -> produce(http, key, body).status() == 200);
        assertThat(each(produce(http, key, body).ok().get("results"), "offset"))
                .containsExactly("0", "0", "1", "2", "3", "4", "5");
        assertThat(clients.readValues(topic)).hasSize(7);
    }

    @Test
    void aKeyWithAnotherBodyIsRefusedWhereverThatWouldGo() {
        Topic topic = clients.createTopic(2, Map.of());
        Topic other = clients.createTopic(1, Map.of());
        String body = "{'topic':'%s','partition':%d,'value':'%s'}";
        produce(http, key, body.formatted(topic.name(), 0, "a")).ok();
        for (String changed : List.of(
                body.formatted(topic.name(), 0, "b"),
                body.formatted(topic.name(), 1, "a"),
                body.formatted(other.name(), 0, "a"))) {
            produce(http, key, changed).refused(422, "idempotency_key_reused", "Idempotency-Key");
        }
        produce(http, "k".repeat(256), body.formatted(topic.name(), 0, "a"))
                .refused(400, "invalid_field", "Idempotency-Key");
        assertThat(clients.readValues(topic)).containsExactly("a");
        assertThat(clients.readValues(other)).isEmpty();
    }

    @Test
    void theTopicOfKeysTakesSettingsButKeepsItsCleanupPolicy() {
        produce(http, key, mixedRecords(clients.createTopic(2, Map.of()).name(), 4))
                .ok();

        setOnKeys("min.insync.replicas", "1");
        assertThatThrownBy(() -> setOnKeys("cleanup.policy", "compact"))
                .hasMessageContaining("must keep cleanup.policy=delete");
        assertThatThrownBy(() -> setOnKeys("remote.storage.enable", "true"))
                .hasMessageContaining("without remote storage");
    }

    private void setOnKeys(String name, String value) {
        var change = new AlterConfigOp(new ConfigEntry(name, value), AlterConfigOp.OpType.SET);
        var topic = new ConfigResource(ConfigResource.Type.TOPIC, "__idempotency_keys");
        get(clients.admin()
                .incrementalAlterConfigs(Map.of(topic, List.of(change)))
                .all());
    }

    @Test
    void onlyBrokersWriteKeys() {
        try (var partition = new RawPartition(broker, clients.createTopic(1, Map.of()))) {
            assertThat(partition.refusal(Batches.idempotent(1L << 62, 0, 0, "v")))
                    .isEqualTo(Errors.INVALID_RECORD);
        }
        produce(http, key, "{'topic':'__idempotency_keys','value':'v'}")
                .refused(400, "invalid_topic_exception", "topic");
    }

    @Test
    void theCommandLineSendsAgainAfterALostReplyAndA504() throws IOException {
        Topic topic = clients.createTopic(2, Map.of());
        var attempts = new AtomicInteger();
        HttpServer proxy = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        proxy.createContext("/produce", exchange -> {
            try (exchange) {
                Http.Reply reply = produce(
                        http,
                        exchange.getRequestHeaders().getFirst("Idempotency-Key"),
                        new String(exchange.getRequestBody().readAllBytes(), UTF_8));
                int attempt = attempts.incrementAndGet();
                if (attempt == 1) return;
                exchange.sendResponseHeaders(attempt == 2 ? 504 : reply.status(), 0);
                String json = attempt == 2
                        ? "{\"error\":\"outcome_unknown\"}"
                        : reply.json().toString();
                exchange.getResponseBody().write(json.getBytes(UTF_8));
            }
        });
        proxy.start();
        try {
            String url = "127.0.0.1:" + proxy.getAddress().getPort();
            var command =
                    new ProcessBuilder(Checkout.millrace().toString(), "produce", topic.name(), "a", "b", "--url", url);
            command.environment().put("JAVA_HOME", System.getProperty("java.home"));
            assertThat(ChildProcess.start("millrace", command).awaitSuccess()).contains("Stored 2 records");
        } finally {
            proxy.stop(0);
        }
        assertThat(attempts).hasValue(3);
        assertThat(clients.readValues(topic)).containsExactlyInAnyOrder("a", "b");
    }
}
