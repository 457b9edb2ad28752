package io.millrace.compat.bench;

import io.millrace.compat.harness.Cluster;
import java.time.Duration;
import java.util.Map;
import org.HdrHistogram.Histogram;

/** The time from a Java producer to a Java consumer, at a fixed rate. */
record EndToEnd(int brokers, int perSecond, Figure p50, Figure p99, Figure p999) {
    static final EndToEnd ONE_BROKER =
            new EndToEnd(1, 2_000, Figure.LATENCY_1_P50, Figure.LATENCY_1_P99, Figure.LATENCY_1_P999);
    static final EndToEnd THREE_BROKERS =
            new EndToEnd(3, 1_000, Figure.LATENCY_3_P50, Figure.LATENCY_3_P99, Figure.LATENCY_3_P999);

    private static final int PARTITIONS = 3;

    /** For each second of the plan's run time. A run lasts longer than that, to have enough samples beyond p99.9. */
    private static final int SAMPLES_PER_PLANNED_SECOND = 4_000;

    /** A median beyond this is time spent in a queue, and says more of the run's length than of the broker. */
    private static final Duration OVERLOADED = Duration.ofMillis(50);

    void measure(Stage stage) {
        Cluster cluster = stage.cluster(brokers);
        Duration time = stage.plan().runTime().multipliedBy(SAMPLES_PER_PLANNED_SECOND / perSecond);
        var settings = Map.of("min.insync.replicas", brokers == 1 ? "1" : "2");
        try (var topic = new RunTopic(cluster, PARTITIONS, brokers, settings);
                var relay = new Relay(cluster, topic.topic(), Map.of("linger.ms", 0), 1)) {
            relay.connect();
            stage.warmUp(() -> {
                relay.run(perSecond, time);
                return time;
            });
            for (int i = 0; i < stage.plan().runs(); i++) {
                // The generator's pauses count against the broker, so give it an empty heap.
                System.gc();
                Histogram latenciesNs = relay.run(perSecond, time);
                if (latenciesNs.getValueAtPercentile(50) > OVERLOADED.toNanos()) {
                    stage.say("  WARNING: the machine did not sustain " + perSecond + " records/s");
                }
                stage.note(p50, latenciesNs.getValueAtPercentile(50) / 1e6);
                stage.note(p99, latenciesNs.getValueAtPercentile(99) / 1e6);
                stage.note(p999, latenciesNs.getValueAtPercentile(99.9) / 1e6);
            }
        }
    }
}
