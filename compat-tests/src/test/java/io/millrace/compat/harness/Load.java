package io.millrace.compat.harness;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.eventually;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** An unmodified Java producer and a group of two consumers, busy on a new topic and watched by a {@link Ledger}. */
public final class Load implements AutoCloseable {
    private static final int CONSUMERS = 2;
    private static final long MAX_BACKLOG = 500_000;
    private static final String PADDING = "x".repeat(100);

    private final Clients clients;
    private final Topic topic;
    private final String group = uniqueName("load");
    private final Ledger ledger;
    private final AtomicLong longestWaitNs = new AtomicLong();
    private final List<Thread> threads = new ArrayList<>();
    private final KafkaProducer<String, String> producer;
    private volatile boolean producing = true;
    private volatile boolean consuming = true;

    private Load(Clients clients, Topic topic, Duration pause) {
        this.clients = clients;
        this.topic = topic;
        ledger = new Ledger(topic.size());
        producer = clients.producer(Map.of());
        spawn("producer", () -> produce(pause));
        for (int n = 0; n < CONSUMERS; n++) {
            spawn("consumer-" + n, this::consume);
        }
    }

    /** About 200 records a second to each partition. Returns once they flow. */
    public static Load steady(Clients clients, Topic topic) {
        return new Load(clients, topic, Duration.ofMillis(5)).warmUp();
    }

    /** As much as the clients can send and consume. */
    public static Load full(Clients clients, Topic topic) {
        return new Load(clients, topic, Duration.ZERO).warmUp();
    }

    /** Waits until records sent from now on have gone through every partition and reached the group. */
    public void awaitProgress() {
        awaitDelivery(
                LongStream.of(ledger.sentCounts()).map(count -> count + 50).toArray());
    }

    /** Requires progress, again and again, for this long. */
    public void sustain(Duration duration) {
        long startNs = System.nanoTime();
        while (System.nanoTime() - startNs < duration.toNanos()) {
            awaitProgress();
        }
    }

    /** The longest time from a send to its acknowledgement since this was last asked. */
    public Duration takeLongestWait() {
        return Duration.ofNanos(longestWaitNs.getAndSet(0));
    }

    /** Stops the producer and checks that every send succeeded and reached the group. */
    public void drain() {
        producing = false;
        join(threads.get(0));
        awaitDelivery(ledger.sentCounts());
        close();
        ledger.checkSoFar();
    }

    /** Drains, then reads the whole topic and checks it against what was acknowledged. */
    public void verify() {
        drain();
        clients.readAll(topic)
                .forEach(record -> ledger.store(record.partition(), Long.parseLong(record.key()), record.offset()));
        ledger.checkStored();
    }

    @Override
    public void close() {
        producing = false;
        consuming = false;
        producer.close(Duration.ZERO);
        threads.forEach(Load::join);
    }

    private Load warmUp() {
        try {
            awaitProgress();
        } catch (RuntimeException | AssertionError e) {
            close();
            throw e;
        }
        takeLongestWait();
        return this;
    }

    private void awaitDelivery(long[] counts) {
        eventually().failFast(ledger::checkSoFar).until(() -> ledger, unused -> ledger.hasDelivered(counts));
    }

    private void produce(Duration pause) {
        while (producing) {
            if (ledger.backlog() < MAX_BACKLOG) {
                IntStream.range(0, topic.size()).forEach(this::send);
                LockSupport.parkNanos(pause.toNanos());
            } else {
                LockSupport.parkNanos(Duration.ofMillis(1).toNanos());
            }
        }
    }

    private void send(int partition) {
        long number = ledger.send(partition);
        long sentNs = System.nanoTime();
        var record = new ProducerRecord<>(topic.name(), partition, Long.toString(number), PADDING);
        var unused = producer.send(record, (place, failure) -> {
            longestWaitNs.accumulateAndGet(System.nanoTime() - sentNs, Math::max);
            if (failure == null) {
                ledger.acknowledge(partition, number, place.offset());
            } else {
                ledger.report("partition %d: record %d failed: %s".formatted(partition, number, failure));
            }
        });
    }

    private void consume() {
        var consumer = clients.consumer(Map.of(
                "group.id",
                group,
                "enable.auto.commit",
                true,
                "auto.commit.interval.ms",
                200,
                "heartbeat.interval.ms",
                500));
        try {
            consumer.subscribe(List.of(topic.name()));
            while (consuming) {
                for (var record : consumer.poll(Duration.ofMillis(50))) {
                    ledger.consume(record.partition(), Long.parseLong(record.key()), record.offset());
                }
            }
        } finally {
            consumer.close(CloseOptions.timeout(Duration.ofSeconds(1)));
        }
    }

    private void spawn(String name, Runnable work) {
        var thread = new Thread(work, group + "-" + name);
        thread.setDaemon(true);
        thread.setUncaughtExceptionHandler((unused, failure) -> ledger.report(name + " stopped: " + failure));
        threads.add(thread);
        thread.start();
    }

    private static void join(Thread thread) {
        eventually().until(() -> !thread.isAlive());
    }
}
