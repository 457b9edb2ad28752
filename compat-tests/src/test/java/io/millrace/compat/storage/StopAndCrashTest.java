package io.millrace.compat.storage;

import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.Load;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Product;
import io.millrace.compat.harness.RawPartition;
import io.millrace.compat.harness.Requests;
import io.millrace.compat.harness.Segments;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

@CompatTest
@Slow
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class StopAndCrashTest {
    @AutoClose
    private final Cluster cluster = Cluster.ofSize(1).start();

    private final Broker broker = cluster.broker(1);
    private final Clients clients = cluster.clients();

    @BeforeEach
    void startIfDown() {
        cluster.start();
    }

    @Test
    void aProducerAndAGroupRideOutASigtermAndACrash() {
        try (var load = Load.steady(clients, clients.createTopic(4, Map.of()))) {
            assertThat(broker.stop()).isIn(Broker.CLEAN_EXITS);
            broker.start();
            load.awaitProgress();

            broker.kill();
            broker.start();
            load.awaitProgress();

            load.verify();
        }
    }

    @Test
    @MillraceOnly("Kafka logs exceptions from its own controller while it stops")
    void sigtermIsQuietEvenWithAFetchParked() {
        broker.kill();
        broker.start();
        Topic topic = clients.createTopic(1, Map.of());
        try (var partition = new RawPartition(broker, topic)) {
            partition.append(Batches.of("a"));
            partition
                    .client()
                    .send(
                            Requests.fetch(topic, Requests.from(0, 1))
                                    .setMinBytes(1)
                                    .setMaxWaitMs(600_000),
                            12);

            assertThat(broker.stop()).isIn(Broker.CLEAN_EXITS);
        }
        assertThat(broker.process().output()).doesNotContain("ERROR", "Exception");
    }

    @Test
    @MillraceOnly("Kafka has no etcd")
    @LongRun
    void logsAreSyncedEvenIfTheStopTimesOut() {
        try (var onEtcd = Cluster.ofSize(1)
                .withEtcd()
                .set("default.replication.factor", 1)
                .start()) {
            Broker member = onEtcd.broker(1);
            Topic topic = onEtcd.clients().createTopic(1, Map.of());
            onEtcd.clients().fill(topic, 3);
            onEtcd.etcd().member(0).freeze();
            try {
                assertThat(member.stop()).isIn(Broker.CLEAN_EXITS);
            } finally {
                onEtcd.etcd().member(0).thaw();
            }
            assertThat(member.process().output()).contains("Could not hand this broker's partitions over in time");
            assertThat(member.dataDir().resolve(topic.partition(0).toString()).resolve("checkpoint"))
                    .exists();

            member.start();

            assertThat(member.process().output()).contains("after its clean shutdown");
        }
    }

    @Test
    void aHalfWrittenBatchIsCutAndDeletedRecordsStayDeleted() throws IOException {
        Topic topic = clients.createTopic(1, Map.of("flush.messages", "1"));
        try (var partition = new RawPartition(broker, topic)) {
            partition.append(Batches.of("deleted", "kept"));
            partition.deleteBefore(1);
        }
        // Kafka records a log's start only now and then, and when it stops.
        if (Product.underTest() == Product.KAFKA) {
            broker.stop();
            broker.start();
        }
        broker.kill();
        Files.write(
                Segments.of(broker, topic.partition(0)).get(0),
                Arrays.copyOf(Batches.bytes(Batches.of("torn")), 40),
                APPEND);
        broker.start();

        try (var partition = new RawPartition(broker, topic).awaitLeading()) {
            assertThat(partition.append(Batches.of("next"))).isEqualTo(2);
        }
        assertThat(clients.readValues(topic)).containsExactly("kept", "next");
    }
}
