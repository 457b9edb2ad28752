package io.millrace.compat.cluster;

import static io.millrace.compat.harness.Patience.eventually;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.Load;
import io.millrace.compat.harness.Topic;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

@CompatTest
@EnabledIfSystemProperty(
        named = "millrace.release",
        matches = ".+",
        disabledReason = "Needs an earlier release's bin/millrace")
class RollingUpgradeTest {
    @Test
    void noRecordIsLostAndNoSendFails() {
        Path earlier = Path.of(System.getProperty("millrace.release"));
        try (var cluster = Cluster.ofSize(3)
                .set("offsets.topic.num.partitions", 3)
                .configure(broker -> broker.runOn(earlier))
                .start()) {
            Topic topic = cluster.clients().createTopic(6, Map.of());
            try (var load = Load.steady(cluster.clients(), topic)) {
                for (Broker broker : cluster.brokers()) {
                    broker.stop();
                    broker.runOn(Checkout.millrace()).start();
                    for (String name : List.of(topic.name(), "__consumer_offsets")) {
                        eventually()
                                .until(() -> cluster.clients().describe(name).partitions().stream()
                                        .allMatch(partition -> partition.isr().size() == 3));
                    }
                    load.awaitProgress();
                }
                load.verify();
            }
        }
    }
}
