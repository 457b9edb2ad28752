package io.millrace.compat.clients;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.RawClient;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import io.millrace.coordinator.loopback.Ports;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.message.DescribeClusterRequestData;
import org.apache.kafka.common.message.DescribeClusterResponseData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.junit.jupiter.api.Test;

@CompatTest
@Slow
class ListenersTest {
    @Test
    void eachListenerTellsItsClientsItsOwnAdvertisedAddress() {
        int outsidePort = Ports.reserve();
        try (var cluster = Cluster.ofSize(1).create()) {
            Broker broker = cluster.broker(1);
            broker.set("listeners", broker.setting("listeners") + ",OUTSIDE://" + Broker.HOST + ":" + outsidePort)
                    .set(
                            "advertised.listeners",
                            "PLAINTEXT://" + broker.address() + ",OUTSIDE://localhost:" + outsidePort)
                    .set("listener.security.protocol.map", "PLAINTEXT:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT")
                    .start();
            Topic topic = cluster.clients().createTopic(1, Map.of());
            var written = cluster.clients().fill(topic, 3);

            try (var consumer = cluster.clients()
                    .consumer(Map.of("bootstrap.servers", Broker.HOST + ":" + outsidePort, "group.id", "outsiders"))) {
                consumer.subscribe(List.of(topic.name()));
                assertThat(Clients.poll(consumer, 3))
                        .extracting(ConsumerRecord::value)
                        .isEqualTo(written);
            }
            assertThat(addressesGivenOn(broker.port())).containsOnly(broker.address());
            assertThat(addressesGivenOn(outsidePort)).containsOnly("localhost:" + outsidePort);
        }
    }

    private static List<String> addressesGivenOn(int port) {
        try (var client = new RawClient(port)) {
            var inMetadata = client.call(new MetadataRequestData(), 13, MetadataResponseData.class)
                    .brokers()
                    .find(1);
            var inCluster = client.call(new DescribeClusterRequestData(), 2, DescribeClusterResponseData.class)
                    .brokers()
                    .find(1);
            var coordinator = client.call(
                    new FindCoordinatorRequestData().setKey("outsiders"), 3, FindCoordinatorResponseData.class);
            return List.of(
                    inMetadata.host() + ":" + inMetadata.port(),
                    inCluster.host() + ":" + inCluster.port(),
                    coordinator.host() + ":" + coordinator.port());
        }
    }
}
