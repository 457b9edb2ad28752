package io.millrace.compat.tier;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static io.millrace.compat.tier.Tiering.EAGER;
import static io.millrace.compat.tier.Tiering.EARLIEST_LOCAL;
import static io.millrace.compat.tier.Tiering.EARLIEST_PENDING_UPLOAD;
import static io.millrace.compat.tier.Tiering.LATEST_TIERED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.RawPartition;
import io.millrace.compat.harness.Requests;
import io.millrace.compat.harness.Scratch;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import io.millrace.compat.http.Http;
import io.millrace.compat.metrics.Scrape;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** One broker, with a directory for its bucket. */
@CompatTest
@Slow
@MillraceOnly("Kafka needs a plug-in for remote storage")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class TieredTopicTest {
    private final Path bucket = Scratch.directory("bucket");

    @AutoClose
    private final Cluster cluster =
            Tiering.clusterOn(bucket, 1).set("log.cleaner.backoff.ms", 100).start();

    private final Broker broker = cluster.broker(1);
    private final Clients clients = cluster.clients();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            cleanup.policy=compact                             | cleanup.policy=compact
            retention.ms=50                                    | local.retention.ms (100) must not be more than retention.ms (50)
            retention.bytes=9 local.retention.bytes=-1         | local.retention.bytes (-1) must not be more than retention.bytes (9)
            remote.log.copy.disable=true                       | Set local.retention.ms to -2
            remote.copy.lag.ms=101                             | remote.copy.lag.ms (101) must not be more than local.retention.ms
            remote.storage.enable=false                        | remote.log.delete.on.disable=true
            """)
    void settingsThatContradictEachOtherAreRefused(String changes, String message) {
        Topic topic = clients.createTopic(1, EAGER);

        assertThatThrownBy(() -> Tiering.alter(clients, topic, changes.split(" ")))
                .isInstanceOf(InvalidConfigurationException.class)
                .hasMessageContaining(message);
    }

    @Test
    void listOffsetsAnswersAcrossBothTiers() {
        Topic topic = clients.createTopic(1, EAGER);
        long nowMs = System.currentTimeMillis();
        try (var partition = new RawPartition(broker, topic)) {
            assertThat(partition.listOffsets(LATEST_TIERED).offset()).isEqualTo(-1);
            partition.append(Batches.at(CompressionType.LZ4, nowMs - 900, nowMs - 800, nowMs - 700));
            Tiering.awaitAllRemote(broker, topic);
            // A time in the future must not keep its segment on the disk (KAFKA-20609).
            partition.append(Batches.at(CompressionType.NONE, nowMs + 3_000_000, nowMs - 500));
            Tiering.awaitAllRemote(broker, topic);
            Tiering.alter(clients, topic, "local.retention.ms=-2");
            partition.append(Batches.at(CompressionType.NONE, nowMs));

            assertThat(LongStream.of(
                                    Requests.EARLIEST,
                                    EARLIEST_LOCAL,
                                    LATEST_TIERED,
                                    EARLIEST_PENDING_UPLOAD,
                                    Requests.LATEST,
                                    Requests.MAX_TIMESTAMP,
                                    0,
                                    nowMs - 850,
                                    nowMs - 600)
                            .mapToObj(partition::listOffsets))
                    .allMatch(answer -> answer.leaderEpoch() == partition.leaderEpoch())
                    .map(answer -> answer.offset())
                    .containsExactly(0L, 5L, 4L, 5L, 6L, 3L, 0L, 1L, 3L);
        }
    }

    @Test
    void aQueueDeliversJobsThatAreOnlyInTheBucket() {
        Topic topic = clients.createTopic(1, EAGER);
        List<String> jobs = clients.fill(topic, 5);
        Tiering.awaitAllRemote(broker, topic);
        List<String> delivered = new ArrayList<>();
        try (var worker =
                clients.shareConsumer(clients.shareGroup(), Map.of("share.acknowledgement.mode", "implicit"))) {
            worker.subscribe(List.of(topic.name()));
            eventually().until(() -> {
                worker.poll(Duration.ofMillis(50)).forEach(job -> delivered.add(job.value()));
                return delivered.size() >= jobs.size();
            });
        }
        assertThat(delivered).isEqualTo(jobs);
    }

    /** KAFKA-14915, KAFKA-19462 and KAFKA-19795. */
    @Test
    void oneFetchServesEveryTieredPartitionWithinItsLimit() {
        Topic topic = clients.createTopic(4, EAGER);
        clients.fill(topic, 400);
        Tiering.awaitAllRemote(broker, topic);
        var request = Requests.fetch(
                topic,
                IntStream.range(0, 4).mapToObj(index -> Requests.from(index, 0)).toArray(FetchPartition[]::new));
        try (var client = broker.connect()) {
            Supplier<List<Integer>> sizes =
                    () -> client
                            .call(request, Requests.FETCH_VERSION, FetchResponseData.class)
                            .responses()
                            .get(0)
                            .partitions()
                            .stream()
                            .map(partition -> partition.records().sizeInBytes())
                            .toList();
            List<Integer> whole = eventually().until(sizes::get, fetched -> !fetched.contains(0));
            int limit = whole.get(0) + whole.get(1) + 10;
            request.setMaxBytes(limit);
            assertThat(sizes.get()).containsExactly(whole.get(0), whole.get(1), 0, 0);
        }
    }

    /** They are copied to memory, where local records go from their file to the socket. */
    @Test
    @LongRun
    void aReplyHoldsAtMostEightMegabytesFromTheBucket() {
        Topic topic = clients.createTopic(10, EAGER);
        MemoryRecords batch = Batches.of("x".repeat(1_000_000));
        var request = Requests.fetch(
                topic,
                IntStream.range(0, 10)
                        .mapToObj(index -> Requests.from(index, 0))
                        .toArray(FetchPartition[]::new));
        try (var partition = new RawPartition(broker, topic)) {
            for (int index = 0; index < 10; index++)
                assertThat(partition
                                .produce(Requests.produce(topic, index, batch))
                                .errorCode())
                        .isZero();
            Tiering.awaitAllRemote(broker, topic);
            for (int index = 0; index < 10; index++) {
                var one = Requests.fetch(topic, Requests.from(index, 0));
                eventually().until(() -> partition.fetch(one).records().sizeInBytes() > 0);
            }

            var reply = partition.client().call(request, Requests.FETCH_VERSION, FetchResponseData.class);
            assertThat(reply.responses().get(0).partitions())
                    .filteredOn(answer -> answer.records().sizeInBytes() > 0)
                    .hasSize(8);
        }
    }

    @Test
    void httpReadsTheBucketAndDescribesBothTiers() throws IOException {
        Topic topic = clients.createTopic(1, EAGER);
        clients.fill(topic, 3);
        Tiering.awaitAllRemote(broker, topic);
        var http = new Http(broker);

        JsonNode read = http.get("/topics/" + topic.name() + "/partitions/0/records?offset=0")
                .ok();
        assertThat(read.findValuesAsText("value")).containsExactly("0", "1", "2");
        JsonNode tier = Tiering.partitions(broker, topic).at("/0/tier");
        assertThat(tier.get("remote_bytes").asLong()).isPositive();
        assertThat(tier.toString())
                .contains(
                        "\"local_start_offset\":3,\"tiered_end_offset\":3,\"local_bytes\":0",
                        "\"upload_lag_bytes\":0",
                        "\"last_error\":null");
        assertThat(Tiering.partitions(broker, clients.createTopic(1, Map.of()))
                        .at("/0/tier")
                        .isNull())
                .isTrue();
        assertThat(Tiering.millrace(broker, "topic describe " + topic.name()).awaitSuccess())
                .containsPattern("LOCAL-START-OFFSET +TIERED-END-OFFSET.*\n0 +3 +3 +0 B");

        Scrape scrape = Scrape.of(broker);
        assertThat(scrape.value("remote_storage_up")).isOne();
        assertThat(scrape.value("remote_size_bytes{topic='" + topic.name() + "'}"))
                .isEqualTo(tier.get("remote_bytes").asDouble());
        Pattern name = Pattern.compile("millrace_remote_\\w+");
        Function<String, Set<String>> namesIn =
                text -> name.matcher(text).results().map(found -> found.group()).collect(Collectors.toSet());
        assertThat(namesIn.apply(scrape.text()))
                .isEqualTo(namesIn.apply(Files.readString(Checkout.root().resolve("docs/guides/monitoring.md"))))
                .containsAll(namesIn.apply(Files.readString(Checkout.root().resolve("conf/alerts.yml"))));
    }

    @Test
    void deleteRecordsRetentionAndDeletionEmptyTheBucket() {
        Topic topic = clients.createTopic(1, EAGER);
        try (var partition = new RawPartition(broker, topic)) {
            for (String value : List.of("a", "b", "c")) {
                partition.append(Batches.of(value, value));
                Tiering.awaitAllRemote(broker, topic);
            }
            assertThat(partition.deleteBefore(3).lowWatermark()).isEqualTo(3);
            assertThat(partition.fetch(2).errorCode()).isEqualTo(Errors.OFFSET_OUT_OF_RANGE.code());
            assertThat(partition.listOffsets(0).offset()).isEqualTo(3);
            assertThat(clients.readValues(topic)).containsExactly("b", "c", "c");
            eventually()
                    .until(() -> objects(topic, "/segments/").size() == 2
                            && objects(topic, "/manifests/").size() == 1);

            Tiering.alter(clients, topic, "retention.bytes=1");
            eventually()
                    .until(() -> partition.startOffset() == 4
                            && objects(topic, "/segments/").size() == 1);
            Tiering.alter(clients, topic, "retention.ms=100");
            eventually()
                    .until(() -> partition.startOffset() == 6
                            && objects(topic, "/segments/").isEmpty());
        }
        get(clients.admin().deleteTopics(List.of(topic.name())).all());
        eventually().until(() -> objects(topic, "/data/").isEmpty());
        assertThat(new Http(broker).get("/remote/topics").ok().findValuesAsText("name"))
                .doesNotContain(topic.name());
    }

    /** KAFKA-15388. */
    @Test
    void aTopicThatWasCompactedCanBeSwitchedOnAndOffAndOnAgain() {
        Topic topic = clients.createTopic(
                1, Map.of("cleanup.policy", "compact", "segment.ms", "100", "min.cleanable.dirty.ratio", "0"));
        try (var producer = clients.producer(Map.of())) {
            for (int n = 0; n < 12; n++)
                get(producer.send(new ProducerRecord<>(topic.name(), n % 4 == 0 ? "k" + n : "same", "" + n)));
        }
        eventually().until(() -> clients.readValues(topic).size() == 4);
        assertThatThrownBy(() -> Tiering.alter(clients, topic, "remote.storage.enable=true"))
                .hasMessageContaining("compact");

        Tiering.alter(clients, topic, "cleanup.policy=delete", "remote.storage.enable=true", "local.retention.ms=100");
        Tiering.awaitAllRemote(broker, topic);
        assertThat(clients.readValues(topic)).containsExactly("0", "4", "8", "11");

        Tiering.alter(clients, topic, "remote.storage.enable=false", "remote.log.delete.on.disable=true");
        Tiering.alter(clients, topic, "remote.storage.enable=true");
        clients.fill(topic, 1);
        Tiering.awaitAllRemote(broker, topic);
        assertThat(clients.readAll(topic)).map(record -> record.offset()).containsExactly(12L);
        eventually().until(() -> objects(topic, "/segments/").size() == 1);
    }

    @Test
    void uploadsWaitForTheCopyLagAndStopWhenCopyingIsDisabled() {
        Topic lagging = clients.createTopic(
                1, Map.of("remote.storage.enable", "true", "segment.ms", "1", "remote.copy.lag.ms", "3600000"));
        Topic stopped = clients.createTopic(
                1, Map.of("remote.storage.enable", "true", "segment.ms", "1", "remote.log.copy.disable", "true"));
        Topic witness = clients.createTopic(1, EAGER);
        List.of(lagging, stopped, witness).forEach(topic -> clients.fill(topic, 1));
        Tiering.awaitAllRemote(broker, witness);
        assertThat(objects(lagging, "/segments/")).isEmpty();
        assertThat(objects(stopped, "/segments/")).isEmpty();

        Tiering.alter(clients, lagging, "remote.copy.lag.bytes=0");
        Tiering.alter(clients, stopped, "remote.log.copy.disable=false");
        eventually()
                .until(() -> !objects(lagging, "/segments/").isEmpty()
                        && !objects(stopped, "/segments/").isEmpty());
    }

    @Test
    void aDamagedObjectIsNeverServedAndVerifyNamesIt() throws IOException {
        Topic topic = clients.createTopic(1, EAGER);
        clients.fill(topic, 10);
        Tiering.awaitAllRemote(broker, topic);
        Path segment = objects(topic, "/segments/").get(0);
        byte[] bytes = Files.readAllBytes(segment);
        // In the base offset, which the batch's own CRC leaves out.
        bytes[7] ^= 1;
        Files.write(segment, bytes);

        try (var partition = new RawPartition(broker, topic)) {
            assertThat(partition.fetch(0).errorCode()).isEqualTo(Errors.KAFKA_STORAGE_ERROR.code());
        }
        assertThat(Tiering.partitions(broker, topic).at("/0/tier/last_error").asText())
                .contains("is damaged");
        ChildProcess verify = Tiering.millrace(broker, "remote verify " + topic.name());
        assertThat(verify.awaitExit()).isOne();
        assertThat(verify.output()).contains(segment.getFileName() + " in file://" + bucket + " is damaged");
    }

    @Test
    void aSecondClusterCannotUseThePrefixNorTakeItFromOneThatRuns() {
        Topic first = clients.createTopic(1, EAGER);
        clients.fill(first, 1);
        Tiering.awaitAllRemote(broker, first);
        try (Cluster other = Tiering.clusterOn(bucket, 1).start()) {
            Topic topic = other.clients().createTopic(1, EAGER);
            List<String> written = other.clients().fill(topic, 3);
            eventually()
                    .until(() -> Tiering.partitions(other.broker(1), topic)
                            .at("/0/tier/last_error")
                            .asText()
                            .contains("belongs to another cluster"));
            assertThat(Scrape.of(other.broker(1)).value("remote_storage_up")).isZero();
            assertThat(objects(topic, "/")).isEmpty();
            assertThat(Tiering.millrace(other.broker(1), "status").awaitSuccess())
                    .contains("Warning: Remote storage cannot be used");
            assertThat(other.clients().readValues(topic)).isEqualTo(written);

            ChildProcess restore = Tiering.millrace(other.broker(1), "remote restore " + first.name());
            assertThat(restore.awaitExit()).isOne();
            assertThat(restore.output()).contains("Stop it and wait two minutes, or give --force");
        }
    }

    @Test
    @LongRun
    void aLinkCopiesFromOneBucketToAnotherAndFollowsTheSourcesStart() {
        Topic source = clients.createTopic(1, EAGER);
        List<String> written = clients.fill(source, 10);
        Tiering.awaitAllRemote(broker, source);
        try (Cluster other = Tiering.clusterOn(Scratch.directory("bucket"), 1).start();
                var original = new RawPartition(broker, source)) {
            var http = new Http(other.broker(1));
            http.post("/links", "{'name':'old','from':'%s','topics':'%s'}", cluster.bootstrap(), source.name())
                    .ok();
            eventually()
                    .until(() -> http.get("/topics/" + source.name())
                                    .json()
                                    .at("/partitions/0/end_offset")
                                    .asInt()
                            == 10);
            var copy = new Topic(
                    source.name(), other.clients().describe(source.name()).topicId(), 1);
            Tiering.alter(other.clients(), copy, "remote.storage.enable=true", "local.retention.ms=100");
            Tiering.awaitAllRemote(other.broker(1), copy);
            assertThat(other.clients().readValues(copy)).isEqualTo(written);

            original.deleteBefore(8);
            eventually()
                    .until(() -> Tiering.partitions(other.broker(1), copy)
                                    .at("/0/start_offset")
                                    .asInt()
                            == 8);
            http.post("/links/old/failover", "{}").ok();
            other.clients().fill(copy, 1);
            Tiering.awaitAllRemote(other.broker(1), copy);
            assertThat(other.clients().readValues(copy)).containsExactly("8", "9", "0");
        }
    }

    @Test
    void afterTheMetadataIsRecoveredTheLeaderFindsItsRecordsInTheBucket() {
        Topic topic = clients.createTopic(1, EAGER);
        List<String> written = clients.fill(topic, 10);
        Tiering.awaitAllRemote(broker, topic);

        broker.stop();
        broker.metadata("recover").awaitSuccess();
        broker.start();

        assertThat(clients.readValues(topic)).isEqualTo(written);
        clients.fill(topic, 1);
        Tiering.awaitAllRemote(broker, topic);
        assertThat(clients.readAll(topic)).hasSize(11);
    }

    private List<Path> objects(Topic topic, String part) {
        return eventually()
                .ignoreException(UncheckedIOException.class)
                .until(
                        () -> {
                            try (var files = Files.walk(bucket)) {
                                return files.filter(file -> Files.isRegularFile(file)
                                                && file.toString()
                                                        .contains(topic.id().toString())
                                                && file.toString().contains(part))
                                        .toList();
                            }
                        },
                        any -> true);
    }
}
