package io.millrace.compat.storage;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.RawPartition;
import io.millrace.compat.harness.Segments;
import io.millrace.compat.harness.Topic;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.record.internal.CompressionType;
import org.junit.jupiter.api.Test;

@CompatTest
class RetentionTest {
    private static final int MEBIBYTE = 1 << 20;

    private final Broker broker;
    private final Clients clients;

    RetentionTest(Broker broker, Clients clients) {
        this.broker = broker;
        this.clients = clients;
    }

    @Test
    void segmentsRollBySizeAndTheOldestGoOnceTheRestExceedTheLimit() {
        Topic topic =
                clients.createTopic(1, Map.of("segment.bytes", "" + MEBIBYTE, "retention.bytes", "" + 2 * MEBIBYTE));
        try (var partition = new RawPartition(broker, topic)) {
            // Two of these fill a segment, and six are the fewest that reach the limit.
            for (int n = 0; n < 12; n++) {
                partition.append(Batches.of("x".repeat(400_000)));
            }

            eventually().untilAsserted(() -> assertThat(partition.startOffset()).isEqualTo(6));
        }
        assertThat(clients.readAll(topic)).extracting(ConsumerRecord::offset).containsExactly(6L, 7L, 8L, 9L, 10L, 11L);
        eventually()
                .untilAsserted(() ->
                        assertThat(Segments.of(broker, topic.partition(0))).hasSize(3));
    }

    @Test
    void segmentsRollByTimeAndThoseOlderThanTheLimitGo() {
        Topic topic = clients.createTopic(1, Map.of("segment.ms", "60000", "retention.ms", "-1"));
        long nowMs = System.currentTimeMillis();
        try (var partition = new RawPartition(broker, topic)) {
            partition.append(
                    Batches.at(CompressionType.NONE, nowMs - Duration.ofHours(2).toMillis()));
            partition.append(Batches.at(CompressionType.NONE, nowMs));
            assertThat(Segments.of(broker, topic.partition(0))).hasSize(2);

            var anHour = new AlterConfigOp(new ConfigEntry("retention.ms", "3600000"), AlterConfigOp.OpType.SET);
            var resource = new ConfigResource(ConfigResource.Type.TOPIC, topic.name());
            get(clients.admin()
                    .incrementalAlterConfigs(Map.of(resource, List.of(anHour)))
                    .all());

            eventually().untilAsserted(() -> assertThat(partition.startOffset()).isEqualTo(1));
        }
        assertThat(clients.readValues(topic)).containsExactly(Long.toString(nowMs));
    }

    @Test
    void aLogThatExpiresWholeKeepsItsPlace() {
        Topic topic = clients.createTopic(1, Map.of("retention.ms", "3600000"));
        try (var partition = new RawPartition(broker, topic)) {
            partition.append(Batches.at(CompressionType.NONE, 1_000, 2_000));

            eventually().untilAsserted(() -> assertThat(partition.startOffset()).isEqualTo(2));
            assertThat(partition.append(Batches.of("new"))).isEqualTo(2);
        }
    }

    @Test
    void aDeletedTopicLeavesTheDisk() {
        Topic topic = clients.createTopic(1, Map.of());
        clients.fill(topic, 1);
        Path folder = Segments.of(broker, topic.partition(0)).get(0).getParent();

        get(clients.admin().deleteTopics(List.of(topic.name())).all());

        eventually().untilAsserted(() -> assertThat(folder).doesNotExist());
    }
}
