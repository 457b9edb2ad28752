package io.millrace.compat.formats;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Segments;
import io.millrace.compat.harness.Topic;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.ProducerState;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;

/** What every fixture holds: how it is written, and how it is found again. Fixtures that exist cannot gain anything. */
final class Content {
    private static final TopicPartition EVENTS = new TopicPartition("events", 0);
    private static final TopicPartition PRICES = new TopicPartition("prices", 0);
    private static final TopicPartition PAYMENTS = new TopicPartition("payments", 0);
    private static final ConfigResource ALL_BROKERS = new ConfigResource(ConfigResource.Type.BROKER, "");
    private static final ConfigResource MODERN_GROUP = new ConfigResource(ConfigResource.Type.GROUP, "consumer");
    private static final String PADDING = "x".repeat(200_000);
    private static final int EVENT_COUNT = 14;
    private static final int FIRST_EVENT_KEPT = 2;

    private final Cluster cluster;
    private final Clients clients;
    private final Admin admin;

    Content(Cluster cluster) {
        this.cluster = cluster;
        clients = cluster.clients();
        admin = clients.admin();
    }

    /** Nothing may expire while a test looks, however old the fixture is. */
    static Cluster.Builder plan(int brokers) {
        return Cluster.ofSize(brokers)
                .set("default.replication.factor", brokers)
                .set("log.retention.check.interval.ms", 3_600_000)
                .set("offsets.retention.minutes", Integer.MAX_VALUE)
                .set("offsets.topic.num.partitions", 2)
                .set("transaction.state.log.num.partitions", 2)
                .set("transaction.max.timeout.ms", Integer.MAX_VALUE)
                .set("authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer")
                .set("super.users", "User:ANONYMOUS")
                .set("balancer.enable", false)
                .set("log.cleaner.backoff.ms", 200);
    }

    void write() {
        writeEvents();
        writePrices();
        writePayments();
        for (String protocol : List.of("classic", "consumer")) {
            try (var consumer = clients.consumer(Map.of("group.id", protocol, "group.protocol", protocol))) {
                consumer.subscribe(List.of(EVENTS.topic()));
                Clients.poll(consumer, 1);
                consumer.commitSync(Map.of(EVENTS, new OffsetAndMetadata(5, "by " + protocol)));
            }
        }
        set(ALL_BROKERS, "message.max.bytes", "2000000");
        set(MODERN_GROUP, "consumer.session.timeout.ms", "50000");
        clients.fill(create("deleted", Map.of()), 3);
        get(admin.deleteTopics(List.of("deleted")).all());
    }

    void checkRecordsAndOffsets() {
        assertThat(get(admin.listTopics().names()))
                .contains("events", "prices", "payments")
                .doesNotContain("deleted");
        checkEvents();
        assertThat(clients.readAll(topic(PRICES)).stream()
                        .filter(record -> !record.key().equals("filler")))
                .extracting(record -> record.offset() + " " + record.key() + "=" + record.value())
                .containsExactly("1 tea=2", "3 rum=null");
        checkPayments();
        for (GroupType type : List.of(GroupType.CLASSIC, GroupType.CONSUMER)) {
            String group = type == GroupType.CLASSIC ? "classic" : "consumer";
            OffsetAndMetadata committed = get(admin.listConsumerGroupOffsets(group)
                            .partitionsToOffsetAndMetadata())
                    .get(EVENTS);
            assertThat(committed.offset() + " " + committed.metadata()).isEqualTo("5 by " + group);
            assertThat(get(admin.describeConsumerGroups(List.of(group)).all())
                            .get(group)
                            .type())
                    .isEqualTo(type);
        }
    }

    void check() {
        checkRecordsAndOffsets();
        assertThat(setting(new ConfigResource(ConfigResource.Type.TOPIC, "prices"), "cleanup.policy"))
                .isEqualTo("compact");
        assertThat(setting(ALL_BROKERS, "message.max.bytes")).isEqualTo("2000000");
        assertThat(setting(MODERN_GROUP, "consumer.session.timeout.ms")).isEqualTo("50000");
    }

    private void writeEvents() {
        create(EVENTS.topic(), Map.of("segment.bytes", "1048576", "retention.ms", "-1"));
        try (var producer = clients.producer(Map.of())) {
            for (int n = 0; n < EVENT_COUNT; n++) send(producer, EVENTS, "" + n, PADDING);
        }
        get(admin.deleteRecords(Map.of(EVENTS, RecordsToDelete.beforeOffset(FIRST_EVENT_KEPT)))
                .all());
    }

    private void checkEvents() {
        assertThat(clients.readAll(topic(EVENTS)))
                .allMatch(record -> record.value().equals(PADDING))
                .extracting(record -> record.offset() + "=" + record.key())
                .isEqualTo(IntStream.range(FIRST_EVENT_KEPT, EVENT_COUNT)
                        .mapToObj(n -> n + "=" + n)
                        .toList());
        assertThat(Segments.of(cluster.broker(1), EVENTS)).hasSize(3);
        assertThat(producersOf(EVENTS)).extracting(ProducerState::lastSequence).containsExactly(EVENT_COUNT - 1);

        long storedId = producersOf(EVENTS).get(0).producerId();
        try (var producer = clients.producer(Map.of())) {
            send(producer, EVENTS, "new", "");
        }
        assertThat(producersOf(EVENTS)).hasSize(2).anyMatch(producer -> producer.producerId() > storedId);
    }

    private void writePrices() {
        Topic prices = create(
                PRICES.topic(),
                Map.of(
                        "cleanup.policy",
                        "compact",
                        "segment.bytes",
                        "1048576",
                        "delete.retention.ms",
                        "9000000000000"));
        try (var producer = clients.producer(Map.of())) {
            send(producer, PRICES, "tea", "1");
            send(producer, PRICES, "tea", "2");
            send(producer, PRICES, "rum", "3");
            send(producer, PRICES, "rum", null);
            for (int n = 0; n < 6; n++) send(producer, PRICES, "filler", PADDING);
        }
        eventually().until(() -> clients.readAll(prices).get(0).offset() == 1);
    }

    private void writePayments() {
        create(PAYMENTS.topic(), Map.of("retention.ms", "-1"));
        try (var producer = transactional("settled")) {
            producer.beginTransaction();
            send(producer, PAYMENTS, "", "committed");
            producer.commitTransaction();
            producer.beginTransaction();
            send(producer, PAYMENTS, "", "aborted");
            producer.abortTransaction();
        }
        var abandoned = transactional("open");
        abandoned.beginTransaction();
        send(abandoned, PAYMENTS, "", "open");
        abandoned.close(Duration.ZERO);
    }

    /** The open transaction times out once the fixture is 25 days old; until then a successor aborts it. */
    private void checkPayments() {
        assertThat(clients.readValues(topic(PAYMENTS))).containsExactly("committed", "aborted", "open");
        assertThat(get(admin.describeTransactions(List.of("open")).description("open"))
                        .state())
                .isIn(TransactionState.ONGOING, TransactionState.PREPARE_ABORT, TransactionState.COMPLETE_ABORT);
        try (var successor = transactional("open")) {
            successor.beginTransaction();
            send(successor, PAYMENTS, "", "later");
            successor.commitTransaction();
        }
        try (var consumer = clients.consumer(Map.of("isolation.level", "read_committed"))) {
            consumer.assign(List.of(PAYMENTS));
            assertThat(Clients.poll(consumer, 2))
                    .extracting(ConsumerRecord::value)
                    .containsExactly("committed", "later");
        }
    }

    private KafkaProducer<String, String> transactional(String id) {
        var producer = clients.producer(Map.of("transactional.id", id, "transaction.timeout.ms", Integer.MAX_VALUE));
        producer.initTransactions();
        return producer;
    }

    private List<ProducerState> producersOf(TopicPartition partition) {
        return get(admin.describeProducers(List.of(partition)).partitionResult(partition))
                .activeProducers();
    }

    private Topic create(String name, Map<String, String> settings) {
        return clients.createTopic(new NewTopic(name, 1, (short) -1).configs(settings));
    }

    private Topic topic(TopicPartition partition) {
        return new Topic(partition.topic(), clients.describe(partition.topic()).topicId(), 1);
    }

    private void set(ConfigResource resource, String name, String value) {
        var change = new AlterConfigOp(new ConfigEntry(name, value), AlterConfigOp.OpType.SET);
        get(admin.incrementalAlterConfigs(Map.of(resource, List.of(change))).all());
    }

    private String setting(ConfigResource resource, String name) {
        return get(admin.describeConfigs(List.of(resource)).all())
                .get(resource)
                .get(name)
                .value();
    }

    private static void send(
            KafkaProducer<String, String> producer, TopicPartition partition, String key, String value) {
        get(producer.send(new ProducerRecord<>(partition.topic(), partition.partition(), key, value)));
    }
}
