package io.millrace.compat.bench;

import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Product;
import io.millrace.compat.harness.Segments;
import java.time.Duration;
import java.util.Map;

/** One consumer that reads a partition from its start, while all of it is in the page cache. */
final class CatchUp {
    /** Millrace checks the CRCs of older records as it reads them, so younger ones would flatter it. */
    private static final Duration AGE = Duration.ofSeconds(61);

    private CatchUp() {}

    static void measure(Stage stage) {
        Cluster cluster = stage.cluster(1);
        try (var topic = new RunTopic(cluster, 1, 1, Map.of())) {
            var backlog =
                    new Backlog(cluster.broker(1), topic.topic(), stage.plan().runBytes() / 2);
            long writtenNs = System.nanoTime();
            Segments.of(cluster.broker(1), topic.topic().partition(0)).forEach(PageCache::flush);
            if (stage.contender().product() == Product.MILLRACE)
                Machine.pause(AGE.minusNanos(Math.min(AGE.toNanos(), System.nanoTime() - writtenNs)));
            stage.warmUpWith(backlog::replayAll);
            for (int i = 0; i < stage.plan().runs(); i++) stage.note(Figure.CATCH_UP_RATE, backlog.replayAll());
        }
    }
}
