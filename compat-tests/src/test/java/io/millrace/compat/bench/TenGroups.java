package io.millrace.compat.bench;

import io.millrace.compat.harness.Cluster;
import java.time.Duration;
import java.util.Map;
import org.HdrHistogram.Histogram;

/**
 * Ten groups tail one topic. The rate is fixed: flat out, the ten Java consumers would be the limit, and would fall behind
 * the tail. So the figures are what the broker spends and how soon it delivers.
 */
final class TenGroups {
    private static final int GROUPS = 10;
    private static final int PARTITIONS = 4;
    private static final int RECORDS_PER_SECOND = 5_000;

    private TenGroups() {}

    static void measure(Stage stage) {
        Cluster cluster = stage.cluster(1);
        Duration time = stage.plan().runTime();
        try (var topic = new RunTopic(cluster, PARTITIONS, 1, Map.of());
                var relay = new Relay(cluster, topic.topic(), Map.of(), GROUPS)) {
            relay.connect();
            stage.warmUp(() -> {
                relay.run(RECORDS_PER_SECOND, time);
                return time;
            });
            for (int i = 0; i < stage.plan().runs(); i++) {
                System.gc();
                Duration cpuBefore = Machine.cpuTime(cluster);
                Histogram latenciesNs = relay.run(RECORDS_PER_SECOND, time);
                double cpuNs = Machine.cpuTime(cluster).minus(cpuBefore).toNanos();
                stage.note(Figure.GROUPS_P99, latenciesNs.getValueAtPercentile(99) / 1e6);
                stage.note(Figure.GROUPS_CPU, cpuNs / (latenciesNs.getTotalCount() * Events.BYTES));
            }
        }
    }
}
