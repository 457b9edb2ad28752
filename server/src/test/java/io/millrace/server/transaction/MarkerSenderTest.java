package io.millrace.server.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.metadata.Metadata;
import io.millrace.coordinator.metadata.MetadataScenario;
import io.millrace.coordinator.transaction.MarkerWriter.Delivery;
import io.millrace.coordinator.transaction.PartitionName;
import io.millrace.coordinator.transaction.ProducerIdentity;
import io.millrace.coordinator.transaction.Protocol;
import io.millrace.coordinator.transaction.TransactionMarker;
import io.millrace.log.batch.Marker;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class MarkerSenderTest {
    private static final PartitionName ORDERS = new PartitionName("orders", 0);

    private final MetadataScenario cluster = new MetadataScenario();

    @Test
    void aTopicThatTheStoreLacksNeedsNoMarker() {
        assertThat(deliveryFrom(cluster.metadata)).isEqualTo(Delivery.DONE);
    }

    @Test
    void aTopicThatOnlyTheImageLacksIsTriedAgain() {
        cluster.createTopic("orders", List.of(List.of(2)), 1);
        var behind = new Metadata(cluster.store.connect(), cluster.time);

        assertThat(deliveryFrom(behind)).isEqualTo(Delivery.FAILED);
    }

    /** With no leader to write to, the sender has no use for a way to reach one. */
    private Delivery deliveryFrom(Metadata metadata) {
        var marker = new TransactionMarker(ProducerIdentity.first(7), Marker.commit(0), Protocol.V2);
        var deliveries = new MarkerSender(1, metadata, null, null).write(marker, List.of(ORDERS));
        cluster.time.advance(Duration.ofMinutes(1));
        return deliveries.getNow(Map.of()).get(ORDERS);
    }
}
