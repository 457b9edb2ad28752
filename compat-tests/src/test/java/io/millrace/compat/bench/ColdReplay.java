package io.millrace.compat.bench;

import io.millrace.compat.harness.Cluster;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** What a consumer that replays a {@link Backlog} from disk does to Java producers that write at a fixed rate. */
record ColdReplay(SteadyProducers producers, Backlog backlog) {
    /** Unpaced, the replay would take both cores, and the producers' latency would show only that. */
    private static final double PACED_MEGABYTES_PER_SECOND = 200;

    private record Outcome(double calmP99Ms, double disturbedP99Ms) {}

    static void measure(Stage stage) {
        Cluster cluster = stage.cluster(1);
        Plan plan = stage.plan();
        try (var old = new RunTopic(cluster, 1, 1, Map.of());
                var producers = new SteadyProducers(cluster)) {
            var load = new ColdReplay(producers, new Backlog(cluster.broker(1), old.topic(), plan.runBytes()));
            Machine.touchPages(plan.runBytes());
            stage.warmUpWith(() -> load.run(plan));
            for (int i = 0; i < plan.runs(); i++) {
                Outcome run = load.run(plan);
                stage.note(Figure.REPLAY_CALM_P99, run.calmP99Ms());
                stage.note(Figure.REPLAY_P99, run.disturbedP99Ms());
                stage.note(Figure.REPLAY_SLOWDOWN, run.disturbedP99Ms() / run.calmP99Ms());
            }
            // These come last, since the disk stays busy for seconds after pages have been touched.
            for (int i = 0; i < plan.runs(); i++) stage.note(Figure.REPLAY_RATE, load.unpacedRate(plan));
        }
    }

    private Outcome run(Plan plan) {
        backlog.evict();
        // Untimed, since a virtual machine's disk may stall for seconds after that many pages are freed.
        producers.p99MsFor(plan.runTime());

        System.gc();
        CompletableFuture<Long> endNs = Crew.start(() -> {
            backlog.replay(plan.runTime(), PACED_MEGABYTES_PER_SECOND);
            return System.nanoTime();
        });
        // Every send that fell due during the replay counts, however late it goes, and none that fell due after it.
        double disturbedP99Ms = producers.p99MsWhile(dueNs -> !endNs.isDone() || dueNs - endNs.join() < 0);
        System.gc();
        return new Outcome(producers.p99MsFor(plan.runTime()), disturbedP99Ms);
    }

    private double unpacedRate(Plan plan) {
        backlog.evict();
        Machine.touchPages(plan.runBytes());
        return backlog.replay(plan.runTime(), Double.POSITIVE_INFINITY);
    }
}
