package io.millrace.compat.cluster;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Load;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Requests;
import io.millrace.compat.harness.Tool;
import io.millrace.compat.harness.Topic;
import io.millrace.compat.metrics.Scrape;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.errors.BrokerIdNotRegisteredException;
import org.apache.kafka.common.message.DescribeQuorumResponseData;
import org.junit.jupiter.api.Test;

/** The tools that were made for KRaft, and the settings that need several brokers. */
@MillraceOnly("Kafka's quorum is its controllers, and it unregisters any broker")
class ClusterToolsTest extends ThreeBrokers {
    @Test
    @LongRun
    void fetchersAndEventLoopsChangeInNumberUnderLoad() {
        Topic topic = clients.createTopic(12, Map.of());
        try (var load = Load.steady(clients, topic)) {
            load.awaitProgress();
            double before = connections();
            clients.alterBroker("", "num.replica.fetchers=4", "num.network.threads=5");
            // Each of six pairs of leader and follower gains up to three.
            eventually().until(() -> connections() >= before + 12);
            load.awaitProgress();
            clients.alterBroker("", "num.replica.fetchers", "num.network.threads=1");
            verify(load, topic);
        }
    }

    @Test
    void theQuorumToolShowsTheControllerAndHowFarEachBrokerIs() {
        Broker asked = cluster.broker(1);
        assertThat(quorum(asked, "--status"))
                .containsPattern("LeaderId: +"
                        + get(clients.admin().describeCluster().controller()).id() + "\\s")
                .contains(cluster.brokers().stream().map(Broker::address).toList());
        long before = quorumAt(asked).highWatermark();
        spreadTopic(Map.of());
        eventually()
                .untilAsserted(() -> assertThat(quorumAt(asked).currentVoters())
                        .hasSize(3)
                        .allMatch(voter -> voter.logEndOffset() > before && voter.lastCaughtUpTimestamp() > 0));

        cluster.broker(3).kill();
        eventually().until(() -> List.of(1, 2).contains(quorumAt(asked).leaderId()));
        assertThat(quorum(asked, "--replication"))
                .containsPattern("(?m)^[12]\\s+\\S+\\s+[1-9]\\d*\\s+0\\s+-1\\s+\\d+\\s+Leader")
                .containsPattern("(?m)^3\\s+\\S+\\s+-1\\s+\\d+\\s+-1\\s+-1\\s+Follower");
    }

    @Test
    @LongRun
    void aBrokerIsUnregisteredOnlyOnceItIsDownAndEmptyAndMayReturn() {
        // Without the balancer, which would give the empty broker replicas.
        try (var own = Cluster.ofSize(2).set("balancer.enable", false).start()) {
            Admin admin = own.clients().admin();
            Broker leaving = own.broker(2);
            assertThatThrownBy(() -> get(admin.unregisterBroker(2).all())).hasMessageContaining("is running");
            Topic topic = own.clients().createTopic(new NewTopic(uniqueName("placed"), Map.of(0, List.of(1, 2))));
            List<String> values = own.clients().fill(topic, 3);
            own.clients().alterBroker("2", "max.connections=777");
            leaving.stop();

            var refused = Tool.CLUSTER.start(
                    "unregister", "--bootstrap-server", own.broker(1).address(), "--id", 2);
            assertThat(refused.awaitExit()).isNotZero();
            assertThat(refused.output()).contains(topic.name() + "-0", "millrace broker drain 2");

            get(admin.alterPartitionReassignments(
                            Map.of(topic.partition(0), Optional.of(new NewPartitionReassignment(List.of(1)))))
                    .all());
            assertThat(Tool.CLUSTER.run(
                            "unregister", "--bootstrap-server", own.broker(1).address(), "--id", 2))
                    .contains("no longer registered");
            assertThat(get(admin.describeCluster(new DescribeClusterOptions().includeFencedBrokers(true))
                            .nodes()))
                    .map(Node::id)
                    .containsExactly(1);
            assertThatThrownBy(() -> get(admin.unregisterBroker(2).all()))
                    .isInstanceOf(BrokerIdNotRegisteredException.class);
            assertThat(own.clients().readValues(topic)).isEqualTo(values);

            leaving.start();
            eventually().until(() -> !Files.exists(leaving.dataDir().resolve(topic.name() + "-0")));
            assertThat(leaving.process().output()).doesNotContain("max.connections");

            own.etcd().kill();
            eventually()
                    .untilAsserted(() -> assertThatThrownBy(
                                    () -> get(admin.describeMetadataQuorum().quorumInfo()))
                            .hasMessageContaining("etcd"));
        }
    }

    private double connections() {
        return cluster.brokers().stream()
                .mapToDouble(broker -> Scrape.of(broker).value("connections"))
                .sum();
    }

    private static String quorum(Broker broker, String view) {
        return Tool.METADATA_QUORUM.run("--bootstrap-server", broker.address(), "describe", view);
    }

    private static DescribeQuorumResponseData.PartitionData quorumAt(Broker broker) {
        try (var client = broker.connect()) {
            return client.call(Requests.describeQuorum(), 2, DescribeQuorumResponseData.class)
                    .topics()
                    .get(0)
                    .partitions()
                    .get(0);
        }
    }
}
