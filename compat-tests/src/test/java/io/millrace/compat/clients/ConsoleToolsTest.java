package io.millrace.compat.clients;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.RawPartition;
import io.millrace.compat.harness.Segments;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Tool;
import io.millrace.compat.harness.Topic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.record.internal.CompressionType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The console tools that {@link FirstDayTest} does not use. */
@CompatTest
@Slow
class ConsoleToolsTest {
    private static final String SERVER = "--bootstrap-server";

    private final Broker broker;
    private final Clients clients;
    private final Topic topic;

    ConsoleToolsTest(Broker broker, Clients clients) {
        this.broker = broker;
        this.clients = clients;
        topic = clients.createTopic(1, Map.of());
        clients.fill(topic, 5);
    }

    @Test
    void deleteRecordsMovesWhatGetOffsetsShows(@TempDir Path directory) throws IOException {
        Path plan = Files.writeString(directory.resolve("plan.json"), """
                {"version": 1, "partitions": [{"topic": "%s", "partition": 0, "offset": 3}]}
                """.formatted(topic.name()));

        assertThat(Tool.DELETE_RECORDS.run(SERVER, broker.address(), "--offset-json-file", plan))
                .contains("low_watermark: 3");
        assertThat(Tool.GET_OFFSETS
                        .run(SERVER, broker.address(), "--topic", topic.name(), "--time", "earliest")
                        .lines())
                .containsExactly(topic.name() + ":0:3");
    }

    @Test
    void logDirsShowsAReplicasSize() {
        int sizeBytes = Segments.bytes(broker, topic.partition(0)).length;

        assertThat(Tool.LOG_DIRS.run(SERVER, broker.address(), "--describe", "--topic-list", topic.name()))
                .contains("\"partition\":\"%s\",\"size\":%d".formatted(topic.partition(0), sizeBytes));
    }

    @Test
    void clusterShowsTheClusterId() {
        String id = get(clients.admin().describeCluster().clusterId());

        assertThat(Tool.CLUSTER.run("cluster-id", SERVER, broker.address())).contains("Cluster ID: " + id);
    }

    @Test
    void brokerApiVersionsShowsTheRanges() {
        assertThat(Tool.BROKER_API_VERSIONS.run(SERVER, broker.address())).contains("Fetch(1): 4 to 18 [usable: 18]");
    }

    @Test
    void leaderElectionFindsNothingToDo() {
        assertThat(Tool.LEADER_ELECTION.run(
                        SERVER,
                        broker.address(),
                        "--election-type",
                        "preferred",
                        "--topic",
                        topic.name(),
                        "--partition",
                        0))
                .contains("Valid replica already elected");
    }

    @Test
    void dumpLogReadsASegmentOfEveryCodec() {
        try (var partition = new RawPartition(broker, topic)) {
            Stream.of(CompressionType.values())
                    .forEach(codec -> partition.append(Batches.compressed(codec, "in " + codec)));
        }

        String dump = Tool.DUMP_LOG.run(
                "--print-data-log",
                "--files",
                Segments.of(broker, topic.partition(0)).get(0));

        assertThat(dump).contains("isvalid: true").doesNotContain("isvalid: false", "invalid bytes");
        assertThat(CompressionType.values())
                .allSatisfy(codec -> assertThat(dump).contains("compresscodec: " + codec, "payload: in " + codec));
    }

    @Test
    void lagMonitorsCanReadTheOffsetsTopic() {
        String group = uniqueName("group");
        get(clients.admin()
                .alterConsumerGroupOffsets(group, Map.of(topic.partition(0), new OffsetAndMetadata(4)))
                .all());

        String formatter = "org.apache.kafka.tools.consumer.OffsetsMessageFormatter";
        try (var monitor = Tool.CONSOLE_CONSUMER.start(
                SERVER,
                broker.address(),
                "--topic",
                "__consumer_offsets",
                "--from-beginning",
                "--formatter",
                formatter)) {
            String commit = "\"group\":\"%s\",\"topic\":\"%s\",\"partition\":0[^\\[]{0,60}\"offset\":4,"
                    .formatted(group, topic.name());
            eventually().untilAsserted(() -> assertThat(monitor.stdout()).containsPattern(commit));
        }
    }
}
