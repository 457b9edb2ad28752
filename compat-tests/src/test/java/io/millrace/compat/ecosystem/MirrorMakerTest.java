package io.millrace.compat.ecosystem;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.Product;
import io.millrace.compat.harness.Scratch;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.RetriableException;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** MirrorMaker 2 copies from Apache Kafka to the broker under test. */
@CompatTest
@Slow
@LongRun
class MirrorMakerTest {
    private static final String ORDERS = "orders";
    private static final ConfigResource SETTINGS = new ConfigResource(ConfigResource.Type.TOPIC, ORDERS);

    @AutoClose
    private final Cluster source = Cluster.ofSize(1)
            .product(Product.KAFKA)
            .set("transaction.state.log.num.partitions", 1)
            .start();

    @AutoClose
    private final Cluster target = Cluster.ofSize(1).start();

    @Test
    void topicsSettingsAndGroupsArrive() throws IOException {
        Clients kafka = source.clients();
        Clients millrace = target.clients();
        Topic original = kafka.createTopic(new NewTopic(ORDERS, 2, (short) 1).configs(Map.of("retention.ms", "-1")));
        // Aborted records and markers take up offsets, so a group's position differs between the two sides.
        abortSomeOrders(kafka);
        writeOrders(kafka, 0, 100);
        readInGroup(kafka, "billing", 100);
        long halfway = Committed.records(kafka, original).stream()
                .filter(order -> order.key().equals("order-50"))
                .findFirst()
                .orElseThrow()
                .offset();
        get(kafka.admin()
                .alterConsumerGroupOffsets("behind", Map.of(original.partition(0), new OffsetAndMetadata(halfway)))
                .all());

        Topic copy;
        try (var mirror = startMirrorMaker()) {
            var description = patiently().until(() -> millrace.describe(ORDERS), found -> true);
            copy = new Topic(
                    ORDERS, description.topicId(), description.partitions().size());
            assertThat(retention(millrace)).isEqualTo("-1");

            var change = new AlterConfigOp(new ConfigEntry("retention.ms", "86400000"), AlterConfigOp.OpType.SET);
            get(kafka.admin()
                    .incrementalAlterConfigs(Map.of(SETTINGS, List.of(change)))
                    .all());
            writeOrders(kafka, 100, 120);
            readInGroup(kafka, "billing", 20);

            var ends = Map.of(copy.partition(0), 60L, copy.partition(1), 60L);
            patiently().untilAsserted(() -> {
                assertThat(Committed.offsets(millrace, "billing")).isEqualTo(ends);
                assertThat(Committed.offsets(millrace, "behind").get(copy.partition(0)))
                        .isBetween(0L, 25L);
                assertThat(retention(millrace)).isEqualTo("86400000");
            });
            mirror.terminate();
        }

        assertThat(contents(millrace.readAll(copy))).isEqualTo(contents(Committed.records(kafka, original)));
        assertThat(get(kafka.admin().listTopics().names())).containsExactly(ORDERS);
        writeOrders(millrace, 120, 122);
        assertThat(readInGroup(millrace, "billing", 2))
                .extracting(ConsumerRecord::key)
                .containsExactlyInAnyOrder("order-120", "order-121");
    }

    private ChildProcess startMirrorMaker() throws IOException {
        String settings =
                Files.readString(Checkout.root().resolve("compat-tests/src/test/resources/mirror-maker.properties"));
        Path file = Files.writeString(
                Scratch.directory("mirror").resolve("mirror.properties"),
                settings.replace("kafka-host:9092", source.bootstrap())
                        .replace("millrace-host:9092", target.bootstrap()));
        return Jvm.withKafka("4.3.2")
                .start("mirror-maker", "org.apache.kafka.connect.mirror.MirrorMaker", file, "--clusters", "millrace");
    }

    private static ConditionFactory patiently() {
        return eventually().pollInterval(Duration.ofMillis(250)).ignoreExceptionsInstanceOf(RetriableException.class);
    }

    private static void abortSomeOrders(Clients clients) {
        try (var producer = clients.producer(Map.of("transactional.id", "cancelled"))) {
            producer.initTransactions();
            producer.beginTransaction();
            for (int n = 0; n < 10; n++) {
                get(producer.send(new ProducerRecord<>(ORDERS, n % 2, "cancelled", "aborted")));
            }
            producer.abortTransaction();
        }
    }

    private static void writeOrders(Clients clients, int from, int until) {
        try (var producer = clients.producer(Map.of("linger.ms", 0))) {
            for (int n = from; n < until; n++) {
                var order = new ProducerRecord<>(ORDERS, n % 2, "order-" + n, n + " items");
                order.headers().add("trace", ("trace-" + n).getBytes(UTF_8));
                get(producer.send(order));
            }
        }
    }

    private static List<ConsumerRecord<String, String>> readInGroup(Clients clients, String group, int count) {
        try (var consumer = clients.consumer(Map.of("group.id", group, "isolation.level", "read_committed"))) {
            consumer.subscribe(List.of(ORDERS));
            var records = Clients.poll(consumer, count);
            consumer.commitSync();
            return records;
        }
    }

    private static String retention(Clients clients) {
        var settings = get(clients.admin().describeConfigs(List.of(SETTINGS)).all());
        return settings.get(SETTINGS).get("retention.ms").value();
    }

    /** Everything but the offsets, each partition in order. */
    private static List<List<?>> contents(List<ConsumerRecord<String, String>> records) {
        return records.stream()
                .sorted(Comparator.comparingInt(ConsumerRecord::partition))
                .<List<?>>map(record ->
                        List.of(record.partition(), record.timestamp(), record.key(), record.value(), record.headers()))
                .toList();
    }
}
