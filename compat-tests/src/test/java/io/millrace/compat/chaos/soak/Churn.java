package io.millrace.compat.chaos.soak;

import static io.millrace.compat.harness.Patience.get;

import io.millrace.compat.chaos.rig.Waiting;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.RawClient;
import io.millrace.compat.harness.Topic;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.message.MetadataRequestData;
import org.awaitility.core.ConditionTimeoutException;

/**
 * A steady load on a topic with short retention and on a compacted one, and visitors that each come under a new name and
 * leave, some without a goodbye.
 */
final class Churn {
    private static final String VISITS = "visits";
    private static final String FAILED_VISITS = "visits that failed";
    private static final String VALUE = "x".repeat(500);
    private static final List<String> CODECS = List.of("none", "gzip", "snappy", "lz4", "zstd");

    private final Cluster cluster;
    private final Clients clients;
    private final Topic events;
    private final Topic table;
    private final Random random = new Random(1);
    private final Map<String, Long> done = new ConcurrentHashMap<>();
    private volatile boolean stopping;

    Churn(Cluster cluster) {
        this.cluster = cluster;
        clients = cluster.clients();
        events = clients.createTopic(3, Map.of("retention.ms", "30000"));
        table = clients.createTopic(3, Map.of("cleanup.policy", "compact"));
    }

    /** Completes after {@link #stop}, or as soon as the steady load fails. */
    CompletableFuture<Object> start() {
        return CompletableFuture.anyOf(onThread(this::write), onThread(this::read), onThread(this::visit));
    }

    void stop() {
        stopping = true;
    }

    Topic events() {
        return events;
    }

    Topic table() {
        return table;
    }

    /** Whether fewer than one visit in fifty failed. */
    boolean wasServed() {
        return done.getOrDefault(FAILED_VISITS, 0L) * 50 < done.getOrDefault(VISITS, 0L);
    }

    Map<String, Long> done() {
        return new TreeMap<>(done);
    }

    private void write() {
        try (var producer = clients.producer(Map.of())) {
            while (!stopping) {
                for (int i = 0; i < 20; i++) {
                    Topic topic = i % 2 == 0 ? events : table;
                    String value = random.nextInt(10) == 0 ? null : VALUE;
                    var unused = producer.send(
                            new ProducerRecord<>(topic.name(), "k" + random.nextInt(500), value),
                            (stored, failure) -> count(failure == null ? "records written" : "records refused", 1));
                }
                Waiting.sleepMs(100);
            }
        }
    }

    private void read() {
        try (var consumer = clients.consumer(Map.of("group.id", "steady", "enable.auto.commit", true))) {
            consumer.subscribe(List.of(events.name(), table.name()));
            while (!stopping) {
                count("records read", consumer.poll(Duration.ofSeconds(1)).count());
                Waiting.sleepMs(100);
            }
        }
    }

    private void visit() {
        List<Runnable> visits = List.of(this::transact, this::joinGroup, this::useTopic, this::hangUp, this::scrape);
        while (!stopping) {
            for (Runnable visit : visits) {
                attempt(visit);
                Waiting.sleepMs(200);
            }
        }
    }

    /** On a starved machine one may time out, which is no reason to lose the run. */
    private void attempt(Runnable visit) {
        try {
            visit.run();
            count(VISITS, 1);
        } catch (KafkaException | UncheckedIOException | ConditionTimeoutException | AssertionError failure) {
            System.out.println("A visit failed: " + failure);
            count(FAILED_VISITS, 1);
        }
    }

    private void transact() {
        var producer = clients.producer(Map.of(
                "transactional.id", Clients.uniqueName("visitor"),
                "transaction.timeout.ms", 30_000,
                "compression.type", CODECS.get(random.nextInt(CODECS.size()))));
        try {
            producer.initTransactions();
            producer.beginTransaction();
            for (Topic topic : List.of(events, table))
                get(producer.send(new ProducerRecord<>(topic.name(), "visitor", VALUE)));
            int dice = random.nextInt(10);
            if (dice > 3) producer.commitTransaction();
            else if (dice > 0) producer.abortTransaction();
        } finally {
            producer.close(Duration.ZERO);
        }
        count("transactional producers", 1);
    }

    private void joinGroup() {
        var consumer = clients.consumer(
                random.nextBoolean()
                        ? Map.of("group.id", Clients.uniqueName("visitors"), "group.protocol", "consumer")
                        : Map.of("group.id", Clients.uniqueName("visitors"), "isolation.level", "read_committed"));
        try {
            consumer.subscribe(List.of(table.name()));
            Clients.poll(consumer, 1);
            consumer.commitSync();
        } finally {
            consumer.close(CloseOptions.timeout(Duration.ofSeconds(random.nextInt(4) == 0 ? 0 : 5)));
        }
        count("groups", 1);
    }

    private void useTopic() {
        Topic topic = clients.createTopic(2, Map.of());
        clients.fill(topic, 10);
        get(clients.admin().deleteTopics(List.of(topic.name())).all());
        count("topics", 1);
    }

    /** Once before the reply, and once in the middle of a frame. */
    private void hangUp() {
        try (var client = cluster.broker(1 + random.nextInt(3)).connect()) {
            byte[] frame = RawClient.frame(new MetadataRequestData(), 12, 1);
            client.write(frame);
            client.write(Arrays.copyOf(frame, frame.length / 2));
        }
        count("broken connections", 1);
    }

    private void scrape() {
        String base = cluster.broker(1 + random.nextInt(3)).httpUrl();
        for (String path : List.of("/metrics", "/topics/" + events.name() + "/partitions/0/records?offset=-20")) {
            try (var reply = URI.create(base + path).toURL().openStream()) {
                reply.readAllBytes();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            count("HTTP requests", 1);
        }
    }

    private void count(String what, long more) {
        done.merge(what, more, Long::sum);
    }

    private static CompletableFuture<Void> onThread(Runnable client) {
        return CompletableFuture.runAsync(client, task -> new Thread(task, "churn").start());
    }
}
