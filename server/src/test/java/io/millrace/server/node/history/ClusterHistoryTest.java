package io.millrace.server.node.history;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.loop.SimulatedTime;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Test;

class ClusterHistoryTest {
    private final SimulatedTime time = new SimulatedTime();
    private final ClusterHistory history = new ClusterHistory(time);

    @Test
    void itKeepsAnHourOfTheBusiestTopicsAndCallsTheRestUnknown() {
        for (int period = 0; period < 800; period++) {
            time.advance(ClusterHistory.PERIOD);
            history.add(sampleOf(activity(150)));
        }
        assertThat(history.current().traffic(topic(1))).contains(new Traffic(1, 1, 0));
        assertThat(history.current().traffic(topic(999))).contains(Traffic.NONE);
        assertThat(history.samples(0)).hasSize(720).allSatisfy(sample -> {
            assertThat(sample.traffic(topic(150))).contains(new Traffic(1, 150, 0));
            assertThat(sample.traffic(topic(1))).isEmpty();
        });
        assertThat(history.encode().remaining()).isLessThan(4 << 20);

        time.advance(Duration.ofSeconds(15));
        assertThat(history.current().traffic(topic(150))).isEmpty();
    }

    @Test
    void trafficAddsUpOnlyIfEveryBrokerReports() {
        HistorySample both = sampleOf(Activity.sum(List.of(Optional.of(activity(1)), Optional.of(activity(2)))));
        assertThat(both.traffic(topic(1))).contains(new Traffic(2, 2, 0));
        assertThat(both.lag()).contains(3L);

        HistorySample one = sampleOf(Activity.sum(List.of(Optional.of(activity(1)), Optional.empty())));
        assertThat(List.of(one.traffic(), one.traffic(topic(1)), one.lag())).allMatch(Optional::isEmpty);
        assertThat(one.lag("group-1")).contains(1L);
    }

    @Test
    void aFloodOfElectionsDoesNotPushOutItsCauseAndACopyRepeatsNothing() {
        history.add(event(1, null));
        for (int timeMs = 2; timeMs < 5000; timeMs++) history.add(event(timeMs, "orders"));
        assertThat(history.events()).hasSize(2001).last().isEqualTo(event(1, null));

        var restarted = new ClusterHistory(time);
        restarted.add(event(4999, "orders"));
        restarted.fillIn(history.encode(), 4999);
        assertThat(restarted.events()).isEqualTo(history.events());
    }

    private static ClusterEvent event(long timeMs, String topic) {
        return new ClusterEvent(timeMs, ClusterEvent.Kind.ELECTION, "change", "reason", topic, List.of(), 0);
    }

    private HistorySample sampleOf(Activity activity) {
        return new HistorySample(time.nowEpochMs(), Optional.empty(), activity);
    }

    /** Topic n takes n bytes a second. */
    private static Activity activity(int topics) {
        Map<TopicIdPartition, Traffic> rows = new HashMap<>();
        for (int n = 1; n <= topics; n++) rows.put(TrafficTable.keyOf(topic(n)), new Traffic(1, n, 0));
        return Activity.of(
                Traffic.NONE,
                new TrafficTable(rows, true),
                TrafficTable.UNKNOWN,
                Optional.of(Map.of("group-" + topics, Optional.of((long) topics))));
    }

    private static Uuid topic(int n) {
        return new Uuid(1, n);
    }
}
