package io.millrace.compat.storage;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Requests;
import io.millrace.compat.harness.Scratch;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.SmallDisk;
import io.millrace.compat.harness.Topic;
import io.millrace.compat.metrics.Scrape;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.LogDirDescription;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponsePartition;
import org.junit.jupiter.api.Test;

@CompatTest
@Slow
@MillraceOnly("Kafka needs each directory formatted, and begins a replica empty on a disk that was replaced")
class SeveralDisksTest {
    @Test
    void aSingleBrokerGainsADiskDoesWithoutItAndNeverPassesAnEmptyReplicaOffAsWhole() throws IOException {
        try (var cluster = Cluster.ofSize(1).start()) {
            Broker broker = cluster.broker(1);
            Path first = broker.dataDir();
            Path second = Scratch.directory("second").resolve("data");
            Path shelf = second.resolveSibling("unplugged");
            Topic old = cluster.clients().createTopic(1, Map.of());
            List<String> oldValues = cluster.clients().fill(old, 3);

            broker.stop();
            broker.set("log.dirs", second + "," + first).start();
            Topic topic = cluster.clients().createTopic(2, Map.of());
            List<String> values = cluster.clients().fill(topic, 4);
            int exposed = partitionIn(second, topic);
            assertThat(directories(cluster).get(second.toString()).replicaInfos())
                    .containsOnlyKeys(topic.partition(exposed));
            assertThat(second.resolve("metadata")).doesNotExist();

            broker.stop();
            Files.move(second, shelf);
            broker.start();
            await(
                    broker,
                    topic,
                    exposed,
                    view -> view.leaderId() < 0 && view.offlineReplicas().equals(List.of(1)));
            assertThat(directories(cluster).get(second.toString()).error()).isInstanceOf(KafkaStorageException.class);
            Scrape scrape = Scrape.of(broker);
            assertThat(scrape.value("topic_disk_bytes{topic='" + topic.name() + "'}"))
                    .isNaN();
            assertThat(scrape.value("topic_disk_bytes{topic='" + old.name() + "'}"))
                    .isPositive();
            assertThat(scrape.series().get("disk_free_bytes{path=\"" + second + "\"}"))
                    .isNaN();
            assertThat(scrape.series().get("disk_free_bytes{path=\"" + first + "\"}"))
                    .isPositive();
            assertThat(cluster.clients().readValues(old)).isEqualTo(oldValues);
            cluster.clients().fill(cluster.clients().createTopic(2, Map.of()), 2);

            broker.kill();
            Files.move(shelf, second);
            broker.start();
            assertThat(cluster.clients().readValues(topic)).containsExactlyInAnyOrderElementsOf(values);

            broker.kill();
            Scratch.empty(second);
            broker.start();
            await(broker, topic, exposed, view -> view.leaderId() < 0);
            broker.kill();
            broker.start();
            assertThat(broker.process().output())
                    .contains(topic.partition(exposed) + " is offline", "a disk that is gone");
            get(cluster.clients()
                    .admin()
                    .electLeaders(ElectionType.UNCLEAN, Set.of(topic.partition(exposed)))
                    .all());
            assertThat(cluster.clients().readValues(topic)).hasSize(2);
        }
    }

    @Test
    @LongRun
    void aDiskThatFailsTakesOnlyItsOwnReplicasWhichAreCopiedToItsReplacement() throws IOException {
        try (var cluster = Cluster.ofSize(2).set("min.insync.replicas", 1).create();
                var kept = SmallDisk.mount()) {
            Broker broker = cluster.broker(1);
            Path doomed;
            Topic topic;
            int exposed;
            try (var failing = SmallDisk.mount()) {
                doomed = failing.path().resolve("data");
                broker.set("log.dirs", doomed + "," + kept.path().resolve("data"));
                cluster.start();
                topic = cluster.clients()
                        .createTopic(new NewTopic(uniqueName("disks"), Map.of(0, List.of(1, 2), 1, List.of(1, 2))));
                cluster.clients().fill(topic, 4);
                exposed = partitionIn(doomed, topic);
            }

            await(
                    broker,
                    topic,
                    exposed,
                    view -> view.leaderId() == 2 && view.offlineReplicas().equals(List.of(1)));
            await(
                    broker,
                    topic,
                    1 - exposed,
                    view -> view.leaderId() == 1 && view.isrNodes().size() == 2);
            assertThat(Scrape.of(broker).value("offline_directories")).isEqualTo(1);
            cluster.clients().fill(topic, 4);

            assertThat(broker.stop()).isIn(Broker.CLEAN_EXITS);
            Files.createDirectories(doomed);
            broker.start();
            for (int partition = 0; partition < 2; partition++) {
                await(
                        broker,
                        topic,
                        partition,
                        view -> view.isrNodes().size() == 2
                                && view.offlineReplicas().isEmpty());
            }
            cluster.broker(2).stop();
            assertThat(cluster.clients().readValues(topic)).hasSize(8);
        }
    }

    private static int partitionIn(Path directory, Topic ofTwo) {
        return Files.exists(directory.resolve(ofTwo.partition(0).toString())) ? 0 : 1;
    }

    private static Map<String, LogDirDescription> directories(Cluster cluster) {
        return get(cluster.clients().admin().describeLogDirs(List.of(1)).allDescriptions())
                .get(1);
    }

    private static void await(
            Broker broker, Topic topic, int partition, Predicate<MetadataResponsePartition> condition) {
        eventually().untilAsserted(() -> {
            try (var client = broker.connect()) {
                var reply = client.call(Requests.metadata(topic.name()), 13, MetadataResponseData.class);
                assertThat(reply.topics().find(topic.name()).partitions().get(partition))
                        .matches(condition);
            }
        });
    }
}
