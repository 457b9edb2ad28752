package io.millrace.compat.cluster;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.Load;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.message.UpdateFeaturesRequestData;
import org.apache.kafka.common.message.UpdateFeaturesRequestData.FeatureUpdateKey;
import org.apache.kafka.common.message.UpdateFeaturesResponseData;
import org.junit.jupiter.api.Test;

/** Upgrades from the last release, or from the {@code bin/millrace} that the property {@code millrace.release} names. */
@CompatTest
@MillraceOnly("It runs Millrace's releases")
@Slow
class RollingUpgradeTest {
    private static final String FEATURE = "millrace.broker.authentication.version";
    private static final List<String> BOTH_FEATURES = List.of(FEATURE, "millrace.sync.journal.version");

    private final Path earlier = System.getProperty("millrace.release") == null
            ? Checkout.lastRelease()
            : Path.of(System.getProperty("millrace.release"));

    @Test
    void noRecordIsLostAndNoSendFailsAndFeaturesRiseWithTheLastBroker() {
        try (var cluster = earlierCluster(3)) {
            Topic topic = cluster.clients().createTopic(6, Map.of());
            try (var load = Load.steady(cluster.clients(), topic)) {
                for (Broker broker : cluster.brokers()) {
                    assertThat(finalized(cluster)).doesNotContain(FEATURE);
                    upgrade(broker);
                    for (String name : List.of(topic.name(), "__consumer_offsets")) {
                        eventually()
                                .until(() -> cluster.clients().describe(name).partitions().stream()
                                        .allMatch(partition -> partition.isr().size() == 3));
                    }
                    load.awaitProgress();
                    commitATransaction(cluster);
                }
                eventually().untilAsserted(() -> assertThat(finalized(cluster)).containsAll(BOTH_FEATURES));
                load.awaitProgress();
                // This failover is the first to write partition blocks, over the earlier release's records.
                cluster.broker(1).stop();
                load.awaitProgress();
                load.verify();
            }
            for (Broker broker : cluster.brokers())
                assertThat(broker.process().output()).doesNotContain("audit:");
        }
    }

    @Test
    void anOperatorNeedNotWaitForABrokerThatIsDownWhichThenStartsOnlyOnceUpgraded() {
        try (var cluster = earlierCluster(2)) {
            upgrade(cluster.broker(1));
            assertThat(raiseAt(cluster.broker(1)).errorMessage()).contains("Brokers [2] do not support");

            cluster.broker(2).stop();
            eventually()
                    .untilAsserted(() ->
                            assertThat(cluster.broker(1).process().output()).contains("minutes for brokers [2]"));
            assertThat(finalized(cluster)).doesNotContain(FEATURE);
            assertThat(raiseAt(cluster.broker(1)).errorCode()).isZero();
            assertThat(finalized(cluster)).contains(FEATURE);

            var refused = cluster.broker(2).launch();
            assertThat(refused.awaitExit()).isNotZero();
            assertThat(refused.output()).contains("upgrade Millrace");

            cluster.broker(2).runOn(Checkout.millrace()).start();
            eventually().untilAsserted(() -> assertThat(finalized(cluster)).containsAll(BOTH_FEATURES));
        }
    }

    @Test
    void aSingleBrokerHasEveryFeatureAsSoonAsItIsUpgraded() {
        try (var cluster = earlierCluster(1)) {
            upgrade(cluster.broker(1));

            assertThat(finalized(cluster)).containsAll(BOTH_FEATURES);
        }
    }

    @Test
    void whatAnEarlierBrokerWouldIgnoreIsRefusedUntilItIsUpgraded() {
        try (var cluster = earlierCluster(2)) {
            upgrade(cluster.broker(1));
            assertThatThrownBy(() -> cluster.clients().alterBroker("1", "max.connections=777"))
                    .hasMessageContaining("once every broker is upgraded");
            cluster.clients().alterBroker("1", "log.retention.ms=777");

            upgrade(cluster.broker(2));
            eventually()
                    .ignoreExceptions()
                    .untilAsserted(() -> cluster.clients().alterBroker("1", "max.connections=777"));
        }
    }

    private Cluster earlierCluster(int size) {
        return Cluster.ofSize(size)
                .set("offsets.topic.num.partitions", 3)
                .set("transaction.state.log.num.partitions", 3)
                .configure(broker -> broker.runOn(earlier))
                .start();
    }

    private static void upgrade(Broker broker) {
        broker.stop();
        broker.runOn(Checkout.millrace()).start();
    }

    /** On every broker, so that verifications and markers pass between the two releases. */
    private static void commitATransaction(Cluster cluster) {
        Topic topic = cluster.clients().createTopic(3, Map.of());
        try (var producer = cluster.clients().producer(Map.of("transactional.id", topic.name()))) {
            producer.initTransactions();
            producer.beginTransaction();
            topic.partitions()
                    .forEach(each ->
                            get(producer.send(new ProducerRecord<>(topic.name(), each.partition(), null, "a"))));
            producer.commitTransaction();
        }
        eventually()
                .untilAsserted(() ->
                        assertThat(cluster.clients().endOffsets(topic).values()).containsOnly(2L));
    }

    private static Set<String> finalized(Cluster cluster) {
        return get(cluster.clients().admin().describeFeatures().featureMetadata())
                .finalizedFeatures()
                .keySet();
    }

    private static UpdateFeaturesResponseData raiseAt(Broker broker) {
        var request = new UpdateFeaturesRequestData();
        request.featureUpdates().add(new FeatureUpdateKey().setFeature(FEATURE).setMaxVersionLevel((short) 1));
        try (var client = broker.connect()) {
            return client.call(request, 2, UpdateFeaturesResponseData.class);
        }
    }
}
