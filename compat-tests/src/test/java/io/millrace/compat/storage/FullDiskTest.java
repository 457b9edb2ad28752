package io.millrace.compat.storage;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.RawPartition;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.SmallDisk;
import io.millrace.compat.harness.Topic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A file system that is really full: a small tmpfs, which only root may mount. */
@CompatTest
@Slow
@MillraceOnly("Kafka exits when its only log directory fills")
class FullDiskTest {
    private static final String VALUE = "x".repeat(100_000);

    @AutoClose
    private final SmallDisk small = SmallDisk.mount();

    private final Path disk = small.path();

    @Test
    void writesAreRefusedReadsGoOnAndWritesResumeWhenSpaceReturns() throws IOException {
        Path ballast = Files.write(disk.resolve("ballast"), new byte[48 << 20]);
        try (var cluster =
                Cluster.ofSize(1).set("log.dirs", disk.resolve("data")).start()) {
            Broker broker = cluster.broker(1);
            Topic topic = cluster.clients().createTopic(1, Map.of("segment.bytes", "1048576"));
            int acknowledged;
            try (var partition = new RawPartition(broker, topic)) {
                acknowledged = fill(partition);
                assertThat(partition.refusal(Batches.of(VALUE))).isEqualTo(Errors.KAFKA_STORAGE_ERROR);
                assertThat(cluster.clients().readValues(topic))
                        .hasSize(acknowledged)
                        .allMatch(VALUE::equals);

                assertThat(broker.process().output()).containsOnlyOnce("Refusing writes to " + topic.partition(0));

                Files.delete(ballast);

                var resumed =
                        eventually().until(() -> partition.produce(Batches.of(VALUE)), reply -> reply.errorCode() == 0);
                assertThat(resumed.baseOffset()).isEqualTo(acknowledged);
            }
            broker.kill();
            broker.start();
            assertThat(cluster.clients().readValues(topic))
                    .hasSize(acknowledged + 1)
                    .allMatch(VALUE::equals);
        }
    }

    @Test
    void deletingATopicFreesAFullDisk() {
        try (var cluster =
                Cluster.ofSize(1).set("log.dirs", disk.resolve("data")).start()) {
            Topic hog = cluster.clients().createTopic(1, Map.of());
            Topic other = cluster.clients().createTopic(1, Map.of());
            try (var partition = new RawPartition(cluster.broker(1), hog)) {
                fill(partition);
            }

            get(cluster.clients().admin().deleteTopics(List.of(hog.name())).all());

            assertThat(cluster.clients().fill(other, 3))
                    .isEqualTo(cluster.clients().readValues(other));
        }
    }

    @Test
    void aBrokerRestartsOnAFullDiskAndServesWhatItAcknowledged() {
        try (var cluster =
                Cluster.ofSize(1).set("log.dirs", disk.resolve("data")).start()) {
            Broker broker = cluster.broker(1);
            Topic topic = cluster.clients().createTopic(1, Map.of());
            int acknowledged;
            try (var partition = new RawPartition(broker, topic)) {
                acknowledged = fill(partition);
            }

            broker.kill();
            broker.start();

            assertThat(cluster.clients().readValues(topic)).hasSize(acknowledged);
        }
    }

    /** Writes until the first refusal and returns how many records were acknowledged. */
    private static int fill(RawPartition partition) {
        for (int acknowledged = 0; acknowledged < 1_000; acknowledged++) {
            var error = Errors.forCode(partition.produce(Batches.of(VALUE)).errorCode());
            if (error != Errors.NONE) {
                assertThat(error).isEqualTo(Errors.KAFKA_STORAGE_ERROR);
                assertThat(acknowledged).isPositive();
                return acknowledged;
            }
        }
        throw new AssertionError("More was acknowledged than the disk holds");
    }
}
