package io.millrace.compat.bench;

import io.millrace.compat.harness.Cluster;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.LongPredicate;
import java.util.stream.Stream;
import org.HdrHistogram.ConcurrentHistogram;

/** Java producers that write at a fixed rate, to show what other work does to their latency. */
final class SteadyProducers implements AutoCloseable {
    /** Several, so that one is likely to share a network thread of the broker with a consumer. */
    private static final int PRODUCERS = 4;

    private static final int RECORDS_PER_SECOND = 2_000;

    private final Cluster cluster;
    private final RunTopic live;
    private final List<Feed> feeds;
    private long sent;

    /** Returns once they are connected. */
    SteadyProducers(Cluster cluster) {
        this.cluster = cluster;
        live = new RunTopic(cluster, PRODUCERS, 1, Map.of());
        feeds = Stream.generate(() -> new Feed(cluster, live.topic(), Map.of("linger.ms", 0)))
                .limit(PRODUCERS)
                .toList();
        p99MsWhile(dueNs -> sent < PRODUCERS);
    }

    double p99MsFor(Duration time) {
        long endNs = System.nanoTime() + time.toNanos();
        return p99MsWhile(dueNs -> dueNs - endNs < 0);
    }

    /** From when a send was due to its acknowledgement. The producers take turns, each with a partition of its own. */
    double p99MsWhile(LongPredicate isWanted) {
        var latenciesNs = new ConcurrentHistogram(3);
        new FixedRate(RECORDS_PER_SECOND).run(isWanted, dueNs -> {
            int turn = (int) (sent++ % PRODUCERS);
            feeds.get(turn).send(turn, null, () -> latenciesNs.recordValue(System.nanoTime() - dueNs));
        });
        Audit.checkStored(
                cluster, live.topic(), feeds.stream().mapToLong(Feed::flush).sum());
        return latenciesNs.getValueAtPercentile(99) / 1e6;
    }

    @Override
    public void close() {
        feeds.forEach(Feed::close);
        live.close();
    }
}
