package io.millrace.compat.cluster;

import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Segments;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.message.DescribeClusterRequestData;
import org.apache.kafka.common.message.DescribeClusterResponseData;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A broker joins only where it belongs, and otherwise stops with a message that names the cause. */
@CompatTest
@Slow
@MillraceOnly("These are Millrace's rules for etcd")
class JoiningTest {
    @AutoClose
    private final Cluster cluster = Cluster.ofSize(1).withEtcd().create();

    private final Broker first = cluster.broker(1);

    @Test
    void anUnreachableEtcdIsNamed() {
        cluster.etcd().kill();

        assertThat(lastWords(first.launch()))
                .contains("etcd", cluster.etcd().endpoints().get(0).getAuthority());
    }

    @Test
    void aSecondBrokerWithTheSameIdIsTurnedAwayAndTheFirstCarriesOn() {
        Topic topic = startWithRecords();

        assertThat(lastWords(cluster.addBroker(1).launch())).contains("node.id", first.address());

        assertThat(cluster.clients().readValues(topic)).hasSize(3);
    }

    @Test
    void aDataDirectoryOfAnotherClusterIsTurnedAwayUntouched() {
        Topic topic = startWithRecords();
        String ownId = clusterIdOf(first);
        first.stop();
        Broker stranger = cluster.addBroker(2).set("etcd.prefix", "/other");
        stranger.start();
        byte[] records = Segments.bytes(first, topic.partition(0));

        assertThat(lastWords(first.set("etcd.prefix", "/other").launch())).contains(ownId, clusterIdOf(stranger));

        assertThat(Segments.bytes(first, topic.partition(0))).isEqualTo(records);
    }

    @Test
    void anEmptiedEtcdStopsTheBrokerAndCostsNoData() {
        Topic topic = startWithRecords();
        byte[] records = Segments.bytes(first, topic.partition(0));

        cluster.etcd().member(0).wipe();
        cluster.etcd().restart();

        assertThat(lastWords(first.process())).containsPattern("etcd.*(empt|rolled back)|(empt|rolled back).*etcd");
        assertThat(lastWords(first.launch())).containsPattern("etcd.*(empt|rolled back)|(empt|rolled back).*etcd");
        assertThat(Segments.bytes(first, topic.partition(0))).isEqualTo(records);
    }

    @Test
    void theOffsetsTopicGainsReplicasAsBrokersJoin() {
        Topic topic = startWithRecords();
        Admin admin = cluster.clients().admin();
        var commit = Map.of(topic.partition(0), new OffsetAndMetadata(2));
        get(admin.alterConsumerGroupOffsets("early", commit).all());
        var offsets = cluster.clients().describe("__consumer_offsets");
        assertThat(offsets.partitions())
                .allMatch(partition -> partition.replicas().size() == 1);

        cluster.addBroker(2);
        cluster.addBroker(3);
        cluster.start();

        var offsetsTopic = new Topic(
                offsets.name(), offsets.topicId(), offsets.partitions().size());
        ThreeBrokers.awaitView(
                first, offsetsTopic, partition -> partition.isrNodes().size() == 3);
        first.kill();
        try (var consumer = cluster.clients().consumer(Map.of("group.id", "early"))) {
            assertThat(consumer.committed(commit.keySet())).isEqualTo(commit);
        }
    }

    private Topic startWithRecords() {
        first.start();
        Topic topic = cluster.clients().createTopic(new NewTopic("orders", 1, (short) 1));
        cluster.clients().fill(topic, 3);
        return topic;
    }

    private static String clusterIdOf(Broker broker) {
        try (var client = broker.connect()) {
            return client.call(new DescribeClusterRequestData(), 2, DescribeClusterResponseData.class)
                    .clusterId();
        }
    }

    /** What a broker printed before it gave up, which must be a message and no stack trace. */
    private static String lastWords(ChildProcess broker) {
        assertThat(broker.awaitExit()).as("exit status").isNotIn(Broker.CLEAN_EXITS);
        assertThat(broker.output()).doesNotContain("\tat ");
        return broker.output();
    }
}
