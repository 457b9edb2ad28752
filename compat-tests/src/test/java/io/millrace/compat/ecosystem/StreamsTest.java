package io.millrace.compat.ecosystem;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.Scratch;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.JoinWindows;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Kafka Streams with {@code exactly_once_v2}: orders are joined with payments and counted by shop and minute. */
@CompatTest
@Slow
class StreamsTest {
    private static final Duration MINUTE = Duration.ofMinutes(1);

    private final String application = uniqueName("shops");
    private final long startMs = (System.currentTimeMillis() / MINUTE.toMillis() - 10) * MINUTE.toMillis();
    private final Broker broker;
    private final Clients clients;
    private final Topic orders;
    private final Topic payments;
    private final Topic sales;

    StreamsTest(Broker broker, Clients clients) {
        this.broker = broker;
        this.clients = clients;
        orders = clients.createTopic(2, Map.of());
        payments = clients.createTopic(2, Map.of());
        sales = clients.createTopic(1, Map.of());
    }

    static List<String> protocols() {
        return Boolean.getBoolean("millrace.long") ? List.of("classic", "streams") : List.of("classic");
    }

    @ParameterizedTest
    @MethodSource("protocols")
    void aJoinAndAWindowedCountCarryOnFromTheirChangelogs(String protocol) {
        send(orders, 0, "a", "north");
        send(orders, 0, "b", "north");
        send(orders, 0, "unpaid", "north");
        send(payments, 0, "a", "paid");
        send(payments, 0, "b", "paid");
        send(orders, 1, "c", "north");
        send(orders, 1, "d", "south");
        send(orders, 1, "paid-later", "north");
        send(payments, 1, "c", "paid");
        send(payments, 1, "d", "paid");
        runUntil(protocol, "north 0: 1", "north 0: 2", "north 1: 1", "south 1: 1");

        // The second run has no local state: both the waiting order and the count must come from the broker.
        send(payments, 1, "paid-later", "paid");
        runUntil(protocol, "north 0: 1", "north 0: 2", "north 1: 1", "south 1: 1", "north 1: 2");

        var changelog = new ConfigResource(ConfigResource.Type.TOPIC, application + "-counts-changelog");
        var settings = get(clients.admin().describeConfigs(List.of(changelog)).all());
        assertThat(settings.get(changelog).get("cleanup.policy").value()).isEqualTo("compact,delete");
    }

    private void runUntil(String protocol, String... expected) {
        var builder = new StreamsBuilder();
        builder.<String, String>stream(orders.name())
                .join(
                        builder.<String, String>stream(payments.name()),
                        (shop, payment) -> shop,
                        JoinWindows.ofTimeDifferenceAndGrace(MINUTE, Duration.ofHours(1)))
                .groupBy((order, shop) -> shop, Grouped.as("by-shop"))
                .windowedBy(TimeWindows.ofSizeAndGrace(MINUTE, Duration.ofHours(1)))
                .count(Materialized.as("counts"))
                .toStream()
                .map((shop, count) -> KeyValue.pair(
                        shop.key(),
                        "%s %d: %d"
                                .formatted(shop.key(), (shop.window().start() - startMs) / MINUTE.toMillis(), count)))
                .to(sales.name());
        var settings = Map.of(
                "application.id",
                application,
                "group.protocol",
                protocol,
                "bootstrap.servers",
                broker.address(),
                "processing.guarantee",
                "exactly_once_v2",
                "state.dir",
                Scratch.directory("streams").toString(),
                "statestore.cache.max.bytes",
                0,
                "default.key.serde",
                Serdes.StringSerde.class,
                "default.value.serde",
                Serdes.StringSerde.class,
                // Streams does not leave its group on closing. Under one name, the second run need not wait for that.
                "group.instance.id",
                "only");
        try (var streams = new KafkaStreams(builder.build(), new StreamsConfig(settings))) {
            streams.start();
            eventually()
                    .pollInterval(Duration.ofMillis(300))
                    .until(() -> Committed.values(clients, sales).size() >= expected.length);
        }
        assertThat(Committed.values(clients, sales)).containsExactlyInAnyOrder(expected);
    }

    private void send(Topic topic, int minute, String key, String value) {
        try (var producer = clients.producer(Map.of())) {
            get(producer.send(
                    new ProducerRecord<>(topic.name(), null, startMs + minute * MINUTE.toMillis(), key, value)));
        }
    }
}
