package io.millrace.compat.ecosystem;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Topic;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** One partition that is compacted as soon as can be, seen through the Java clients. */
final class CompactedTopic implements AutoCloseable {
    private static final String FILLER = "filler";

    private final Clients clients;
    private final Topic topic;
    private final Producer<String, String> producer;

    CompactedTopic(Clients clients, List<Integer> replicas, Map<String, String> overrides) {
        var settings = new HashMap<>(overrides);
        settings.putIfAbsent("cleanup.policy", "compact");
        settings.put("segment.ms", "50");
        settings.put("min.cleanable.dirty.ratio", "0");
        this.clients = clients;
        topic = clients.createTopic(
                new NewTopic(Clients.uniqueName("compacted"), Map.of(0, replicas)).configs(settings));
        producer = clients.producer(Map.of());
    }

    Topic topic() {
        return topic;
    }

    /** A null value deletes the key. Returns the record's offset. */
    long put(String key, String value) {
        return putAt(System.currentTimeMillis(), key, value);
    }

    long putAt(long timeMs, String key, String value) {
        return get(producer.send(new ProducerRecord<>(topic.name(), 0, timeMs, key, value)))
                .offset();
    }

    /** The records as "key=value", aborted ones included. */
    List<String> records() {
        return clients.readAll(topic).stream()
                .filter(record -> !record.key().equals(FILLER))
                .map(record -> record.key() + "=" + record.value())
                .toList();
    }

    /** The records of one moment. A lone read may get a value before one pass, and miss its tombstone after the next. */
    List<String> recordsAtOneMoment() {
        return eventually().until(this::records, read -> read.equals(records()));
    }

    /** Waits for a pass that covers everything written so far: one that removes a record written after it. */
    void awaitPass() {
        long offset = put(FILLER, "");
        fillUntil(() -> assertThat(clients.readAll(topic)).noneMatch(record -> record.offset() == offset));
    }

    void awaitRecords(String... expected) {
        fillUntil(() -> assertThat(records()).containsExactly(expected));
    }

    @Override
    public void close() {
        producer.close();
    }

    /** Keeps writing while it waits, since a write is what rolls the active segment. */
    private void fillUntil(Runnable assertion) {
        eventually().pollInterval(Duration.ofMillis(100)).untilAsserted(() -> {
            put(FILLER, "");
            assertion.run();
        });
    }
}
