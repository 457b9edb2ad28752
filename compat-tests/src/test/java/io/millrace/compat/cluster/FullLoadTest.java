package io.millrace.compat.cluster;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Load;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.Topic;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponsePartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@LongRun
class FullLoadTest extends ThreeBrokers {
    @Test
    @Timeout(value = 15, unit = TimeUnit.MINUTES)
    void tenMinutesOfFullLoadCauseNoFailover() {
        Topic topic = spreadTopic(Map.of("segment.bytes", "33554432", "retention.bytes", "134217728"));
        awaitInSync(topic);
        var epochs = leaderEpochs(topic);

        try (var load = Load.full(clients, topic)) {
            load.sustain(Duration.ofMinutes(10));
            load.drain();
        }

        System.out.println("[timing] records in ten minutes of full load: "
                + clients.endOffsets(topic).values().stream()
                        .mapToLong(end -> end)
                        .sum());
        assertThat(cluster.brokers()).allMatch(Broker::isRunning);
        assertThat(leaderEpochs(topic)).isEqualTo(epochs);
    }

    private Map<Integer, Integer> leaderEpochs(Topic topic) {
        return view(cluster.broker(1), topic).stream()
                .collect(toMap(MetadataResponsePartition::partitionIndex, MetadataResponsePartition::leaderEpoch));
    }
}
