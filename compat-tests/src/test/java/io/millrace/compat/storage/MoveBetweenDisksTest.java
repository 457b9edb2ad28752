package io.millrace.compat.storage;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.Load;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Tool;
import io.millrace.compat.harness.Topic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.DescribeReplicaLogDirsResult.ReplicaLogDirInfo;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.TopicPartitionReplica;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidReplicaAssignmentException;
import org.apache.kafka.common.errors.LogDirNotFoundException;
import org.apache.kafka.common.errors.ReplicaNotAvailableException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@CompatTest
@Slow
class MoveBetweenDisksTest {
    private static final String RATE = "replica.alter.log.dirs.io.max.bytes.per.second";

    @TempDir
    Path plans;

    private Cluster cluster;
    private Clients clients;

    @AfterEach
    void stop() {
        cluster.close();
    }

    @Test
    @LongRun
    void kafkasToolThrottlesCancelsAndFinishesAMoveUnderLoadThroughAKill() throws IOException {
        start(1);
        Broker broker = cluster.broker(1);
        Topic topic = clients.createTopic(1, Map.of());
        var replica = new TopicPartitionReplica(topic.name(), 0, 1);
        try (var load = load(topic)) {
            String from = where(replica).getCurrentReplicaLogDir();
            String to = otherThan(from, broker);
            Path plan = plan(topic, 1, to);

            tool("--execute", plan, "--replica-alter-log-dirs-throttle", 1000);
            assertThat(where(replica).getFutureReplicaLogDir()).isEqualTo(to);
            assertThat(where(replica).getFutureReplicaOffsetLag()).isPositive();
            assertThat(tool("--cancel", plan, "--preserve-throttles")).contains("moving log directory to " + from);
            assertThat(where(replica).getFutureReplicaLogDir()).isNull();

            move(replica, to);
            broker.kill();
            broker.start();
            assertThat(tool("--verify", plan)).contains("is still in progress");
            load.awaitProgress();

            setRate(1, 1 << 30);
            awaitIn(replica, to);
            assertThat(tool("--verify", plan)).contains("completed successfully", "Clearing broker-level throttles");
            load.awaitProgress();
            broker.kill();
            broker.start();

            load.awaitProgress();
            load.verify();
            awaitIn(replica, to);
            eventually().until(() -> foldersOf(topic, from).isEmpty());
        }
    }

    @Test
    void leadersFollowersAndTheOffsetsTopicMoveBackAndForthUnderLoad() {
        start(2);
        Topic topic =
                clients.createTopic(new NewTopic(uniqueName("moving"), Map.of(0, List.of(1, 2), 1, List.of(2, 1))));
        try (var load = load(topic)) {
            for (int round = 0; round < 4; round++) {
                String to = directoriesOf(cluster.broker(1)).get(round % 2);
                List<TopicPartitionReplica> all =
                        get(clients.admin().describeLogDirs(List.of(1)).allDescriptions()).get(1).values().stream()
                                .flatMap(directory -> directory.replicaInfos().keySet().stream())
                                .map(partition ->
                                        new TopicPartitionReplica(partition.topic(), partition.partition(), 1))
                                .toList();
                assertThat(all).anyMatch(replica -> replica.topic().equals("__consumer_offsets"));

                all.forEach(replica -> move(replica, to));

                all.forEach(replica -> awaitIn(replica, to));
                load.awaitProgress();
            }
            System.out.println("[timing] longest send while replicas moved: "
                    + load.takeLongestWait().toMillis() + " ms");
            load.verify();
        }
    }

    @Test
    @LongRun
    void theRollbackFilePutsAReplicaBackOnItsBrokerAndDisk() throws IOException {
        start(2);
        Topic topic = clients.createTopic(new NewTopic(uniqueName("rollback"), Map.of(0, List.of(1))));
        List<String> values = clients.fill(topic, 10);
        var first = new TopicPartitionReplica(topic.name(), 0, 1);
        var second = new TopicPartitionReplica(topic.name(), 0, 2);
        String from = where(first).getCurrentReplicaLogDir();
        String to = directoriesOf(cluster.broker(2)).get(1);
        eventually()
                .untilAsserted(() ->
                        assertThatThrownBy(() -> move(second, to)).isInstanceOf(ReplicaNotAvailableException.class));
        assertThatThrownBy(() -> move(first, to)).isInstanceOf(LogDirNotFoundException.class);
        assertThatThrownBy(() -> move(new TopicPartitionReplica(topic.name(), 1, 1), from))
                .isInstanceOf(UnknownTopicOrPartitionException.class);

        String printed = tool("--execute", plan(topic, 2, "any"));
        awaitIn(second, to);
        eventually().until(() -> foldersOf(topic, from).isEmpty());
        String rollback =
                printed.lines().filter(line -> line.startsWith("{")).findFirst().orElseThrow();
        assertThat(rollback).contains(from);
        tool("--execute", Files.writeString(plans.resolve("rollback.json"), rollback));

        awaitIn(first, from);
        eventually().until(() -> foldersOf(topic, to).isEmpty());
        assertThat(clients.readValues(topic)).isEqualTo(values);
    }

    @Test
    void aCordonedDirectoryTakesNoMove() {
        start(1);
        var replica = new TopicPartitionReplica(clients.createTopic(1, Map.of()).name(), 0, 1);
        String to = otherThan(whereOnceCreated(replica), cluster.broker(1));
        cordon(to);

        assertThatThrownBy(() -> move(replica, to)).isInstanceOf(InvalidReplicaAssignmentException.class);
        assertThat(where(replica).getFutureReplicaLogDir()).isNull();
    }

    @Test
    @MillraceOnly("Kafka refuses a cordoned directory even for a replica that is in it")
    void aMoveOffACordonedDirectoryCanBeCancelled() {
        start(1);
        Topic topic = clients.createTopic(1, Map.of());
        clients.fill(topic, 100);
        var replica = new TopicPartitionReplica(topic.name(), 0, 1);
        String from = whereOnceCreated(replica);
        cordon(from);
        setRate(1, 1);
        move(replica, otherThan(from, cluster.broker(1)));
        assertThat(where(replica).getFutureReplicaLogDir()).isNotNull();

        move(replica, from);

        awaitIn(replica, from);
    }

    private void start(int brokers) {
        cluster = Cluster.ofSize(brokers)
                .set("log.segment.delete.delay.ms", 0)
                .set("offsets.topic.num.partitions", 2)
                .set("offsets.topic.replication.factor", brokers)
                .configure(broker -> broker.set("log.dirs", broker.dataDir() + "," + broker.dataDir() + "-second"))
                .start();
        clients = cluster.clients();
    }

    private Load load(Topic topic) {
        return Boolean.getBoolean("millrace.long") ? Load.full(clients, topic) : Load.steady(clients, topic);
    }

    private static List<String> directoriesOf(Broker broker) {
        return List.of(broker.setting("log.dirs").split(",", -1));
    }

    private static String otherThan(String directory, Broker broker) {
        List<String> both = directoriesOf(broker);
        return both.get(1 - both.indexOf(directory));
    }

    private static List<Path> foldersOf(Topic topic, String directory) throws IOException {
        try (var children = Files.list(Path.of(directory))) {
            return children.filter(child -> child.toString().contains(topic.name()))
                    .toList();
        }
    }

    private ReplicaLogDirInfo where(TopicPartitionReplica replica) {
        return get(clients.admin().describeReplicaLogDirs(List.of(replica)).all())
                .get(replica);
    }

    private String whereOnceCreated(TopicPartitionReplica replica) {
        return eventually().until(() -> where(replica).getCurrentReplicaLogDir(), Objects::nonNull);
    }

    private void cordon(String directory) {
        clients.alterBroker("1", "cordoned.log.dirs=" + directory);
        eventually()
                .until(() -> get(clients.admin().describeLogDirs(List.of(1)).allDescriptions())
                        .get(1)
                        .get(directory)
                        .isCordoned());
    }

    private void awaitIn(TopicPartitionReplica replica, String directory) {
        eventually()
                .until(
                        () -> where(replica),
                        info -> directory.equals(info.getCurrentReplicaLogDir())
                                && info.getFutureReplicaLogDir() == null);
    }

    private void move(TopicPartitionReplica replica, String directory) {
        get(clients.admin().alterReplicaLogDirs(Map.of(replica, directory)).all());
    }

    private void setRate(int nodeId, int bytesPerSecond) {
        var broker = new ConfigResource(ConfigResource.Type.BROKER, Integer.toString(nodeId));
        var change =
                new AlterConfigOp(new ConfigEntry(RATE, Integer.toString(bytesPerSecond)), AlterConfigOp.OpType.SET);
        get(clients.admin()
                .incrementalAlterConfigs(Map.of(broker, List.of(change)))
                .all());
    }

    private Path plan(Topic topic, int nodeId, String directory) throws IOException {
        return Files.writeString(plans.resolve("plan.json"), """
                {"version": 1, "partitions": [{"topic": "%s", "partition": 0, "replicas": [%d], "log_dirs": ["%s"]}]}
                """.formatted(topic.name(), nodeId, directory));
    }

    private String tool(String action, Path plan, Object... options) {
        return Tool.REASSIGN_PARTITIONS.run(Stream.concat(
                        Stream.of("--bootstrap-server", cluster.bootstrap(), action, "--reassignment-json-file", plan),
                        Stream.of(options))
                .toArray());
    }
}
