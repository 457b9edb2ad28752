package io.millrace.compat.chaos.soak;

import static io.millrace.compat.harness.Patience.get;

import io.millrace.compat.chaos.rig.Waiting;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Product;
import io.millrace.coordinator.store.etcd.EtcdCluster;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.OffsetSpec;

/** Runs three brokers under {@link Churn}, and fails if one grows, leaks a buffer or stops. Linux only. */
public final class Soak {
    private static final int SAMPLES_PER_MINUTE = 2;
    private static final int FEWEST_SAMPLES = 6;

    /** Whatever a broker keeps for a client that has left expires within the warm-up of a 30-minute run. */
    private static final Map<String, Object> SETTINGS = Map.ofEntries(
            Map.entry("auto.create.topics.enable", false),
            Map.entry("log.roll.ms", 15_000),
            Map.entry("log.retention.check.interval.ms", 5_000),
            Map.entry("log.segment.delete.delay.ms", 5_000),
            Map.entry("log.cleaner.backoff.ms", 5_000),
            Map.entry("log.cleaner.min.cleanable.ratio", 0.1),
            Map.entry("log.cleaner.delete.retention.ms", 30_000),
            Map.entry("producer.id.expiration.ms", 60_000),
            Map.entry("transactional.id.expiration.ms", 60_000),
            Map.entry("offsets.retention.minutes", 1),
            Map.entry("offsets.retention.check.interval.ms", 10_000),
            Map.entry("offsets.topic.num.partitions", 3),
            Map.entry("transaction.state.log.num.partitions", 3));

    private final Duration length;
    private final Map<Broker, List<Map<Gauge, Long>>> samples = new LinkedHashMap<>();

    public Soak(Duration length) {
        this.length = length;
    }

    /** Returns whether it passed. */
    public boolean run() throws IOException {
        try (var cluster = Cluster.ofSize(3)
                .product(Product.MILLRACE)
                .withEtcd(() -> EtcdCluster.start(3))
                .configure(broker -> SETTINGS.forEach(broker::set))
                .configure(broker -> broker.moveTo(Broker.HOST, List.of("env", "MILLRACE_OPTS=" + Probe.JVM_OPTIONS)))
                .start()) {
            var churn = new Churn(cluster);
            try {
                watch(cluster, churn);
            } finally {
                churn.stop();
            }
            System.out.println();
            churn.done().forEach((what, count) -> System.out.printf("%,10d  %s%n", count, what));
            boolean passed = upkeepRan(cluster, churn) && churn.wasServed();
            System.out.printf("%nMedians of the middle and the last third:%n");
            for (Broker broker : cluster.brokers()) passed &= isSound(broker);
            System.out.printf("%n%d minutes: %s%n", length.toMinutes(), passed ? "no growth and no leak" : "FAILED");
            return passed;
        }
    }

    private void watch(Cluster cluster, Churn churn) throws IOException {
        var probe = new Probe();
        var clients = churn.start();
        long count = Math.max(FEWEST_SAMPLES, length.toMinutes() * SAMPLES_PER_MINUTE);
        long startNs = System.nanoTime();
        for (int taken = 1; taken <= count; taken++) {
            Duration due = length.multipliedBy(taken).dividedBy(count);
            Waiting.sleepMs(
                    Math.max(0, due.minusNanos(System.nanoTime() - startNs).toMillis()));
            if (clients.isDone()) clients.join();
            for (Broker broker : cluster.brokers()) {
                var gauges = probe.read(broker.process().pid());
                samples.computeIfAbsent(broker, first -> new ArrayList<>()).add(gauges);
                System.out.printf("%5d s  %s  %s%n", due.toSeconds(), broker, gauges);
            }
        }
    }

    private static boolean upkeepRan(Cluster cluster, Churn churn) {
        var first = churn.events().partition(0);
        long start = get(cluster.clients()
                        .admin()
                        .listOffsets(Map.of(first, OffsetSpec.earliest()))
                        .partitionResult(first))
                .offset();
        long written = cluster.clients().endOffsets(churn.table()).values().stream()
                .mapToLong(Long::longValue)
                .sum();
        int kept = cluster.clients().readAll(churn.table()).size();
        System.out.printf(
                "%nRetention moved a log's start to %,d. Compaction kept %,d of %,d.%n", start, kept, written);
        return start > 0 && kept < written * 0.9;
    }

    private boolean isSound(Broker broker) {
        boolean sound = true;
        for (Gauge gauge : Gauge.values()) {
            var trend = Trend.of(
                    gauge,
                    samples.get(broker).stream()
                            .map(sample -> sample.get(gauge))
                            .toList());
            System.out.println(broker + "  " + trend);
            sound &= !trend.grows();
        }
        List<String> leaks = broker.process()
                .output()
                .lines()
                .filter(line -> line.contains("LEAK:"))
                .toList();
        System.out.printf("%s  %d leak reports%n", broker, leaks.size());
        leaks.stream()
                .findFirst()
                .ifPresent(leak -> System.out.println(leak.replace("\\n", "\n").replace("\\u0009", "    ")));
        return sound && leaks.isEmpty();
    }
}
