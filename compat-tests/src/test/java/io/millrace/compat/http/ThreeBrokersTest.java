package io.millrace.compat.http;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.http.Http.each;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Patience;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Any broker answers for any partition or group, through the loss of another. */
@CompatTest
@Slow
@MillraceOnly("Kafka has no HTTP API")
class ThreeBrokersTest {
    private static final int PARTITIONS = 6;

    private static Cluster cluster;

    private final Set<String> seenOverHttp = new HashSet<>();
    private final Set<String> seenByJava = new HashSet<>();
    private final List<String> acknowledged = Collections.synchronizedList(new ArrayList<>());

    @BeforeAll
    static void start() {
        cluster = Cluster.ofSize(3)
                .set("offsets.topic.num.partitions", 3)
                .set("auto.create.topics.enable", false)
                .set("http.allowed.hosts", "front.example")
                .start();
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    void theQuickStartRunsAsWritten() throws IOException {
        cluster.start();
        QuickStartTest.run(cluster.broker(2));
        var http = new Http(cluster.broker(3));
        http.post("/produce", "{'topic':'absent','value':1}").refused(404, "unknown_topic", "topic");
        assertThat(http.raw("GET /brokers HTTP/1.0\r\nHost: FRONT.example\r\n\r\n"))
                .startsWith("HTTP/1.1 200");
    }

    @Test
    void anHttpAndAJavaConsumerSplitATopicThroughTheKillOfTheirCoordinator() {
        cluster.start();
        Topic topic = cluster.clients().createTopic(PARTITIONS, Map.of());
        var any = new Http(cluster.broker(1));
        any.post("/rewind", "{'group_id':'split','topic':'%s','to':'earliest'}", topic.name())
                .ok();
        int coordinator = any.get("/groups/split").ok().get("coordinator").asInt();
        var reader = new Http(cluster.broker(coordinator % 3 + 1));
        var writer = new Http(cluster.broker((coordinator + 1) % 3 + 1));
        reader.post("/subscribe", "{'group_id':'split','topics':['%s']}", topic.name())
                .ok();
        writer.get("/poll?group_id=split&wait_ms=0").ok();

        var stop = new AtomicBoolean();
        try (var consumer = cluster.clients()
                .consumer(Map.of("group.id", "split", "enable.auto.commit", true, "auto.commit.interval.ms", 100))) {
            consumer.subscribe(List.of(topic.name()));
            eventually()
                    .until(() ->
                            consume(reader, consumer) && consumer.assignment().size() == PARTITIONS / 2);
            var writing = CompletableFuture.runAsync(() -> produce(writer, topic, stop));
            eventually()
                    .failFast(writing::isDone)
                    .until(() -> consume(reader, consumer) && !seenOverHttp.isEmpty() && !seenByJava.isEmpty());

            cluster.broker(coordinator).kill();
            int enough = acknowledged.size() + 50 * PARTITIONS;
            eventually()
                    .failFast(writing::isDone)
                    .until(() -> consume(reader, consumer) && acknowledged.size() > enough);
            stop.set(true);
            Patience.get(writing);
            eventually()
                    .until(() -> consume(reader, consumer)
                            && acknowledged.stream()
                                    .allMatch(value -> seenOverHttp.contains(value) || seenByJava.contains(value)));
            eventually()
                    .until(() ->
                            consume(reader, consumer) && consumer.assignment().size() == PARTITIONS / 2);
        } finally {
            stop.set(true);
        }
        assertThat(cluster.clients().readAll(topic).stream()
                        .sorted(Comparator.comparingLong(record -> record.offset() * PARTITIONS + record.partition())))
                .as("each is stored once, in order")
                .map(record -> record.value())
                .isEqualTo(acknowledged);
        JsonNode brokers = writer.get("/brokers").ok();
        assertThat(each(brokers.get("brokers"), "state")).containsExactlyInAnyOrder("live", "live", "down");
        assertThat(brokers.get("under_replicated").asInt()).isPositive();
    }

    @Test
    void aKeyedProduceIsStoredOnceFromAnyBrokerThroughAFailoverAndARestart() {
        cluster.start();
        Topic topic = cluster.clients().createTopic(PARTITIONS, Map.of());
        String body = IdempotencyKeyTest.mixedRecords(topic.name(), 30);
        Function<Broker, JsonNode> send = broker ->
                IdempotencyKeyTest.produce(new Http(broker), "once", body).ok();
        List<CompletableFuture<JsonNode>> atOnce = cluster.brokers().stream()
                .map(broker ->
                        CompletableFuture.supplyAsync(() -> send.apply(broker), task -> new Thread(task).start()))
                .toList();
        JsonNode first = Patience.get(atOnce.get(0));
        assertThat(atOnce).map(Patience::get).containsOnly(first);

        cluster.broker(1).kill();
        assertThat(send.apply(cluster.broker(2))).isEqualTo(first);
        cluster.start();
        assertThat(send.apply(cluster.broker(1))).isEqualTo(first);
        assertThat(cluster.clients().readValues(topic)).hasSize(30);
    }

    private void produce(Http http, Topic topic, AtomicBoolean stop) {
        while (!stop.get()) {
            List<String> values = IntStream.range(0, PARTITIONS)
                    .mapToObj(n -> "" + (acknowledged.size() + n))
                    .toList();
            String records = IntStream.range(0, PARTITIONS)
                    .mapToObj(n -> "{'partition':" + n + ",'value':" + values.get(n) + "}")
                    .collect(joining(","));
            http.post("/produce", "{'topic':'%s','records':[%s]}", topic.name(), records)
                    .ok();
            acknowledged.addAll(values);
        }
    }

    /** One poll by each consumer. Always true, for use in a condition. */
    private boolean consume(Http http, KafkaConsumer<String, String> consumer) {
        consumer.poll(Duration.ofMillis(20)).forEach(record -> seenByJava.add(record.value()));
        Map<String, Long> offsets = new HashMap<>();
        for (JsonNode record : http.get("/poll?group_id=split&wait_ms=20").ok().get("records")) {
            seenOverHttp.add(record.get("value").asText());
            offsets.put(
                    "'" + record.get("topic").asText() + "-" + record.get("partition") + "'",
                    record.get("offset").asLong() + 1);
        }
        if (!offsets.isEmpty()) {
            assertThat(http.post(
                                    "/commit",
                                    "{'group_id':'split','offsets':%s}",
                                    offsets.toString().replace('=', ':'))
                            .status())
                    .isIn(200, 409);
        }
        return true;
    }
}
