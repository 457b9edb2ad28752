package io.millrace.compat.queues;

import static io.millrace.compat.harness.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Tool;
import io.millrace.compat.harness.Topic;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** Kafka's tools for share groups, unmodified. */
@CompatTest
@Slow
class ShareToolsTest {
    @Test
    void aGroupIsConsumedDescribedResetMeasuredAndDeleted(Cluster cluster, Clients clients) {
        Topic topic = clients.createTopic(1, Map.of());
        clients.fill(topic, 3);
        String group = clients.shareGroup();
        Function<String, Object[]> with =
                words -> ("--bootstrap-server " + cluster.bootstrap() + " --group " + group + " " + words).split(" ");

        assertThat(Tool.CONSOLE_SHARE_CONSUMER
                        .run(with.apply("--max-messages 3 --topic " + topic.name()))
                        .lines())
                .contains("0", "1", "2");
        eventually()
                .untilAsserted(() -> assertThat(Tool.SHARE_GROUPS.run(with.apply("--describe")))
                        .containsPattern(topic.name() + " +0 +3 +0"));
        Tool.SHARE_GROUPS.run(with.apply("--reset-offsets --to-earliest --execute --topic " + topic.name()));
        assertThat(Tool.SHARE_CONSUMER_PERF_TEST.run(
                        with.apply("--num-records 3 --timeout 60000 --topic " + topic.name())))
                .containsPattern(", 3, ");
        assertThat(Tool.SHARE_GROUPS.run(with.apply("--delete"))).contains("successful");
    }
}
