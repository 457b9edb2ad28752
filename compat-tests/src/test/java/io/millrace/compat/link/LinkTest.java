package io.millrace.compat.link;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.apache.kafka.clients.admin.RecordsToDelete.beforeOffset;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Patience;
import io.millrace.compat.harness.Product;
import io.millrace.compat.harness.RawPartition;
import io.millrace.compat.harness.Segments;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.StreamsRequests;
import io.millrace.compat.harness.Topic;
import io.millrace.coordinator.loopback.Ports;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Links from one Apache Kafka to one Millrace. Each test has a link and topics of its own. */
@Slow
@CompatTest
@MillraceOnly("Kafka has no links")
class LinkTest {
    private static final long DAY_MS = 86_400_000;

    private static Cluster kafka;
    private static Cluster millrace;
    private static Clients source;
    private static Clients copy;

    private final LinkCli link = new LinkCli(millrace.broker(1));
    private final String prefix = Clients.uniqueName("scene") + "_";

    @BeforeAll
    static void start() {
        kafka = Cluster.ofSize(1)
                .product(Product.KAFKA)
                .set("log.retention.hours", 2160)
                .set("log.cleaner.backoff.ms", 100)
                .start();
        millrace = Cluster.ofSize(1)
                .set("log.retention.check.interval.ms", 100)
                .set("offsets.topic.num.partitions", 2)
                .start();
        source = kafka.clients();
        copy = millrace.clients();
    }

    @AfterAll
    static void stop() {
        millrace.close();
        kafka.close();
    }

    @Test
    void batchesSettingsAndOffsetsArriveAsTheyAre() {
        Topic mixed = create("a.replica", 1, Map.of("max.message.bytes", "4000000"));
        Topic stamped =
                create("_schemas", 1, Map.of("message.timestamp.type", "LogAppendTime", "flush.messages", "1000"));
        Topic trimmed = create("trimmed", 2, Map.of());
        try (var partition = new RawPartition(kafka.broker(1), mixed)) {
            for (CompressionType codec : CompressionType.values())
                partition.append(Batches.at(codec, System.currentTimeMillis() - 60 * DAY_MS));
            partition.append(Batches.of("x".repeat(3_000_000)));
        }
        get(source.admin()
                .incrementalAlterConfigs(Map.of(resourceOf(mixed), List.of(set("max.message.bytes", "1000"))))
                .all());
        source.fill(stamped, 3);
        try (var producer = source.producer(Map.of("linger.ms", 1000))) {
            var sent = IntStream.range(0, 510)
                    .mapToObj(n -> producer.send(new ProducerRecord<>(trimmed.name(), n < 10 ? 0 : 1, null, "v" + n)))
                    .toList();
            producer.flush();
            sent.forEach(Patience::get);
        }
        get(source.admin()
                .deleteRecords(Map.of(trimmed.partition(0), beforeOffset(4), trimmed.partition(1), beforeOffset(500)))
                .all());
        String group = prefix + "readers";
        commit(
                source,
                group,
                Map.of(
                        mixed.partition(0),
                        new OffsetAndMetadata(2, "note"),
                        stamped.partition(0),
                        new OffsetAndMetadata(999)));

        assertThat(runCreate("--dry-run"))
                .contains("Nothing was changed", "3 topic(s) with 4 partition(s)", "1 group(s)", "flush.messages");
        assertThat(get(copy.admin().listTopics().names())).noneMatch(name -> name.startsWith(prefix));
        assertThat(runCreate()).contains("is copying 3 topic(s)");
        Topic late = create("late", 1, Map.of());
        get(source.admin()
                .createPartitions(Map.of(stamped.name(), NewPartitions.increaseTo(2)))
                .all());
        source.fill(late, 5);
        assertThat(link.run("verify").succeeded()).contains("the same as the source, in 6 partition(s) and 1 group(s)");

        assertThat(bytesOf(millrace, mixed)).isEqualTo(bytesOf(kafka, mixed));
        assertThat(bytesOf(millrace, stamped)).isEqualTo(bytesOf(kafka, stamped));
        assertThatThrownBy(() -> copy.fill(late, 1))
                .hasMessageContaining("read-only copy, made by the link " + link.name());
        assertThatThrownBy(() -> get(copy.admin()
                        .incrementalAlterConfigs(Map.of(resourceOf(late), List.of(set("retention.ms", "1"))))
                        .all()))
                .isInstanceOf(PolicyViolationException.class);
        assertThatThrownBy(() -> get(copy.admin()
                        .createPartitions(Map.of(late.name(), NewPartitions.increaseTo(2)))
                        .all()))
                .isInstanceOf(PolicyViolationException.class);

        assertThat(link.promote()).contains("4 topic(s) are now writable");
        assertThat(offsetsOf(copy, group))
                .isEqualTo(Map.of(
                        mixed.partition(0),
                        new OffsetAndMetadata(2, "note"),
                        stamped.partition(0),
                        new OffsetAndMetadata(3)));
        assertThat(copy.endOffsets(trimmed)).isEqualTo(Map.of(trimmed.partition(0), 10L, trimmed.partition(1), 500L));
        assertThat(copy.readValues(trimmed)).containsExactly("v4", "v5", "v6", "v7", "v8", "v9");
        Config settings = get(copy.admin()
                        .describeConfigs(List.of(resourceOf(mixed)))
                        .all())
                .get(resourceOf(mixed));
        assertThat(settings.get("retention.ms").value()).isEqualTo(Long.toString(90 * DAY_MS));
        assertThat(bytesOf(millrace, mixed)).isEqualTo(bytesOf(kafka, mixed));
        assertThat(link.run("status", "--json").succeeded()).contains("\"state\":\"ended\"");
    }

    @Test
    void aStreamsGroupGoesOnFromItsOffsets() {
        Topic clicks = create("clicks", 1, Map.of());
        source.fill(clicks, 5);
        String group = prefix + "application";
        var offsets = Map.of(clicks.partition(0), new OffsetAndMetadata(3, "stream time"));
        var join = StreamsRequests.join(group, "thread", StreamsRequests.reading("0", clicks.name()));
        commit(source, group, offsets);
        try (var client = kafka.broker(1).connect()) {
            client.call(join, 1, ApiMessage.class);
            client.call(StreamsRequests.heartbeat(group, "thread", -1), 1, ApiMessage.class);
        }
        assertThat(get(source.admin().describeStreamsGroups(List.of(group)).all()))
                .containsKey(group);

        runCreate();
        link.promote();
        try (var client = millrace.broker(1).connect()) {
            client.call(join, 1, ApiMessage.class);
        }

        assertThat(get(copy.admin().describeStreamsGroups(List.of(group)).all())
                        .get(group)
                        .members())
                .hasSize(1);
        assertThat(offsetsOf(copy, group)).isEqualTo(offsets);
    }

    @Test
    void aNewProducerIsNotTakenForAnImportedOne() {
        Topic topic = create("ids", 1, Map.of());
        try (var partition = new RawPartition(kafka.broker(1), topic)) {
            partition.append(Batches.idempotent(0, 0, 0, "old"));
        }
        createLink();
        link.promote();

        try (var partition = new RawPartition(millrace.broker(1), copied(topic))) {
            assertThat(partition.append(Batches.idempotent(0, 0, 0, "new"))).isEqualTo(1);
            assertThat(partition.append(Batches.idempotent(0, 0, 0, "new"))).isEqualTo(1);
            assertThat(partition.newProducerId()).isBetween(1L << 48, 1L << 53);
        }
    }

    @Test
    void aCompactedTopicHasTheSameLastValues() {
        Topic topic = create(
                "table",
                1,
                Map.of(
                        "cleanup.policy",
                        "compact",
                        "segment.ms",
                        "1",
                        "min.cleanable.dirty.ratio",
                        "0",
                        "delete.retention.ms",
                        "600000"));
        try (var producer = source.producer(Map.of("transactional.id", prefix))) {
            producer.initTransactions();
            for (int round = 0; round < 12; round++) {
                producer.beginTransaction();
                for (int key = round % 3; key < 6; key++)
                    get(producer.send(new ProducerRecord<>(topic.name(), "k" + key, key == 5 ? null : "v" + round)));
                if (round % 4 == 1) producer.abortTransaction();
                else producer.commitTransaction();
            }
        }
        eventually().until(() -> source.readAll(topic).size() < 20);

        createLink();
        try (var producer = source.producer(Map.of("transactional.id", prefix))) {
            producer.initTransactions();
            producer.beginTransaction();
            get(producer.send(new ProducerRecord<>(topic.name(), "k0", "undecided")));
            link.run("verify").succeeded();
            producer.abortTransaction();
        }
        link.promote();

        assertThat(lastValues(copy, topic))
                .isEqualTo(lastValues(source, topic))
                .containsEntry("k0", "v6")
                .containsEntry("k4", "v11");
    }

    @Test
    void promoteNamesWhatItWaitsForAndFailoverAbortsIt() {
        Topic open = create("open", 1, Map.of());
        Topic idle = create("idle", 1, Map.of());
        try (var producer = source.producer(Map.of("transactional.id", prefix))) {
            producer.initTransactions();
            producer.beginTransaction();
            get(producer.send(new ProducerRecord<>(open.name(), "undecided")));
            createLink();
            link.awaitCaughtUp();

            assertThat(link.run("promote", "--timeout", 0).failed())
                    .contains(
                            "No topic was made writable",
                            open.name() + "-0: the transaction of producer",
                            "is open on the source");
            assertThat(link.promote("--topics", ".*idle")).contains("1 topic(s) are now writable: " + idle.name());
            assertThat(link.run("failover").succeeded()).contains("from offset 0 is aborted", "offset(s) behind");
            producer.commitTransaction();
        }

        copy.fill(open, 1);
        try (var consumer = copy.consumer(Map.of("isolation.level", "read_committed"))) {
            consumer.assign(open.partitions());
            assertThat(Clients.poll(consumer, 1))
                    .extracting(ConsumerRecord::offset)
                    .containsExactly(2L);
        }
    }

    @Test
    void aDotInATopicsOwnNameMatchesNoOtherTopic() {
        Topic dotted = create("a.b", 1, Map.of());
        create("a-b", 1, Map.of());
        createLink();
        link.awaitCaughtUp();

        assertThat(link.run("verify", "--topics", "misspelt").failed()).contains("No topic of the link matches");
        assertThat(link.promote("--topics", dotted.name())).contains("1 topic(s) are now writable: " + dotted.name());
    }

    @Test
    void promoteWaitsForALiveWriter() {
        Topic topic = create("busy", 1, Map.of());
        createLink();
        try (var producer = source.producer(Map.of());
                ChildProcess promote = link.start("promote", "--timeout", 3, "--still", 1)) {
            eventually().pollInterval(Duration.ofMillis(100)).until(() -> {
                get(producer.send(new ProducerRecord<>(topic.name(), "more")));
                return !promote.isAlive();
            });

            assertThat(promote.awaitExit()).isEqualTo(1);
            assertThat(promote.stdout()).contains(topic.name(), "Stop its producers");
        }
    }

    @Test
    void aGroupThatIsInUseHereKeepsItsOffsets() {
        Topic topic = create("shared", 1, Map.of());
        source.fill(topic, 10);
        String moved = prefix + "moved";
        String rewound = prefix + "rewound";
        for (String group : List.of(moved, rewound))
            commit(source, group, Map.of(topic.partition(0), new OffsetAndMetadata(5)));
        createLink();
        link.run("verify").succeeded();

        commit(copy, moved, Map.of(topic.partition(0), new OffsetAndMetadata(8)));
        for (String group : List.of(moved, rewound))
            commit(source, group, Map.of(topic.partition(0), new OffsetAndMetadata(1)));

        assertThat(link.promote()).contains("'" + moved + "' is in use here");
        assertThat(offsetsOf(copy, moved).get(topic.partition(0)).offset()).isEqualTo(8);
        assertThat(offsetsOf(copy, rewound).get(topic.partition(0)).offset()).isEqualTo(1);
    }

    @Test
    void aTopicThatIsCreatedAgainStopsAndItsCopyIsKept() {
        Topic topic = create("reborn", 1, Map.of());
        List<String> first = source.fill(topic, 3);
        createLink();
        link.awaitCaughtUp();

        get(source.admin().deleteTopics(List.of(topic.name())).all());
        Topic again = eventually()
                .ignoreException(TopicExistsException.class)
                .until(() -> create("reborn", 1, Map.of()), Objects::nonNull);
        List<String> second = source.fill(again, 7);

        link.awaitProblem("has been deleted and created again");
        assertThat(link.status().get("lag").isNull()).isTrue();
        assertThat(copy.readValues(topic)).isEqualTo(first);
        get(copy.admin().deleteTopics(List.of(topic.name())).all());
        link.run("verify").succeeded();
        assertThat(copy.readValues(topic)).isEqualTo(second);
        assertThat(link.run("delete").succeeded()).contains("now writable");
        assertThat(link.run("list").succeeded()).doesNotContain(link.name() + " ");
    }

    @Test
    void aGroupThatIsHalfWayNeitherRepeatsNorSkips() {
        Topic topic = create("long", 3, Map.of());
        List<String> written = source.fill(topic, 15_000);
        List<String> read = new ArrayList<>();
        createLink();

        for (Clients side : List.of(source, copy)) {
            if (side == copy) link.promote();
            try (var consumer = side.consumer(Map.of("group.id", prefix + "readers", "max.poll.records", 100))) {
                consumer.subscribe(List.of(topic.name()));
                Clients.poll(consumer, side == copy ? 15_000 - read.size() : 7_500)
                        .forEach(record -> read.add(record.value()));
                consumer.commitSync();
            }
        }

        assertThat(read.stream().sorted().toList())
                .isEqualTo(written.stream().sorted().toList());
    }

    @Test
    void verifyFindsAChangedValueAndADamagedBatch() throws IOException {
        Topic plain = create("plain", 1, Map.of());
        Topic table = create("table", 1, Map.of("cleanup.policy", "compact"));
        Topic damaged = create("damaged", 1, Map.of());
        Topic whole = create("whole", 1, Map.of());
        try (var producer = source.producer(Map.of())) {
            for (Topic topic : List.of(plain, table, damaged, whole))
                get(producer.send(new ProducerRecord<>(topic.name(), "key", "value")));
        }
        createLink();
        link.awaitCaughtUp();

        forge(plain);
        forge(table);
        Segments.flip(millrace.broker(1), damaged.partition(0), Batches.RECORDS_AT + 10);

        assertThat(link.run("verify").failed())
                .contains(
                        plain.name() + "-0: The copy differs from the source at offset 0.",
                        table.name() + "-0: 1 or more keys have a last value in the source that they lack in the copy",
                        damaged.name() + "-0: The batch at offset 0 is damaged in the copy.")
                .doesNotContain(whole.name());
    }

    @Test
    void aThrottledLinkKeepsToItsRateAndSaysHowLongIsLeft() {
        int batchBytes = 10_000;
        int batchesPerSecond = 5;
        Topic topic = create("bulk", 1, Map.of());
        try (var partition = new RawPartition(kafka.broker(1), topic)) {
            for (int n = 0; n < 500; n++) partition.append(Batches.of("x".repeat(batchBytes)));
        }
        copy.alterBroker("", "link.throttled.rate=" + batchesPerSecond * batchBytes);
        try {
            long startNs = System.nanoTime();
            createLink();
            JsonNode status = link.awaitStatus(now -> now.path("seconds_left").asLong() > 0);
            long seconds = Duration.ofNanos(System.nanoTime() - startNs).toSeconds();

            long lag = status.get("lag").asLong();
            assertThat(500 - lag).isBetween(1L, (seconds + 3) * batchesPerSecond);
            assertThat(status.get("seconds_left").asLong()).isBetween(lag / batchesPerSecond / 3, lag);
            assertThat(link.run("status").succeeded())
                    .containsPattern("% copied, \\d+ offset.s. behind, about .+ left");
        } finally {
            copy.alterBroker("", "link.throttled.rate");
        }
        link.awaitCaughtUp();
    }

    @Test
    void createSaysWhatIsWrong() {
        Topic taken = create("taken", 1, Map.of());
        copy.createTopic(new NewTopic(taken.name(), 1, (short) 1));

        assertThat(link.run("create", "--from", kafka.bootstrap(), "--topics", prefix + ".*")
                        .failed())
                .contains("The name " + taken.name() + " is in use here");
        assertThat(link.run("create", "--from", Broker.HOST + ":" + Ports.reserve())
                        .failed())
                .contains("cannot be reached");
        assertThat(link.run("create", "--from", "kafka-1").failed()).contains("Write HOST:PORT");
        assertThat(link.run("create", "--from", millrace.bootstrap()).failed()).contains("leads to this cluster");
        assertThat(link.run("create", "--from", kafka.bootstrap(), "--topics", "*")
                        .failed())
                .contains("regular expression");
        assertThat(link.run("status").failed()).contains("There is no link");
    }

    private Topic create(String name, int partitions, Map<String, String> settings) {
        return source.createTopic(new NewTopic(prefix + name, partitions, (short) 1).configs(settings));
    }

    private void createLink() {
        link.create(kafka.bootstrap(), prefix + ".*");
    }

    private String runCreate(String... more) {
        String own = prefix + ".*";
        Stream<String> arguments = Stream.of("--from", kafka.bootstrap(), "--topics", own, "--groups", own);
        return link.run("create", Stream.concat(arguments, Stream.of(more)).toArray())
                .succeeded();
    }

    /** Changes the last value of the copy's only batch, and gives the batch a CRC that matches. */
    private static void forge(Topic topic) throws IOException {
        Path segment = Segments.of(millrace.broker(1), topic.partition(0)).get(0);
        var batch = MemoryRecords.readableRecords(ByteBuffer.wrap(Files.readAllBytes(segment)));
        var forged = Batches.edited(batch, bytes -> bytes.put(bytes.limit() - 2, (byte) '!'));
        Files.write(segment, Batches.bytes(forged), StandardOpenOption.WRITE);
    }

    private static Topic copied(Topic topic) {
        return new Topic(topic.name(), copy.describe(topic.name()).topicId(), topic.size());
    }

    /** The size and hash of partition 0. */
    private static String bytesOf(Cluster cluster, Topic topic) {
        var bytes = new ByteArrayOutputStream();
        try (var partition = new RawPartition(cluster.broker(1), cluster == kafka ? topic : copied(topic))) {
            for (long offset = partition.startOffset(); offset < partition.endOffset(); ) {
                for (var batch : Batches.in(partition.fetch(offset))) {
                    ByteBuffer one = ByteBuffer.allocate(batch.sizeInBytes());
                    batch.writeTo(one);
                    bytes.writeBytes(one.array());
                    offset = batch.nextOffset();
                }
            }
        }
        return bytes.size() + " bytes, " + UUID.nameUUIDFromBytes(bytes.toByteArray());
    }

    private static Map<String, String> lastValues(Clients clients, Topic topic) {
        Map<String, String> values = new HashMap<>();
        try (var consumer = clients.consumer(Map.of("isolation.level", "read_committed"))) {
            consumer.assign(topic.partitions());
            long endOffset = clients.endOffsets(topic).get(topic.partition(0));
            eventually().until(() -> {
                consumer.poll(Duration.ofMillis(100))
                        .forEach(record -> values.compute(record.key(), (key, old) -> record.value()));
                return consumer.position(topic.partition(0)) >= endOffset;
            });
        }
        return values;
    }

    private static void commit(Clients clients, String group, Map<TopicPartition, OffsetAndMetadata> offsets) {
        get(clients.admin().alterConsumerGroupOffsets(group, offsets).all());
    }

    private static Map<TopicPartition, OffsetAndMetadata> offsetsOf(Clients clients, String group) {
        return get(clients.admin().listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata());
    }

    private static ConfigResource resourceOf(Topic topic) {
        return new ConfigResource(ConfigResource.Type.TOPIC, topic.name());
    }

    private static AlterConfigOp set(String name, String value) {
        return new AlterConfigOp(new ConfigEntry(name, value), AlterConfigOp.OpType.SET);
    }
}
