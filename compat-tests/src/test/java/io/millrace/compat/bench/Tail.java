package io.millrace.compat.bench;

import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Patience;
import io.millrace.compat.harness.Topic;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.HdrHistogram.Histogram;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** The official Java consumer, alone in a new group, reading records that are numbered and dealt out in turn. */
final class Tail implements AutoCloseable {
    private final Topic topic;
    private final Consumer<byte[], byte[]> consumer;
    private final long[] receivedByPartition;
    private long received;

    Tail(Cluster cluster, Topic topic) {
        Map<String, Object> settings = Map.of(
                "bootstrap.servers", cluster.bootstrap(),
                "group.id", Clients.uniqueName("tail"),
                "auto.offset.reset", "earliest");
        this.topic = topic;
        receivedByPartition = new long[topic.size()];
        consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        consumer.subscribe(List.of(topic.name()));
    }

    /** The key of the record with this number, which belongs in partition {@code number % size}. */
    static byte[] key(long number, long dueNs) {
        return ByteBuffer.allocate(2 * Long.BYTES)
                .putLong(number)
                .putLong(dueNs)
                .array();
    }

    /** Reads until {@code total} records have come in all. Returns how long after its due time each new one came. */
    Histogram readUpTo(long total) {
        var latenciesNs = new Histogram(3);
        while (received < total) {
            var records = consumer.poll(Patience.LIMIT);
            long nowNs = System.nanoTime();
            if (records.isEmpty()) {
                throw new IllegalStateException("a consumer got only " + received + " of " + total + " records");
            }
            records.forEach(record -> latenciesNs.recordValue(nowNs - accept(record)));
        }
        Audit.check("the number of records consumed", received, total);
        return latenciesNs;
    }

    /** Checks that the record is the next of its partition, and returns when it was due. */
    private long accept(ConsumerRecord<byte[], byte[]> record) {
        var key = ByteBuffer.wrap(record.key());
        long expected = receivedByPartition[record.partition()]++ * topic.size() + record.partition();
        Audit.check("a consumed record's number", key.getLong(), expected);
        Audit.check("a consumed value's size", record.value().length, Events.BYTES);
        received++;
        return key.getLong();
    }

    /** Callable from any thread: makes {@link #readUpTo} throw. */
    void interrupt() {
        consumer.wakeup();
    }

    @Override
    public void close() {
        consumer.close();
    }
}
