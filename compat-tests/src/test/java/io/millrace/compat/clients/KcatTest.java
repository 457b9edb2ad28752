package io.millrace.compat.clients;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.RawPartition;
import io.millrace.compat.harness.Tool;
import io.millrace.compat.harness.Topic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** kcat, and with it librdkafka, which uses older versions and other codec framings than Java. */
@CompatTest
class KcatTest {
    private final Broker broker;
    private final Clients clients;
    private final Topic topic;

    KcatTest(Broker broker, Clients clients) {
        this.broker = broker;
        this.clients = clients;
        topic = clients.createTopic(1, Map.of());
    }

    @ParameterizedTest
    @EnumSource
    void whatItWritesIsCompressedAsAskedAndReadByBothClients(CompressionType codec, @TempDir Path directory)
            throws IOException {
        var lines = IntStream.range(0, 200)
                .mapToObj(n -> "line " + n + " " + "x".repeat(200))
                .toList();
        Path input = Files.write(directory.resolve("lines"), lines);

        Tool.KCAT.runReading(
                input,
                "-P",
                "-b",
                broker.address(),
                "-t",
                topic.name(),
                "-X",
                "compression.codec=" + codec.name,
                "-X",
                "enable.idempotence=true");

        try (var partition = new RawPartition(broker, topic)) {
            assertThat(Batches.in(partition.fetch(0)))
                    .extracting(RecordBatch::compressionType)
                    .containsOnly(codec);
        }
        assertThat(clients.readValues(topic)).isEqualTo(lines);
        assertThat(Tool.KCAT
                        .run("-C", "-b", broker.address(), "-t", topic.name(), "-c", lines.size())
                        .lines())
                .isEqualTo(lines);
    }

    @Test
    void itConsumesInAGroupAndCommits() {
        var written = clients.fill(topic, 10);
        String group = uniqueName("kcat");

        String read = Tool.KCAT.run(
                "-b", broker.address(), "-X", "auto.offset.reset=earliest", "-e", "-G", group, topic.name());

        assertThat(read.lines()).isEqualTo(written);
        var committed = get(clients.admin().listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata());
        assertThat(committed.get(topic.partition(0)).offset()).isEqualTo(10);
    }

    @Test
    void itListsTheCluster() {
        assertThat(Tool.KCAT.run("-L", "-b", broker.address(), "-t", topic.name()))
                .contains("broker 1 at " + broker.address(), "partition 0, leader 1, replicas: 1, isrs: 1");
    }
}
