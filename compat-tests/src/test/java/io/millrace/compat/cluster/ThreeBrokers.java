package io.millrace.compat.cluster;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.Load;
import io.millrace.compat.harness.RawPartition;
import io.millrace.compat.harness.Requests;
import io.millrace.compat.harness.Segments;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponsePartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;

/** One cluster for all of a class's tests, made whole after each. Brokers 1 and 2 are in rack a, broker 3 in rack b. */
@CompatTest
@Slow
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class ThreeBrokers {
    static final Duration SEND_TARGET = Duration.ofSeconds(2);

    @AutoClose
    Cluster cluster;

    Clients clients;

    @BeforeAll
    void startCluster() {
        cluster = Cluster.ofSize(3)
                .configure(broker -> broker.set("broker.rack", broker.id() < 3 ? "a" : "b"))
                .set("auto.leader.rebalance.enable", balancesLeaders())
                .set("replica.selector.class", "org.apache.kafka.common.replica.RackAwareReplicaSelector")
                .set("log.retention.check.interval.ms", 1_000)
                .start();
        clients = cluster.clients();
    }

    /** Whether the balancer may move leaders, which it does at moments that a test cannot foresee. */
    boolean balancesLeaders() {
        return true;
    }

    @BeforeEach
    void awaitAllBrokers() {
        cluster.brokers().stream().filter(Broker::isRunning).forEach(Broker::thaw);
        cluster.start();
        for (Broker broker : cluster.brokers()) {
            eventually()
                    .until(() -> metadata(broker, new MetadataRequestData())
                                    .brokers()
                                    .size()
                            == 3);
        }
    }

    /** Six partitions of three replicas, so that every broker leads some. */
    Topic spreadTopic(Map<String, String> settings) {
        return clients.createTopic(6, settings);
    }

    /** One partition on these brokers, led by the first. */
    Topic topicOn(List<Integer> replicas, Map<String, String> settings) {
        Topic topic = clients.createTopic(new NewTopic(uniqueName("placed"), Map.of(0, replicas)).configs(settings));
        awaitInSync(topic);
        return topic;
    }

    RawPartition partitionAt(int brokerId, Topic topic) {
        return new RawPartition(cluster.broker(brokerId), topic);
    }

    /** The topic as one broker sees it. An admin client might ask a frozen one. */
    static List<MetadataResponsePartition> view(Broker broker, Topic topic) {
        var reply = metadata(broker, Requests.metadata(topic.name()).setAllowAutoTopicCreation(false));
        return reply.topics().find(topic.name()).partitions();
    }

    static void awaitView(Broker broker, Topic topic, Predicate<MetadataResponsePartition> condition) {
        eventually()
                .untilAsserted(() -> assertThat(view(broker, topic))
                        .as("as %s sees it", broker)
                        .hasSize(topic.size())
                        .allMatch(condition));
    }

    /** Waits until {@code witness} sees every partition led, and kept in sync, without {@code gone}. */
    static void awaitReplaced(Broker gone, Broker witness, Topic topic) {
        awaitView(
                witness,
                topic,
                partition -> partition.leaderId() > 0
                        && partition.leaderId() != gone.id()
                        && !partition.isrNodes().contains(gone.id()));
    }

    Broker after(Broker broker) {
        return cluster.broker(broker.id() % 3 + 1);
    }

    void awaitInSync(Topic topic) {
        for (Broker broker : cluster.brokers()) {
            awaitView(
                    broker,
                    topic,
                    partition -> partition.leaderId() > 0
                            && partition.isrNodes().size()
                                    == partition.replicaNodes().size());
        }
    }

    /** Waits for all replicas to be in sync, then gives each partition back to its first replica. */
    void restoreLeaders(Topic topic) {
        awaitInSync(topic);
        get(clients.admin()
                .electLeaders(ElectionType.PREFERRED, Set.copyOf(topic.partitions()))
                .partitions());
        for (Broker broker : cluster.brokers()) {
            awaitView(
                    broker,
                    topic,
                    partition ->
                            partition.leaderId() == partition.replicaNodes().get(0));
        }
    }

    /** Closes the ledger, and checks that all replicas hold the same bytes. */
    void verify(Load load, Topic topic) {
        load.awaitProgress();
        load.verify();
        awaitIdenticalReplicas(topic);
    }

    void awaitIdenticalReplicas(Topic topic) {
        awaitInSync(topic);
        for (var partition : view(cluster.broker(1), topic)) {
            var name = topic.partition(partition.partitionIndex());
            eventually()
                    .alias("identical replicas of " + name)
                    .until(() -> partition.replicaNodes().stream()
                                    .map(id -> ByteBuffer.wrap(Segments.bytes(cluster.broker(id), name)))
                                    .distinct()
                                    .count()
                            == 1);
        }
    }

    private static MetadataResponseData metadata(Broker broker, MetadataRequestData request) {
        try (var client = broker.connect()) {
            return client.call(request, 13, MetadataResponseData.class);
        }
    }
}
