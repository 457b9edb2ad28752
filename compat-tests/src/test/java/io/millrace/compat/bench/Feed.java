package io.millrace.compat.bench;

import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Topic;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** The official Java producer, writing {@link Events} to one topic from one thread, with an account of every send. */
final class Feed implements AutoCloseable {
    private final Topic topic;
    private final Producer<byte[], byte[]> producer;
    private final AtomicLong acknowledged = new AtomicLong();
    private final AtomicReference<Exception> failure = new AtomicReference<>();
    private long sent;

    Feed(Cluster cluster, Topic topic, Map<String, ?> overrides) {
        var settings = new HashMap<String, Object>(overrides);
        settings.put("bootstrap.servers", cluster.bootstrap());
        // The default, but once it is asked for the client may not drop it silently.
        settings.put("enable.idempotence", true);
        this.topic = topic;
        producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
        producer.partitionsFor(topic.name());
    }

    /** For its transactions. */
    Producer<byte[], byte[]> producer() {
        return producer;
    }

    /** With no key, to the partition that the client picks. */
    void send() {
        send(Events.value(sent));
    }

    void send(byte[] value) {
        send(new ProducerRecord<>(topic.name(), value), () -> {});
    }

    /** {@code whenAcknowledged} runs on the client's thread. */
    void send(int partition, byte[] key, Runnable whenAcknowledged) {
        send(new ProducerRecord<>(topic.name(), partition, key, Events.value(sent)), whenAcknowledged);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // the callback has the outcome
    private void send(ProducerRecord<byte[], byte[]> record, Runnable whenAcknowledged) {
        sent++;
        producer.send(record, (stored, refusal) -> {
            if (refusal != null) {
                failure.compareAndSet(null, refusal);
            } else {
                whenAcknowledged.run();
                acknowledged.incrementAndGet();
            }
        });
    }

    /** Waits until every send so far is acknowledged, and returns how many that makes. */
    long flush() {
        producer.flush();
        if (acknowledged.get() != sent) {
            throw new IllegalStateException(
                    acknowledged + " of " + sent + " sends were acknowledged: " + failure.get(), failure.get());
        }
        return sent;
    }

    @Override
    public void close() {
        producer.close(Duration.ZERO);
    }
}
