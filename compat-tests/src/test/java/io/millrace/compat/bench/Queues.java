package io.millrace.compat.bench;

import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Patience;
import io.millrace.compat.harness.Topic;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Java share consumers, on their default settings, that drain a backlog in one partition. */
final class Queues {
    private static final int WORKERS = 4;
    private static final int JOBS = 100_000;
    private static final int JOB_BYTES = 100;
    private static final int TENFOLD = 10;

    private record Outcome(Duration time, Duration brokerCpu) {}

    private Queues() {}

    static void measure(Stage stage) {
        Cluster cluster = stage.cluster(1);
        try (var small = backlog(cluster, JOBS);
                var large = backlog(cluster, TENFOLD * JOBS)) {
            stage.warmUp(() -> drain(cluster, large.topic(), TENFOLD * JOBS).time());
            for (int i = 0; i < stage.plan().runs(); i++) {
                Outcome few = drain(cluster, small.topic(), JOBS);
                Outcome many = drain(cluster, large.topic(), TENFOLD * JOBS);
                stage.note(Figure.QUEUE_RATE, TENFOLD * JOBS * 1e9 / many.time().toNanos());
                stage.note(Figure.QUEUE_CPU, many.brokerCpu().toNanos() / 1e3 / (TENFOLD * JOBS));
                stage.note(
                        Figure.QUEUE_TENFOLD,
                        (double) many.time().toNanos() / TENFOLD / few.time().toNanos());
            }
        }
    }

    private static RunTopic backlog(Cluster cluster, int jobs) {
        var topic = new RunTopic(cluster, 1, 1, Map.of());
        try (var feed = new Feed(cluster, topic.topic(), Map.of())) {
            for (int i = 0; i < jobs; i++) feed.send(Arrays.copyOf(Events.value(i), JOB_BYTES));
            Audit.checkStored(cluster, topic.topic(), feed.flush());
        }
        return topic;
    }

    /** The clock runs from the first delivery to the last. That leaves out joining, and the last fetches' wait for more. */
    private static Outcome drain(Cluster cluster, Topic topic, int jobs) {
        Map<String, Object> settings = Map.of(
                "bootstrap.servers",
                cluster.bootstrap(),
                "group.id",
                cluster.clients().shareGroup());
        List<KafkaShareConsumer<byte[], byte[]>> workers = Stream.generate(() ->
                        new KafkaShareConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer()))
                .limit(WORKERS)
                .toList();
        var taken = new AtomicLong();
        var confirmed = new AtomicLong();
        var startNs = new AtomicLong();
        var endNs = new AtomicLong();
        Duration cpuBefore = Machine.cpuTime(cluster);
        long giveUpNs = System.nanoTime() + Patience.LIMIT.toNanos();
        try {
            Crew.sum(workers, worker -> {
                worker.setAcknowledgementCommitCallback((offsets, failure) -> {
                    int count = failure == null
                            ? offsets.values().stream().mapToInt(Set::size).sum()
                            : 0;
                    confirmed.addAndGet(count);
                });
                worker.subscribe(List.of(topic.name()));
                while (confirmed.get() < jobs && System.nanoTime() - giveUpNs < 0) {
                    int count = worker.poll(Duration.ofMillis(5)).count();
                    if (count == 0) continue;
                    long total = taken.addAndGet(count);
                    if (total == count) startNs.set(System.nanoTime());
                    if (total == jobs) endNs.set(System.nanoTime());
                }
                return 0;
            });
            Audit.check("the number of jobs delivered", taken.get(), jobs);
            Audit.check("the number of acknowledgements confirmed", confirmed.get(), jobs);
            return new Outcome(
                    Duration.ofNanos(endNs.get() - startNs.get()),
                    Machine.cpuTime(cluster).minus(cpuBefore));
        } finally {
            workers.forEach(KafkaShareConsumer::close);
        }
    }
}
