package io.millrace.compat.chaos.load;

import io.millrace.compat.chaos.history.Event;
import io.millrace.compat.chaos.history.Event.Isolation;
import io.millrace.compat.chaos.history.Event.Message;
import io.millrace.compat.chaos.history.Event.Outcome;
import io.millrace.compat.chaos.history.Event.Pass;
import io.millrace.compat.chaos.history.History;
import io.millrace.compat.harness.Clients;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/** What all of a round's clients share: their settings, and the way that they record what they see. Thread-safe. */
final class Context {
    /** Only timeouts differ from the defaults. They are short, so that clients retry and give up within a fault's length. */
    private static final Map<String, Object> IMPATIENT = Map.of(
            "request.timeout.ms", 3_000,
            "socket.connection.setup.timeout.ms", 1_500,
            "socket.connection.setup.timeout.max.ms", 3_000,
            "metadata.max.age.ms", 5_000,
            "enable.metrics.push", false);

    /** The value of a record that the history leaves out. */
    static final String UNRECORDED = "unrecorded";

    private static final int QUEUE_KEYS = 30;
    private static final byte[] PADDING = new byte[100];

    private final Clients clients;
    private final History history;
    private final Progress progress = new Progress();
    private final Map<String, Integer> incarnations = new ConcurrentHashMap<>();
    private final AtomicInteger passes = new AtomicInteger();
    private final Set<String> damagedPartitions = ConcurrentHashMap.newKeySet();

    Context(Clients clients, History history) {
        this.clients = clients;
        this.history = history;
    }

    History history() {
        return history;
    }

    Progress progress() {
        return progress;
    }

    void expectDamageIn(String partition) {
        damagedPartitions.add(partition);
    }

    boolean namesDamagedPartition(String text) {
        return Stream.of(text.split("[^\\w-]+", -1)).anyMatch(damagedPartitions::contains);
    }

    /** From now on the topic has another name in the history. */
    void reincarnate(String topic) {
        incarnations.merge(topic, 1, Integer::sum);
    }

    String nameOf(TopicPartition partition) {
        Integer incarnation = incarnations.get(partition.topic());
        return incarnation == null ? partition.toString() : partition + "." + incarnation;
    }

    Pass newPass(String reader, Isolation isolation) {
        return new Pass(reader, passes.incrementAndGet(), isolation);
    }

    KafkaProducer<String, String> producer(String name, Map<String, ?> overrides) {
        var settings = settings(name, overrides);
        settings.putIfAbsent("max.block.ms", 6_000);
        settings.put("linger.ms", 20);
        settings.putIfAbsent("delivery.timeout.ms", 10_000);
        return clients.producer(settings);
    }

    KafkaConsumer<String, String> consumer(String name, Isolation isolation, Map<String, ?> overrides) {
        var settings = settings(name, overrides);
        settings.put("isolation.level", isolation.name().toLowerCase(Locale.ROOT));
        settings.put("allow.auto.create.topics", false);
        settings.put("default.api.timeout.ms", 4_000);
        settings.put("max.poll.records", 10_000);
        settings.putIfAbsent("fetch.max.wait.ms", 500);
        return clients.consumer(settings);
    }

    KafkaShareConsumer<String, String> shareConsumer(String name, String group) {
        return clients.shareConsumer(group, settings(name, Map.of("fetch.max.wait.ms", 500)));
    }

    /** Sends, and tells both the history and {@code then} how it ended. */
    void send(KafkaProducer<String, String> producer, TopicPartition to, Message message, Consumer<Outcome> then) {
        // A key outside the compacted topic is for the queue's order, and is no part of the message.
        String key = message.key().orElse("k" + message.sequence() % QUEUE_KEYS);
        var record = new ProducerRecord<>(to.topic(), to.partition(), key, message.value());
        record.headers().add("padding", PADDING);
        long fromMs = history.nowMs();
        Thread caller = Thread.currentThread();
        try {
            var unused = producer.send(record, (stored, failure) -> {
                // Any error may follow an attempt that succeeded, unless the record never left this thread.
                Outcome ifFailed = Thread.currentThread().equals(caller) ? Outcome.FAILED : Outcome.UNKNOWN;
                Outcome outcome = failure == null ? Outcome.ACKNOWLEDGED : ifFailed;
                history.add(new Event.Send(
                        fromMs, history.nowMs(), message, outcome, failure == null ? stored.offset() : -1));
                then.accept(outcome);
            });
        } catch (KafkaException | IllegalStateException refused) {
            history.add(new Event.Send(fromMs, history.nowMs(), message, Outcome.UNKNOWN, -1));
            throw refused;
        }
    }

    void read(Pass pass, ConsumerRecord<String, String> record) {
        if (UNRECORDED.equals(record.value())) return;
        String partition = nameOf(new TopicPartition(record.topic(), record.partition()));
        history.add(new Event.Read(history.nowMs(), pass, partition, record.offset(), record.value()));
    }

    private static Map<String, Object> settings(String name, Map<String, ?> overrides) {
        var settings = new HashMap<>(IMPATIENT);
        settings.put("client.id", name);
        settings.putAll(overrides);
        return settings;
    }
}
