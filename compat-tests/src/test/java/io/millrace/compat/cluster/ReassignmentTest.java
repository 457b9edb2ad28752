package io.millrace.compat.cluster;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Load;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Tool;
import io.millrace.compat.harness.Topic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.AlterPartitionReassignmentsOptions;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.PartitionReassignment;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidReplicaAssignmentException;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.NoReassignmentInProgressException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReassignmentTest extends ThreeBrokers {
    private static final int MIB = 1 << 20;

    @Test
    void aPartitionMovesGrowsAndReturnsUnderLoad() {
        Topic topic = topicOn(List.of(1), Map.of());
        try (var load = Load.steady(clients, topic)) {
            for (List<Integer> target : List.of(List.of(2), List.of(3, 1, 2), List.of(1, 3))) {
                reassign(topic.partition(0), Optional.of(target));
                awaitOnlyOn(topic, target);
                load.awaitProgress();
            }
            verify(load, topic);
        }
    }

    @Test
    void kafkasToolThrottlesListsAndVerifiesAMove(@TempDir Path folder) throws IOException {
        Topic topic = filledOnBrokerOne(3);
        Path plan = Files.writeString(
                folder.resolve("plan.json"),
                "{\"version\": 1, \"partitions\": [{\"topic\": \"" + topic.name()
                        + "\", \"partition\": 0, \"replicas\": [2], \"log_dirs\": [\"any\"]}]}");

        tool("--execute", "--reassignment-json-file", plan, "--throttle", 1000);
        assertThat(tool("--list")).contains(topic.name() + "-0: replicas: 2,1. adding: 2. removing: 1.");

        for (int nodeId = 1; nodeId <= 2; nodeId++) {
            setRate(nodeId, "leader", 100 * MIB);
            setRate(nodeId, "follower", 100 * MIB);
        }
        awaitOnlyOn(topic, List.of(2));
        assertThat(tool("--verify", "--reassignment-json-file", plan)).contains("is completed", "Clearing topic-level");
        assertThat(clients.readAll(topic)).hasSize(3 * 16);
    }

    @ParameterizedTest
    @ValueSource(strings = {"leader", "follower"})
    @MillraceOnly("averages its rate over eleven seconds, so a short copy can finish early")
    void eitherThrottleAloneSlowsTheCopy(String side) {
        Topic topic = filledOnBrokerOne(8);
        throttle(topic, side, 2 * MIB);

        long startNs = System.nanoTime();
        reassign(topic.partition(0), Optional.of(List.of(2)));
        awaitOnlyOn(topic, List.of(2));

        // Of 8 MiB, a second's worth may be saved up and the last fetch is paid for afterwards.
        assertThat(Duration.ofNanos(System.nanoTime() - startNs)).isGreaterThan(Duration.ofSeconds(2));
    }

    @Test
    void aCancelledMoveLeavesNothingBehind() {
        Topic topic = filledOnBrokerOne(4);
        throttle(topic, "follower", 1);
        reassign(topic.partition(0), Optional.of(List.of(2)));
        eventually().until(() -> ongoing(topic).isPresent() && Files.exists(folderOn(cluster.broker(2), topic)));

        reassign(topic.partition(0), Optional.empty());
        awaitOnlyOn(topic, List.of(1));
        assertThat(clients.readAll(topic)).hasSize(4 * 16);
    }

    @Test
    @MillraceOnly("removes a copy that it finds unassigned at start, which this does not look for")
    void aBrokerThatWasAwayRemovesItsOldCopyBeforeItTakesThePartitionAgain() throws IOException {
        Topic topic = topicOn(List.of(1, 3), Map.of());
        clients.fill(topic, 10);
        Broker away = cluster.broker(3);
        away.stop();
        Path witness = Files.createFile(folderOn(away, topic).resolve("left-behind"));
        reassign(topic.partition(0), Optional.of(List.of(1)));
        reassign(topic.partition(0), Optional.of(List.of(1, 3)));

        away.start();
        awaitOnlyOn(topic, List.of(1, 3));
        awaitIdenticalReplicas(topic);
        assertThat(witness).doesNotExist();
    }

    @Test
    void badRequestsAreRefusedOneByOne() {
        Topic topic = topicOn(List.of(1), Map.of());
        TopicPartition partition = topic.partition(0);

        assertThatThrownBy(() -> reassign(partition, Optional.of(List.of(9))))
                .isInstanceOf(InvalidReplicaAssignmentException.class);
        assertThatThrownBy(() -> reassign(partition, Optional.of(List.of(2, 2))))
                .isInstanceOf(InvalidReplicaAssignmentException.class);
        assertThatThrownBy(() -> reassign(partition, Optional.empty()))
                .isInstanceOf(NoReassignmentInProgressException.class);
        assertThatThrownBy(() -> reassign(topic.partition(1), Optional.of(List.of(2))))
                .isInstanceOf(UnknownTopicOrPartitionException.class);
        assertThatThrownBy(() -> get(clients.admin()
                        .alterPartitionReassignments(
                                Map.of(partition, Optional.of(new NewPartitionReassignment(List.of(1, 2)))),
                                new AlterPartitionReassignmentsOptions().allowReplicationFactorChange(false))
                        .all()))
                .isInstanceOf(InvalidReplicationFactorException.class);
    }

    private Topic filledOnBrokerOne(int mebibytes) {
        Topic topic = topicOn(List.of(1), Map.of());
        try (var producer = clients.producer(Map.of())) {
            for (int n = 0; n < mebibytes * 16; n++)
                get(producer.send(new ProducerRecord<>(topic.name(), "x".repeat(MIB / 16))));
        }
        return topic;
    }

    private void reassign(TopicPartition partition, Optional<List<Integer>> target) {
        get(clients.admin()
                .alterPartitionReassignments(Map.of(partition, target.map(NewPartitionReassignment::new)))
                .all());
    }

    private Optional<PartitionReassignment> ongoing(Topic topic) {
        return get(clients.admin()
                        .listPartitionReassignments(Set.of(topic.partition(0)))
                        .reassignments())
                .values()
                .stream()
                .findAny();
    }

    private void awaitOnlyOn(Topic topic, List<Integer> replicas) {
        for (Broker broker : cluster.brokers()) {
            awaitView(
                    broker,
                    topic,
                    partition -> partition.replicaNodes().equals(replicas)
                            && partition.isrNodes().containsAll(replicas));
            eventually().until(() -> Files.exists(folderOn(broker, topic)) == replicas.contains(broker.id()));
        }
        eventually().until(() -> ongoing(topic).isEmpty());
    }

    private static Path folderOn(Broker broker, Topic topic) {
        return broker.dataDir().resolve(topic.name() + "-0");
    }

    private void throttle(Topic topic, String side, int bytesPerSecond) {
        set(new ConfigResource(ConfigResource.Type.TOPIC, topic.name()), side + ".replication.throttled.replicas", "*");
        for (int nodeId = 1; nodeId <= 2; nodeId++) setRate(nodeId, side, bytesPerSecond);
    }

    private void setRate(int nodeId, String side, int bytesPerSecond) {
        set(
                new ConfigResource(ConfigResource.Type.BROKER, Integer.toString(nodeId)),
                side + ".replication.throttled.rate",
                Integer.toString(bytesPerSecond));
    }

    private void set(ConfigResource resource, String name, String value) {
        var change = new AlterConfigOp(new ConfigEntry(name, value), AlterConfigOp.OpType.SET);
        get(clients.admin()
                .incrementalAlterConfigs(Map.of(resource, List.of(change)))
                .all());
    }

    private String tool(Object... args) {
        return Tool.REASSIGN_PARTITIONS.run(
                Stream.concat(Stream.of("--bootstrap-server", cluster.bootstrap()), Stream.of(args))
                        .toArray());
    }
}
