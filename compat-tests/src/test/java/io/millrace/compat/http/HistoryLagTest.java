package io.millrace.compat.http;

import static io.millrace.compat.harness.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Topic;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.Test;

@CompatTest
@MillraceOnly("Kafka has no HTTP API")
@LongRun
class HistoryLagTest {
    @Test
    void theLagOfAllGroupsIsUnknownWhileSomeHaveNoCoordinator() {
        try (Cluster cluster = Cluster.ofSize(2)
                .set("offsets.topic.num.partitions", 1)
                .set("offsets.topic.replication.factor", 1)
                .start()) {
            Topic topic = cluster.clients().createTopic(new NewTopic("orders", Map.of(0, List.of(1, 2))));
            cluster.clients().fill(topic, 3);
            new Http(cluster.broker(1))
                    .post("/rewind", "{'group_id':'billing','topic':'orders','to':'earliest'}")
                    .ok();
            int coordinator = cluster.clients()
                    .describe("__consumer_offsets")
                    .partitions()
                    .get(0)
                    .leader()
                    .id();
            var survivor = new Http(cluster.broker(3 - coordinator));
            eventually().until(() -> latest(survivor).path("lag").asLong() == 3);

            cluster.broker(coordinator).kill();
            eventually().untilAsserted(() -> {
                JsonNode sample = latest(survivor);
                assertThat(sample.path("live_brokers").asInt()).isOne();
                assertThat(sample.get("bytes_in_per_second").isNull()).isFalse();
            });
            assertThat(latest(survivor).get("lag")).hasToString("null");
        }
    }

    private static JsonNode latest(Http http) {
        JsonNode samples = http.get("/history").ok().get("samples");
        return samples.path(samples.size() - 1);
    }
}
