package io.millrace.compat.cluster;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Load;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Scratch;
import io.millrace.compat.harness.Topic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.ProducerState;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponsePartition;
import org.junit.jupiter.api.Test;

/** One producer and one group run through each whole story, and every acknowledged record must keep its offset. */
@MillraceOnly("Kafka has no etcd")
class EtcdLossTest extends ThreeBrokers {
    private final Path files = Scratch.directory("recovery");

    @Test
    void aLostEtcdIsRebuiltFromTheDisksOfAllButOneBroker() {
        Broker first = cluster.broker(1);
        Broker absent = cluster.broker(3);
        Topic topic = spreadTopic(Map.of("retention.ms", "123456789012"));
        try (var load = Load.steady(clients, topic)) {
            absent.kill();
            awaitReplaced(absent, first, topic);
            load.awaitProgress();
            int lastEpoch = highestEpoch(topic);
            assertThat(refusal(first.metadata("survey", "--to", surveyOf(first))))
                    .contains("another broker that is running");

            cluster.etcd().member(0).wipe();
            cluster.etcd().restart();
            survey(first, cluster.broker(2));
            assertThat(refusal(recover(List.of(1, 2)))).contains("no survey of broker 3", "--without 3");
            recover(List.of(1, 2), "--without", 3).awaitSuccess();
            first.launch();
            cluster.broker(2).start();
            load.awaitProgress();

            assertThat(view(first, topic)).allMatch(partition -> partition.leaderEpoch() > lastEpoch + 100_000);
            assertThat(setting(topic, "retention.ms")).isEqualTo("123456789012");
            absent.start();
            verify(load, topic);
        }
        clients.fill(topic, 1);
        assertThat(get(clients.admin()
                                .describeProducers(List.of(topic.partition(0)))
                                .partitionResult(topic.partition(0)))
                        .activeProducers())
                .extracting(ProducerState::producerId)
                .hasSize(2)
                .anyMatch(id -> id >= 1L << 40);
    }

    /** The snapshot has broker 3 leading and in sync, a topic that is gone, and not one that is new. No copy is left. */
    @Test
    @LongRun
    void aRolledBackEtcdIsBelievedAboutNothingThatTheDisksContradict() throws IOException {
        Broker first = cluster.broker(1);
        Broker lagging = cluster.broker(3);
        Topic topic = spreadTopic(Map.of());
        Topic deleted = spreadTopic(Map.of());
        Topic replaced = spreadTopic(Map.of());
        try (var load = Load.steady(clients, topic)) {
            Path etcdData = cluster.etcd().member(0).dataDirectory();
            cluster.etcd().kill();
            copy(etcdData, files.resolve("snapshot"));
            cluster.etcd().restart();
            get(clients.admin()
                    .deleteTopics(List.of(deleted.name(), replaced.name()))
                    .all());
            Topic successor = clients.createTopic(new NewTopic(replaced.name(), 2, (short) 3));
            List<String> values = clients.fill(successor, 10);
            awaitIdenticalReplicas(successor);
            lagging.kill();
            awaitReplaced(lagging, first, topic);
            load.awaitProgress();

            cluster.etcd().member(0).wipe();
            copy(files.resolve("snapshot"), etcdData);
            cluster.etcd().restart();
            for (Broker broker : cluster.brokers()) {
                broker.process().awaitExit();
                Files.deleteIfExists(broker.dataDir().resolve("metadata-copy"));
            }
            survey(first, cluster.broker(2), lagging);
            Path backup = files.resolve("backup");
            List<Integer> all = List.of(1, 2, 3);
            assertThat(refusal(first.launch())).contains("was surveyed");
            assertThat(refusal(recover(all, "--accept-stale")))
                    .contains("newer metadata than any copy", "metadata backup");
            first.metadata("backup", "--to", backup).awaitSuccess();
            assertThat(refusal(recover(all, "--backup", backup))).contains("--accept-stale");
            recover(all, "--backup", backup, "--accept-stale").awaitSuccess();
            String notes = recover(all, "--backup", backup, "--accept-stale").awaitSuccess();

            lagging.start();
            first.start();
            assertThat(view(lagging, topic)).allMatch(partition -> partition.leaderId() == -1);
            cluster.start();
            verify(load, topic);
            assertThat(notes).contains(deleted.name() + ": on no disk", successor.name() + ": keeps every record");
            assertThat(get(clients.admin().listTopics().names())).doesNotContain(deleted.name());
            assertThat(clients.readValues(successor)).containsExactlyInAnyOrderElementsOf(values);
            assertThat(setting(successor, "retention.ms")).isEqualTo("-1");

            assertThat(refusal(recover(all, "--backup", backup, "--accept-stale")))
                    .contains("is running on this store");
            cluster.brokers().forEach(Broker::stop);
            assertThat(refusal(recover(all, "--backup", backup, "--accept-stale")))
                    .contains("since these surveys were taken");
        }
    }

    /** Each stops by itself, once it sees what has become of etcd. */
    private void survey(Broker... brokers) {
        List<ChildProcess> surveys = new ArrayList<>();
        for (Broker broker : brokers) {
            eventually().until(() -> !broker.isRunning());
            surveys.add(broker.metadata("survey", "--to", surveyOf(broker)));
        }
        surveys.forEach(ChildProcess::awaitSuccess);
    }

    private ChildProcess recover(List<Integer> surveyed, Object... options) {
        List<Object> arguments = new ArrayList<>(List.of(options));
        arguments.add("--surveys");
        surveyed.forEach(id -> arguments.add(surveyOf(cluster.broker(id))));
        return cluster.broker(1).metadata("recover", arguments.toArray());
    }

    private Path surveyOf(Broker broker) {
        return files.resolve(broker.id() + ".survey");
    }

    private int highestEpoch(Topic topic) {
        return view(cluster.broker(1), topic).stream()
                .mapToInt(MetadataResponsePartition::leaderEpoch)
                .max()
                .orElseThrow();
    }

    private String setting(Topic topic, String name) {
        var resource = new ConfigResource(ConfigResource.Type.TOPIC, topic.name());
        return get(clients.admin().describeConfigs(List.of(resource)).all())
                .get(resource)
                .get(name)
                .value();
    }

    private static String refusal(ChildProcess command) {
        assertThat(command.awaitExit()).as(command.output()).isOne();
        return command.output();
    }

    private static void copy(Path from, Path to) {
        ChildProcess.start("copy", new ProcessBuilder("cp", "-a", from.toString(), to.toString()))
                .awaitSuccess();
    }
}
