package io.millrace.compat.bench;

import static io.millrace.compat.harness.Patience.eventually;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Patience;
import io.millrace.compat.harness.Topic;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.RetriableException;

/** Kills each of three brokers in turn while the Java producer, on its default settings, writes to all of them. */
final class Failover {
    private static final int REPLICAS = 3;
    private static final long SEND_INTERVAL_MS = 10;
    private static final Duration CALM_BEFORE_A_KILL = Duration.ofSeconds(1);
    private static final String VALUE = "x".repeat(100);

    private final Cluster cluster;
    private final Clients clients;
    private final Topic topic;
    private final AtomicLong longestWaitNs = new AtomicLong();
    private final AtomicLong acknowledged = new AtomicLong();
    private final AtomicReference<Exception> failure = new AtomicReference<>();

    Failover(Cluster cluster) {
        this.cluster = cluster;
        this.clients = cluster.clients();
        this.topic = clients.createTopic(new NewTopic(Clients.uniqueName("failover"), REPLICAS, (short) REPLICAS)
                .configs(Map.of("min.insync.replicas", "2")));
    }

    /** The longest time from a call of {@code send} to its acknowledgement. No send may fail, and none be lost. */
    double longestWaitSeconds() {
        ScheduledExecutorService sender = Executors.newSingleThreadScheduledExecutor();
        try (var producer = clients.producer(Map.of())) {
            sendToEachAndWait(producer);
            longestWaitNs.set(0);
            Future<?> sending =
                    sender.scheduleAtFixedRate(() -> sendToEach(producer), 0, SEND_INTERVAL_MS, MILLISECONDS);
            for (Broker broker : cluster.brokers()) {
                cluster.start();
                awaitAllInSync();
                Machine.pause(CALM_BEFORE_A_KILL);
                broker.kill();
                sendToEachAndWait(producer);
            }
            sending.cancel(false);
            Patience.get(sender.submit(producer::flush));
        } finally {
            sender.shutdownNow();
        }
        checkAllWereStoredOnce();
        return longestWaitNs.get() / 1e9;
    }

    private void sendToEachAndWait(Producer<String, String> producer) {
        sendToEach(producer);
        producer.flush();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // the callback has the outcome
    private void sendToEach(Producer<String, String> producer) {
        for (int partition = 0; partition < topic.size(); partition++) {
            long startNs = System.nanoTime();
            producer.send(new ProducerRecord<>(topic.name(), partition, null, VALUE), (stored, refusal) -> {
                if (refusal != null) {
                    failure.compareAndSet(null, refusal);
                } else {
                    acknowledged.incrementAndGet();
                    longestWaitNs.accumulateAndGet(System.nanoTime() - startNs, Math::max);
                }
            });
        }
    }

    private void awaitAllInSync() {
        eventually()
                .ignoreExceptionsInstanceOf(RetriableException.class)
                .until(() -> clients.describe(topic.name()).partitions().stream()
                        .allMatch(partition -> partition.isr().size() == REPLICAS));
    }

    private void checkAllWereStoredOnce() {
        if (failure.get() != null) {
            throw new IllegalStateException("a send failed with " + failure.get(), failure.get());
        }
        long stored = clients.endOffsets(topic).values().stream()
                .mapToLong(Long::longValue)
                .sum();
        if (stored != acknowledged.get()) {
            throw new IllegalStateException(acknowledged + " records were acknowledged and " + stored + " stored");
        }
    }
}
