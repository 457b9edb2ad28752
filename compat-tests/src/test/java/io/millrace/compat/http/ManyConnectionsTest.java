package io.millrace.compat.http;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.get;
import static io.millrace.compat.http.Http.each;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Topic;
import java.net.http.HttpClient;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;

/** Connections are spread over the broker's event loops, and a client cannot tell. */
@CompatTest
@MillraceOnly("Kafka has no HTTP API")
class ManyConnectionsTest {
    private static final int CONNECTIONS = 6;

    @AutoClose
    private static Cluster cluster;

    private final Clients clients = cluster.clients();
    private final List<Http> connections;

    @BeforeAll
    static void start() {
        cluster = Cluster.ofSize(1).set("num.network.threads", 4).start();
    }

    ManyConnectionsTest() {
        connections = Stream.generate(() -> HttpClient.newBuilder()
                        .version(HttpClient.Version.HTTP_1_1)
                        .build())
                .limit(CONNECTIONS)
                .map(client -> new Http(cluster.broker(1), client, List.of()))
                .toList();
    }

    @Test
    void partitionsTakeTurnsAndHaveOneProducerEach() {
        Topic topic = clients.createTopic(CONNECTIONS, Map.of());
        Function<Http, JsonNode> produce = http ->
                http.post("/produce", "{'topic':'%s','value':1}", topic.name()).ok();
        assertThat(connections)
                .map(http -> produce.apply(http).get("partition").asInt())
                .containsExactly(0, 1, 2, 3, 4, 5);

        assertThat(atOnce(http -> http.post("/produce", "{'topic':'%s','partition':0,'value':1}", topic.name())
                        .ok()))
                .map(reply -> reply.get("offset").asInt())
                .containsExactlyInAnyOrder(1, 2, 3, 4, 5, 6);
        var first = new TopicPartition(topic.name(), 0);
        assertThat(get(clients.admin().describeProducers(List.of(first)).partitionResult(first))
                        .activeProducers())
                .hasSize(1);
    }

    @Test
    void overlappingAttemptsWithOneKeyStoreEachRecordOnce() {
        Topic topic = clients.createTopic(3, Map.of());
        String body = IdempotencyKeyTest.mixedRecords(topic.name(), 20);
        String key = uniqueName("key");
        List<JsonNode> replies =
                atOnce(http -> IdempotencyKeyTest.produce(http, key, body).ok());
        assertThat(replies).containsOnly(replies.get(0));
        assertThat(clients.readAll(topic)).hasSize(20);
    }

    /** Twice, since consumers are spread over the loops too. */
    @RepeatedTest(2)
    void aConsumerAnswersOnEveryConnection() {
        Topic topic = filledTopic();
        String group = uniqueName("group");
        connections
                .get(1)
                .post("/subscribe", "{'group_id':'%s','topics':['%s']}", group, topic.name())
                .ok();
        for (int offset = 0; offset < CONNECTIONS; offset++) {
            Http http = connections.get(offset);
            assertThat(each(
                            http.get("/poll?max_records=1&group_id=" + group)
                                    .ok()
                                    .get("records"),
                            "offset"))
                    .containsExactly("" + offset);
            http.post("/commit", "{'group_id':'%s','offsets':{'%s-0':%d}}", group, topic.name(), offset + 1)
                    .ok();
        }
        connections.get(0).post("/leave", "{'group_id':'%s'}", group).ok();
    }

    @Test
    void everyConnectionReadsRecordsAndSettlesAnothersJob() {
        Topic topic = filledTopic();
        assertThat(atOnce(http -> http.get("/topics/" + topic.name() + "/partitions/0/records")
                        .ok()))
                .allMatch(reply -> reply.get("records").size() == CONNECTIONS);
        assertThat(atOnce(http -> http.get("/topics/" + uniqueName("absent") + "/partitions/0/records")
                        .status()))
                .containsOnly(404);

        String queue = uniqueName("queue");
        connections
                .get(0)
                .post("/queues/" + queue + "/config", "{'config':{'share.auto.offset.reset':'earliest'}}")
                .ok();
        List<JsonNode> jobs = atOnce(
                http -> http.post("/receive", "{'group_id':'%s','topic':'%s','wait_ms':30000}", queue, topic.name())
                        .ok()
                        .at("/records/0"));
        assertThat(jobs).map(job -> job.get("offset").asInt()).containsExactlyInAnyOrder(0, 1, 2, 3, 4, 5);
        for (int i = 0; i < CONNECTIONS; i++) {
            connections
                    .get((i + 1) % CONNECTIONS)
                    .post("/ack", "{'receipt':'%s'}", jobs.get(i).get("receipt").asText())
                    .ok();
        }
    }

    private Topic filledTopic() {
        Topic topic = clients.createTopic(1, Map.of());
        connections
                .get(0)
                .post("/produce", IdempotencyKeyTest.mixedRecords(topic.name(), CONNECTIONS))
                .ok();
        return topic;
    }

    private <T> List<T> atOnce(Function<Http, T> call) {
        List<CompletableFuture<T>> calls = connections.stream()
                .map(http -> CompletableFuture.supplyAsync(() -> call.apply(http), task -> new Thread(task).start()))
                .toList();
        return calls.stream().map(CompletableFuture::join).toList();
    }
}
