package io.millrace.compat.protocol;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.RawPartition;
import io.millrace.compat.harness.Slow;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** What a reader finds where compaction has been. Records are dated a minute apart, so each starts a segment. */
@CompatTest
@Slow
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class CompactedFetchTest {
    private static final long MINUTE_MS = 60_000;

    @AutoClose
    private final Cluster cluster =
            Cluster.ofSize(1).set("log.cleaner.backoff.ms", 100).start();

    private long timeMs = System.currentTimeMillis() - 60 * MINUTE_MS;

    @Test
    void aFetchInAHoleGetsTheNextSurvivingBatch() {
        try (var partition = compacted()) {
            List.of("kept", "a", "a", "a", "a", "active").forEach(key -> partition.append(plain(key)));

            eventually()
                    .untilAsserted(() -> assertThat(Batches.in(partition.fetch(1)))
                            .first()
                            .extracting(RecordBatch::baseOffset)
                            .isEqualTo(4L));
            assertThat(Batches.in(partition.fetch(3)).get(0).baseOffset()).isEqualTo(4);
            assertThat(partition.startOffset()).isZero();
        }
    }

    @Test
    void anEmptiedBatchStaysOnlyIfItIsItsProducersLast() {
        try (var partition = compacted()) {
            long producer = partition.newProducerId();
            for (int sequence = 0; sequence < 2; sequence++) {
                partition.append(MemoryRecords.withIdempotentRecords(
                        Compression.NONE, producer, (short) 0, sequence, record("a")));
            }
            List.of("a", "active").forEach(key -> partition.append(plain(key)));

            eventually().untilAsserted(() -> {
                var first = Batches.in(partition.fetch(0)).get(0);
                assertThat(first.baseOffset()).isEqualTo(1);
                assertThat(first.countOrNull()).isZero();
                assertThat(first.producerId()).isEqualTo(producer);
                assertThat(first.lastSequence()).isEqualTo(1);
            });
        }
    }

    @Test
    void aReaderReachesTheEndOfALogThatEndsInAMarker() {
        var clients = cluster.clients();
        try (var partition = compacted();
                var producer = clients.producer(Map.of("transactional.id", "marker"));
                var consumer = clients.consumer(Map.of("isolation.level", "read_committed"))) {
            var topic = partition.topic();
            partition.append(plain("a"));
            partition.append(plain("a"));
            producer.initTransactions();
            producer.beginTransaction();
            get(producer.send(new ProducerRecord<>(topic.name(), "b", "aborted")));
            producer.abortTransaction();
            eventually().until(() -> Batches.in(partition.fetch(0)).get(0).baseOffset() == 1);

            consumer.assign(topic.partitions());
            consumer.seekToBeginning(topic.partitions());

            eventually().until(() -> {
                assertThat(consumer.poll(Duration.ofMillis(50))).allMatch(record -> record.offset() == 1);
                return consumer.position(topic.partition(0)) == 4;
            });
            assertThat(partition.endOffset()).isEqualTo(4);
        }
    }

    private RawPartition compacted() {
        var settings = Map.of("cleanup.policy", "compact", "segment.ms", "1000", "min.cleanable.dirty.ratio", "0");
        return new RawPartition(cluster.broker(1), cluster.clients().createTopic(1, settings));
    }

    private MemoryRecords plain(String key) {
        return MemoryRecords.withRecords(Compression.NONE, record(key));
    }

    private SimpleRecord record(String key) {
        timeMs += MINUTE_MS;
        return new SimpleRecord(timeMs, key.getBytes(UTF_8), key.getBytes(UTF_8));
    }
}
