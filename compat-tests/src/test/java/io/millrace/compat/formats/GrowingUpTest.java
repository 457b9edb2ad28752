package io.millrace.compat.formats;

import static io.millrace.compat.harness.Patience.eventually;

import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.Load;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

@CompatTest
@Slow
@MillraceOnly("Kafka has no embedded store")
class GrowingUpTest {
    @AutoClose
    private final Cluster cluster = Content.plan(1).create();

    @BeforeEach
    void load() throws IOException {
        new Fixture("second-single").load(cluster);
    }

    @Test
    void aSingleBrokerUnderLoadBecomesTheFirstOfACluster() {
        cluster.start();
        Topic topic = cluster.clients().createTopic(2, Map.of());
        try (var load = Load.steady(cluster.clients(), topic)) {
            cluster.growUp();
            cluster.addBroker(2).start();
            eventually()
                    .until(() -> cluster.clients().describe("__consumer_offsets").partitions().stream()
                            .allMatch(partition -> partition.isr().size() == 2));
            load.awaitProgress();
            load.verify();
        }
        new Content(cluster).check();
        new Rules(cluster.clients().admin()).check();
    }
}
