package io.millrace.compat.bench;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Cluster;
import java.time.Duration;
import java.util.Optional;

/** The small load on a broker that has just been launched, and is still compiling. Each run has a new broker. */
final class ColdStart {
    private static final Duration TIMED_FROM = Duration.ofSeconds(5);

    private ColdStart() {}

    static void measure(Stage stage) {
        for (int i = 0; i < stage.plan().runs(); i++) {
            try (Cluster fresh = stage.promptlyDeleting(stage.ownCluster(1)).create()) {
                measure(stage, fresh);
            }
        }
    }

    private static void measure(Stage stage, Cluster fresh) {
        Plan plan = stage.plan();
        Broker broker = fresh.broker(1);
        broker.format();
        Machine.touchPages(plan.runBytes() / 4);
        long launchNs = System.nanoTime();
        broker.launch();
        broker.awaitReady();
        try (var early = new Run(new BrokerSink(fresh, Shape.SMALL, Optional.empty()), Shape.SMALL);
                var timed = new Run(new BrokerSink(fresh, Shape.SMALL, Optional.empty()), Shape.SMALL)) {
            Duration left = TIMED_FROM.minusNanos(System.nanoTime() - launchNs);
            if (left.toMillis() > 0) early.produce(left, plan.runBytes());
            timed.produce(plan.runTime(), plan.runBytes());
            stage.say("  " + timed.cpuUse());
            stage.note(Figure.COLD_RATE, timed.requestsPerSecond());
            stage.note(Figure.COLD_CPU, timed.brokerCpuUsPerRequest());
        }
    }
}
