package io.millrace.compat.bench;

import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Topic;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongPredicate;
import java.util.stream.Stream;
import org.HdrHistogram.ConcurrentHistogram;

/** What a consumer that replays a {@link Backlog} from disk does to Java producers that write at a fixed rate. */
final class ColdReplay implements AutoCloseable {
    /** Several, so that one is likely to share a network thread of the broker with the consumer. */
    private static final int PRODUCERS = 4;

    private static final int RECORDS_PER_SECOND = 2_000;

    private record Replayed(double megabytesPerSecond, long endNs) {}

    private record Outcome(double calmP99Ms, double disturbedP99Ms, double megabytesPerSecond) {}

    private final Cluster cluster;
    private final Topic live;
    private final Backlog backlog;
    private final List<Feed> feeds;
    private long sent;

    private ColdReplay(Cluster cluster, Topic live, Backlog backlog) {
        this.cluster = cluster;
        this.live = live;
        this.backlog = backlog;
        feeds = Stream.generate(() -> new Feed(cluster, live, Map.of("linger.ms", 0)))
                .limit(PRODUCERS)
                .toList();
    }

    static void measure(Stage stage) {
        Cluster cluster = stage.cluster(1);
        Plan plan = stage.plan();
        try (var old = new RunTopic(cluster, 1, 1, Map.of());
                var live = new RunTopic(cluster, PRODUCERS, 1, Map.of());
                var load = new ColdReplay(
                        cluster, live.topic(), new Backlog(cluster.broker(1), old.topic(), plan.runBytes()))) {
            // Connects the producers.
            load.p99MsWhile(dueNs -> load.sent < PRODUCERS);
            stage.warmUp(() -> {
                long startNs = System.nanoTime();
                load.run(plan);
                return Duration.ofNanos(System.nanoTime() - startNs);
            });
            for (int i = 0; i < plan.runs(); i++) {
                Outcome run = load.run(plan);
                stage.note(Figure.REPLAY_CALM_P99, run.calmP99Ms());
                stage.note(Figure.REPLAY_P99, run.disturbedP99Ms());
                stage.note(Figure.REPLAY_SLOWDOWN, run.disturbedP99Ms() / run.calmP99Ms());
                stage.note(Figure.REPLAY_RATE, run.megabytesPerSecond());
            }
        }
    }

    private Outcome run(Plan plan) {
        backlog.evict();
        System.gc();
        long calmEndNs = System.nanoTime() + plan.runTime().toNanos();
        double calmP99Ms = p99MsWhile(dueNs -> dueNs - calmEndNs < 0);

        Machine.touchPages(plan.runBytes());
        System.gc();
        CompletableFuture<Replayed> replay =
                Crew.start(() -> new Replayed(backlog.replay(plan.runTime()), System.nanoTime()));
        // Every send that fell due during the replay counts, however late it goes, and none that fell due after it.
        double disturbedP99Ms =
                p99MsWhile(dueNs -> !replay.isDone() || dueNs - replay.join().endNs() < 0);
        return new Outcome(calmP99Ms, disturbedP99Ms, replay.join().megabytesPerSecond());
    }

    /** From when a send was due to its acknowledgement. The producers take turns, each with a partition of its own. */
    private double p99MsWhile(LongPredicate isWanted) {
        var latenciesNs = new ConcurrentHistogram(3);
        new FixedRate(RECORDS_PER_SECOND).run(isWanted, dueNs -> {
            int turn = (int) (sent++ % PRODUCERS);
            feeds.get(turn).send(turn, null, () -> latenciesNs.recordValue(System.nanoTime() - dueNs));
        });
        Audit.checkStored(cluster, live, feeds.stream().mapToLong(Feed::flush).sum());
        return latenciesNs.getValueAtPercentile(99) / 1e6;
    }

    @Override
    public void close() {
        feeds.forEach(Feed::close);
    }
}
