package io.millrace.compat.bench;

import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Topic;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Idempotent Java producers writing as fast as they can, with each codec in turn, to one topic. */
final class JavaProducers {
    private static final int FEW_PARTITIONS = 32;
    private static final int MANY_PARTITIONS = 1_000;

    /** A producer compresses on the thread that sends, so a lone one would measure that thread and not the broker. */
    private static final int PRODUCERS = 2;

    /** The topic keeps every timed run, so each gets only a part of what a run may write. */
    private static final int RUN_BYTES_DIVISOR = 4;

    private record Outcome(long valueBytes, Duration time, Duration brokerCpu) {}

    private final Stage stage;
    private final Cluster cluster;
    private final Topic topic;
    private long acknowledged;

    private JavaProducers(Stage stage, Topic topic) {
        this.stage = stage;
        this.cluster = stage.cluster(1);
        this.topic = topic;
        // A partition's first write opens files, and Kafka syncs one. That is no part of a steady load.
        acknowledged = cluster.clients().fill(topic, topic.size()).size();
    }

    static void onFewPartitions(Stage stage) {
        try (var topic = new RunTopic(stage.cluster(1), FEW_PARTITIONS, 1, Map.of())) {
            var load = new JavaProducers(stage, topic.topic());
            warmUp(stage);
            // The codec that writes most goes last, so that the writing back of its pages disturbs no other.
            load.measure("zstd", Figure.JAVA_32_ZSTD, Figure.JAVA_32_ZSTD_CPU);
            load.measure("lz4", Figure.JAVA_32_LZ4, Figure.JAVA_32_LZ4_CPU);
            load.measure("none", Figure.JAVA_32_PLAIN, Figure.JAVA_32_PLAIN_CPU);
        }
    }

    static void onManyPartitions(Stage stage) {
        try (var topic = new RunTopic(stage.cluster(1), MANY_PARTITIONS, 1, Map.of())) {
            var load = new JavaProducers(stage, topic.topic());
            warmUp(stage);
            load.measure("zstd", Figure.JAVA_1000_ZSTD, Figure.JAVA_1000_ZSTD_CPU);
            load.measure("lz4", Figure.JAVA_1000_LZ4, Figure.JAVA_1000_LZ4_CPU);
            load.measure("none", Figure.JAVA_1000_PLAIN, Figure.JAVA_1000_PLAIN_CPU);
        }
    }

    /** On a topic that is deleted at once, so that the timed runs find no gigabytes waiting to be written back. */
    private static void warmUp(Stage stage) {
        try (var spare = new RunTopic(stage.cluster(1), FEW_PARTITIONS, 1, Map.of())) {
            var load = new JavaProducers(stage, spare.topic());
            for (String codec : List.of("zstd", "lz4", "none")) {
                stage.warmUp(() -> load.run(codec).time());
            }
        }
    }

    private void measure(String codec, Figure megabytesPerSecond, Figure cpuSecondsPerGigabyte) {
        for (int i = 0; i < stage.plan().runs(); i++) {
            Machine.touchPages(runBytes());
            Outcome run = run(codec);
            stage.note(megabytesPerSecond, run.valueBytes() * 1e3 / run.time().toNanos());
            stage.note(cpuSecondsPerGigabyte, (double) run.brokerCpu().toNanos() / run.valueBytes());
        }
    }

    private Outcome run(String codec) {
        List<Feed> feeds = Stream.generate(() -> new Feed(cluster, topic, Map.of("compression.type", codec)))
                .limit(PRODUCERS)
                .toList();
        try {
            Duration cpuBefore = Machine.cpuTime(cluster);
            long startNs = System.nanoTime();
            long records = Crew.sum(feeds, feed -> pour(feed, startNs));
            var outcome = new Outcome(
                    records * Events.BYTES,
                    Duration.ofNanos(System.nanoTime() - startNs),
                    Machine.cpuTime(cluster).minus(cpuBefore));
            acknowledged += records;
            Audit.checkStored(cluster, topic, acknowledged);
            return outcome;
        } finally {
            feeds.forEach(Feed::close);
        }
    }

    private long pour(Feed feed, long startNs) {
        long maxNs = stage.plan().runTime().toNanos();
        long left = runBytes() / Events.BYTES / PRODUCERS;
        while (left-- > 0 && System.nanoTime() - startNs < maxNs) {
            feed.send();
        }
        return feed.flush();
    }

    private long runBytes() {
        return stage.plan().runBytes() / RUN_BYTES_DIVISOR;
    }
}
