package io.millrace.compat.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import io.millrace.compat.harness.Batches;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** A bad batch costs its own request: nothing is stored, and the connection goes on. */
class CorruptBatchTest extends OnePartition {
    private static final MemoryRecords GOOD = Batches.of("one", "two");

    @Test
    void aFlippedBitIsCorruption() {
        byte[] bytes = Batches.bytes(GOOD);
        bytes[bytes.length - 2] ^= 1;

        assertThat(refusalOf(MemoryRecords.readableRecords(ByteBuffer.wrap(bytes))))
                .isEqualTo(Errors.CORRUPT_MESSAGE);
    }

    @ParameterizedTest
    @MethodSource
    void aBatchThatBreaksTheFormatIsInvalid(MemoryRecords batch) {
        assertThat(refusalOf(batch)).isEqualTo(Errors.INVALID_RECORD);
    }

    static Stream<Named<MemoryRecords>> aBatchThatBreaksTheFormatIsInvalid() {
        byte[] good = Batches.bytes(GOOD);
        var twice = ByteBuffer.allocate(2 * good.length).put(good).put(good).flip();
        return Stream.of(
                named(
                        "magic 1",
                        MemoryRecords.withRecords((byte) 1, Compression.NONE, new SimpleRecord(1, new byte[1]))),
                named("no batch", MemoryRecords.EMPTY),
                named("two batches", MemoryRecords.readableRecords(twice)),
                named("a cut batch", MemoryRecords.readableRecords(ByteBuffer.wrap(good, 0, good.length - 1))),
                named("a count of zero", withCount(0)),
                named("fewer records than counted", withCount(3)),
                named("more records than counted", withCount(1)),
                named("a last offset beyond the records", edit(bytes -> bytes.putInt(Batches.LAST_OFFSET_DELTA_AT, 9))),
                named("a record longer than the batch", edit(bytes -> bytes.put(Batches.RECORDS_AT, (byte) 126))),
                named("a control batch", edit(bytes -> bytes.putShort(Batches.ATTRIBUTES_AT, (short) 0x20))));
    }

    /** Kafka's error depends on the exception that each codec's library throws. */
    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "NONE")
    void bytesThatDoNotDecompressAreRefused(CompressionType codec) {
        var batch = Batches.withPayload(GOOD, codec, "not compressed at all".getBytes(UTF_8));

        assertThat(refusalOf(batch)).isNotEqualTo(Errors.NONE);
    }

    private Errors refusalOf(MemoryRecords batch) {
        Errors error = partition.refusal(batch);
        assertThat(partition.append(Batches.of("next"))).isZero();
        return error;
    }

    private static MemoryRecords withCount(int count) {
        return edit(
                bytes -> bytes.putInt(Batches.RECORD_COUNT_AT, count).putInt(Batches.LAST_OFFSET_DELTA_AT, count - 1));
    }

    private static MemoryRecords edit(Consumer<ByteBuffer> change) {
        return Batches.edited(GOOD, change);
    }
}
