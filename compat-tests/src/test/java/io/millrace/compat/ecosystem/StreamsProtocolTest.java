package io.millrace.compat.ecosystem;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Scratch;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Tool;
import io.millrace.compat.harness.Topic;
import io.millrace.compat.http.Http;
import io.millrace.compat.metrics.Scrape;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyQueryMetadata;
import org.apache.kafka.streams.StoreQueryParameters;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.errors.InvalidStateStoreException;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.state.HostInfo;
import org.apache.kafka.streams.state.QueryableStoreTypes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Kafka Streams with {@code group.protocol=streams}, counting words, and the tools that show its group. */
@CompatTest
@Slow
class StreamsProtocolTest {
    private static final List<String> WORDS = List.of("ash", "beech", "cedar", "elm", "fir", "oak");

    private final String application = uniqueName("words");
    private final List<KafkaStreams> instances = new ArrayList<>();
    private final Broker broker;
    private final Clients clients;
    private final Topic words;

    StreamsProtocolTest(Broker broker, Clients clients) {
        this.broker = broker;
        this.clients = clients;
        words = clients.createTopic(2, Map.of());
        clients.alterGroup(
                application, Map.of("streams.num.standby.replicas", "1", "streams.initial.rebalance.delay.ms", "0"));
    }

    @AfterEach
    void stop() {
        instances.forEach(KafkaStreams::close);
    }

    @Test
    void twoInstancesShareTasksAndStandbysAndAnswerQueries() {
        sendWords();
        KafkaStreams first = start("streams", 1);
        KafkaStreams second = start("streams", 2);
        eventually().ignoreExceptions().untilAsserted(() -> {
            Set<Integer> serving = new HashSet<>();
            for (String word : WORDS) {
                KeyQueryMetadata where = first.queryMetadataForKey("counts", word, new StringSerializer());
                assertThat(where.standbyHosts())
                        .containsExactly(
                                new HostInfo(Broker.HOST, 3 - where.activeHost().port()));
                assertThat(count(instances.get(where.activeHost().port() - 1), word))
                        .isOne();
                serving.add(where.activeHost().port());
            }
            assertThat(serving).hasSize(2);
        });
        assertThat(tool("--describe --members --group " + application)).contains("ACTIVE: 0:", "STANDBY: 1:");

        second.close();
        sendWords();
        awaitCounts(first, 2);
        first.close();

        assertThat(Tool.GROUPS.run("--bootstrap-server", broker.address(), "--list", "--streams"))
                .containsPattern(application + " +Streams +streams");
        assertThat(tool("--reset-offsets --to-offset 0 --all-input-topics --dry-run --group " + application))
                .contains(words.name());
        assertThat(tool("--delete --delete-all-internal-topics --group " + application))
                .contains("successful");
        eventually()
                .untilAsserted(() -> assertThat(get(clients.admin().listTopics().names()))
                        .noneMatch(name -> name.startsWith(application + "-")));
    }

    @Test
    void anApplicationMovesFromTheClassicProtocolAndBack() {
        int total = 0;
        for (String protocol : List.of("classic", "streams", "classic")) {
            sendWords();
            KafkaStreams instance = start(protocol, 1);
            awaitCounts(instance, ++total);
            instance.close(CloseOptions.groupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP));
        }
    }

    @Test
    @MillraceOnly("Kafka has no HTTP API")
    void theHttpApiCommandLineAndMetricsShowTheGroup() {
        sendWords();
        KafkaStreams instance = start("streams", 1);
        var http = new Http(broker);
        awaitCounts(instance, 1);
        JsonNode group = eventually()
                .until(
                        () -> http.get("/groups/" + application).ok(),
                        shown -> shown.get("lag").asLong(-1) == 0
                                && shown.get("state").asText().equals("Stable"));
        assertThat(group.get("type").asText()).isEqualTo("streams");
        assertThat(group.at("/members/0/partitions"))
                .extracting(JsonNode::asText)
                .containsExactlyInAnyOrder(
                        words.name() + "-0",
                        words.name() + "-1",
                        application + "-by-word-repartition-0",
                        application + "-by-word-repartition-1");
        instance.close();
        sendWords();

        eventually()
                .until(() ->
                        Scrape.of(broker).value("consumer_lag_records{group='" + application + "'}") == WORDS.size());
        var describe = new ProcessBuilder(
                Checkout.millrace().toString(), "group", "describe", application, "--url", broker.httpUrl());
        assertThat(ChildProcess.start("millrace", describe).awaitSuccess())
                .containsPattern(application + " +streams +Empty +1 +sticky +6 ");
        http.post("/rewind", "{'group_id':'%s','to':'latest'}", application).ok();
        assertThat(http.get("/groups?search=" + application)
                        .ok()
                        .at("/groups/0/lag")
                        .asLong(-1))
                .isZero();
    }

    /** Each instance starts with no state of its own. Nothing listens on its endpoint's port, which only names it. */
    private KafkaStreams start(String protocol, int port) {
        var builder = new StreamsBuilder();
        builder.<String, String>stream(words.name())
                .groupBy((key, word) -> word, Grouped.as("by-word"))
                .count(Materialized.as("counts"));
        var settings = Map.of(
                "application.id",
                application,
                "bootstrap.servers",
                broker.address(),
                "group.protocol",
                protocol,
                "application.server",
                Broker.HOST + ":" + port,
                "commit.interval.ms",
                100,
                "state.dir",
                Scratch.directory("streams").toString(),
                "default.key.serde",
                Serdes.StringSerde.class,
                "default.value.serde",
                Serdes.StringSerde.class);
        var streams = new KafkaStreams(builder.build(), new StreamsConfig(settings));
        instances.add(streams);
        streams.start();
        return streams;
    }

    private void sendWords() {
        try (var producer = clients.producer(Map.of())) {
            WORDS.forEach(word -> get(producer.send(new ProducerRecord<>(words.name(), word, word))));
        }
    }

    private static void awaitCounts(KafkaStreams instance, long expected) {
        eventually()
                .ignoreExceptionsInstanceOf(InvalidStateStoreException.class)
                .untilAsserted(() -> assertThat(WORDS)
                        .extracting(word -> count(instance, word))
                        .containsOnly(expected));
    }

    private static Long count(KafkaStreams instance, String word) {
        return instance.store(StoreQueryParameters.fromNameAndType(
                        "counts", QueryableStoreTypes.<String, Long>keyValueStore()))
                .get(word);
    }

    private String tool(String arguments) {
        return Tool.STREAMS_GROUPS.run(
                (Object[]) ("--bootstrap-server " + broker.address() + " " + arguments).split(" ", -1));
    }
}
