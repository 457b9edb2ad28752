package io.millrace.compat.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.RawPartition;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What a topic's {@code compression.type} and timestamp bounds do to a batch. */
class TopicRulesTest extends OnePartition {
    private static final long HOUR_MS = Duration.ofHours(1).toMillis();

    @ParameterizedTest
    @EnumSource
    void everyCodecIsStoredAsTheTopics(CompressionType stored) {
        configure("compression.type", stored == CompressionType.NONE ? "uncompressed" : stored.name);
        for (var sent : CompressionType.values()) {
            partition.append(Batches.compressed(sent, sent.name));
        }

        var fetched = partition.fetch(0);

        assertThat(Batches.values(fetched)).containsExactly("none", "gzip", "snappy", "lz4", "zstd");
        assertThat(Batches.in(fetched)).allMatch(batch -> batch.compressionType() == stored);
    }

    @Test
    void theBrokersSnappyIsBigEndianXerial() {
        configure("compression.type", "snappy");
        partition.append(Batches.of("a"));

        var payload = ByteBuffer.wrap(
                        Batches.bytes((MemoryRecords) partition.fetch(0).records()))
                .position(Batches.RECORDS_AT);

        assertThat(payload.getLong()).as("0x82, SNAPPY, 0").isEqualTo(0x82534e4150505900L);
        assertThat(payload.getInt()).as("version").isEqualTo(1);
        assertThat(payload.getInt()).as("oldest compatible version").isEqualTo(1);
        assertThat(payload.getInt()).as("length of the only block").isEqualTo(payload.remaining());
    }

    @ParameterizedTest
    @EnumSource
    void oneRecordOutsideTheTimeBoundsRefusesItsBatch(CompressionType codec) {
        try (var bounded = bounded("CreateTime")) {
            long nowMs = System.currentTimeMillis();

            assertThat(bounded.refusal(Batches.at(codec, nowMs, nowMs - 3 * HOUR_MS)))
                    .isEqualTo(Errors.INVALID_TIMESTAMP);
            assertThat(bounded.refusal(Batches.at(codec, nowMs + 5 * HOUR_MS, nowMs)))
                    .isEqualTo(Errors.INVALID_TIMESTAMP);
            assertThat(bounded.append(Batches.at(codec, nowMs - HOUR_MS, nowMs + 3 * HOUR_MS)))
                    .isZero();
        }
    }

    @Test
    void theBoundsDoNotApplyToTimesThatTheBrokerReplaces() {
        try (var bounded = bounded("LogAppendTime")) {
            assertThat(bounded.append(Batches.at(CompressionType.NONE, 1))).isZero();
        }
    }

    private RawPartition bounded(String timestampType) {
        var settings = Map.of(
                "message.timestamp.type", timestampType,
                "message.timestamp.before.max.ms", Long.toString(2 * HOUR_MS),
                "message.timestamp.after.max.ms", Long.toString(4 * HOUR_MS));
        return new RawPartition(broker, clients.createTopic(1, settings));
    }
}
