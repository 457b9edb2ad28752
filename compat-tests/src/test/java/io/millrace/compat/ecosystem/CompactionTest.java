package io.millrace.compat.ecosystem;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** Compaction on one broker, as its clients see it. */
@CompatTest
@Slow
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class CompactionTest {
    private static final int MIB = 1 << 20;

    @AutoClose
    private final Cluster cluster = Cluster.ofSize(1)
            .set("log.cleaner.backoff.ms", 100)
            .set("log.retention.check.interval.ms", 100)
            .set("offsets.topic.num.partitions", 1)
            .set("offsets.topic.segment.bytes", MIB)
            .start();

    private final Clients clients = cluster.clients();

    @Test
    void theLastRecordOfEachKeyKeepsItsOffsetInEveryCodec() {
        try (var table = table(Map.of())) {
            var lastOffsets = new HashMap<String, Long>();
            for (String codec : List.of("none", "gzip", "snappy", "lz4", "zstd")) {
                // Both records share a batch, which compaction must therefore rewrite.
                try (var producer = clients.producer(Map.of("compression.type", codec, "linger.ms", 60_000))) {
                    var first = producer.send(new ProducerRecord<>(table.topic().name(), codec, "old"));
                    var last = producer.send(new ProducerRecord<>(table.topic().name(), codec, "new"));
                    producer.flush();
                    get(first);
                    lastOffsets.put(codec, get(last).offset());
                }
            }

            table.awaitRecords("none=new", "gzip=new", "snappy=new", "lz4=new", "zstd=new");
            assertThat(clients.readAll(table.topic()))
                    .filteredOn(record -> record.value().equals("new"))
                    .allSatisfy(record -> assertThat(record.offset()).isEqualTo(lastOffsets.get(record.key())));
        }
    }

    @Test
    void aTombstoneStaysForItsRetentionAndThenGoes() {
        try (var patient = table(Map.of());
                var hasty = table(Map.of("delete.retention.ms", "100"))) {
            for (var table : List.of(patient, hasty)) {
                table.put("kept", "1");
                table.put("deleted", "1");
                table.put("deleted", null);
                table.awaitPass();
            }

            hasty.awaitRecords("kept=1");
            patient.awaitPass();
            assertThat(patient.records()).containsExactly("kept=1", "deleted=null");
        }
    }

    @Test
    void retentionRemovesAKeysOnlyRecordOnlyWithDeleteInThePolicy() {
        long yesterdayMs = System.currentTimeMillis() - Duration.ofDays(1).toMillis();
        try (var compact = table(Map.of("retention.ms", "3600000"));
                var both = table(Map.of("retention.ms", "3600000", "cleanup.policy", "compact,delete"))) {
            for (var table : List.of(compact, both)) {
                table.putAt(yesterdayMs, "stale", "1");
            }
            // Before anything newer is written, since compaction could merge the two into a segment that is not old.
            eventually().until(() -> both.records().isEmpty());
            for (var table : List.of(compact, both)) {
                table.put("fresh", "1");
                table.put("fresh", "2");
            }

            both.awaitRecords("fresh=2");
            compact.awaitRecords("stale=1", "fresh=2");
        }
    }

    @Test
    void onlyACommittedRecordSupersedesAnother() {
        try (var table = table(Map.of("delete.retention.ms", "100"));
                var producer = clients.producer(Map.of("transactional.id", "compacted"))) {
            producer.initTransactions();
            begin(producer, table, "first", "a", "b", "c");
            producer.commitTransaction();
            begin(producer, table, "aborted", "a", "d");
            producer.abortTransaction();
            begin(producer, table, "second", "b");
            producer.commitTransaction();
            producer.beginTransaction();
            // A later time starts a new segment, so that the earlier ones are compacted while this one is open.
            long laterMs = System.currentTimeMillis() + 500;
            get(producer.send(new ProducerRecord<>(table.topic().name(), 0, laterMs, "c", "open")));

            table.awaitRecords("a=first", "c=first", "b=second", "c=open");

            producer.abortTransaction();
            table.awaitRecords("a=first", "c=first", "b=second");
            table.awaitPass();
            assertThat(Committed.records(clients, table.topic()))
                    .extracting(ConsumerRecord::value)
                    .filteredOn(value -> !value.isEmpty())
                    .containsExactly("first", "first", "second");
        }
    }

    @Test
    void theOffsetsTopicStaysSmallAndStillHoldsEveryGroup() {
        Topic topic = clients.createTopic(25, Map.of());
        commit("quiet", topic, 7);
        for (int offset = 1; offset <= 200; offset++) {
            commit("busy", topic, offset);
        }

        // 20 MB were written. What may remain is the active segment, and about as much that is not yet due.
        eventually().untilAsserted(() -> assertThat(offsetsTopicBytes()).isLessThan(3 * MIB));

        cluster.broker(1).kill();
        cluster.start();
        assertThat(Committed.offsets(clients, "quiet").values()).hasSize(25).containsOnly(7L);
        assertThat(Committed.offsets(clients, "busy").values()).hasSize(25).containsOnly(200L);
    }

    private CompactedTopic table(Map<String, String> settings) {
        return new CompactedTopic(clients, List.of(1), settings);
    }

    private static void begin(Producer<String, String> producer, CompactedTopic table, String value, String... keys) {
        producer.beginTransaction();
        for (String key : keys) {
            get(producer.send(new ProducerRecord<>(table.topic().name(), key, value)));
        }
    }

    private void commit(String group, Topic topic, long offset) {
        var committed = new OffsetAndMetadata(offset, "x".repeat(4_000));
        var offsets = topic.partitions().stream().collect(toMap(partition -> partition, partition -> committed));
        get(clients.admin().alterConsumerGroupOffsets(group, offsets).all());
    }

    private long offsetsTopicBytes() {
        var directories = get(clients.admin().describeLogDirs(List.of(1)).allDescriptions())
                .get(1);
        return directories
                .values()
                .iterator()
                .next()
                .replicaInfos()
                .get(new TopicPartition("__consumer_offsets", 0))
                .size();
    }
}
