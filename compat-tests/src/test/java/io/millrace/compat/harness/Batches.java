package io.millrace.compat.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.MutableRecordBatch;
import org.apache.kafka.common.record.internal.Records;
import org.apache.kafka.common.record.internal.SimpleRecord;

/** Record batches built by Kafka's own encoder, and ways to make them wrong. */
public final class Batches {
    public static final int LENGTH_AT = 8;
    public static final int CRC_AT = 17;
    public static final int ATTRIBUTES_AT = 21;
    public static final int LAST_OFFSET_DELTA_AT = 23;
    public static final int MAX_TIMESTAMP_AT = 35;
    public static final int RECORD_COUNT_AT = 57;
    public static final int RECORDS_AT = 61;

    private Batches() {}

    public static MemoryRecords of(String... values) {
        return MemoryRecords.withRecords(Compression.NONE, records(values));
    }

    public static MemoryRecords compressed(CompressionType codec, String... values) {
        return MemoryRecords.withRecords(Compression.of(codec).build(), records(values));
    }

    public static MemoryRecords idempotent(long producerId, int epoch, int sequence, String... values) {
        return MemoryRecords.withIdempotentRecords(
                Compression.NONE, producerId, (short) epoch, sequence, records(values));
    }

    public static MemoryRecords transactional(long producerId, int epoch, int sequence, String... values) {
        return MemoryRecords.withTransactionalRecords(
                Compression.NONE, producerId, (short) epoch, sequence, records(values));
    }

    /** One record for each time, with the time as its value. */
    public static MemoryRecords at(CompressionType codec, long... timesMs) {
        var records = LongStream.of(timesMs)
                .mapToObj(
                        timeMs -> new SimpleRecord(timeMs, Long.toString(timeMs).getBytes(UTF_8)))
                .toArray(SimpleRecord[]::new);
        return MemoryRecords.withRecords(Compression.of(codec).build(), records);
    }

    /** A changed copy with a CRC that matches, so that only a deeper check can find fault with it. */
    public static MemoryRecords edited(MemoryRecords batch, Consumer<ByteBuffer> edit) {
        ByteBuffer bytes = ByteBuffer.wrap(bytes(batch));
        edit.accept(bytes);
        var crc = new CRC32C();
        crc.update(bytes.clear().position(ATTRIBUTES_AT));
        return MemoryRecords.readableRecords(bytes.clear().putInt(CRC_AT, (int) crc.getValue()));
    }

    /** The header of {@code batch} in front of other bytes, marked as compressed with {@code codec}. */
    public static MemoryRecords withPayload(MemoryRecords batch, CompressionType codec, byte[] payload) {
        var joined = ByteBuffer.allocate(RECORDS_AT + payload.length)
                .put(bytes(batch), 0, RECORDS_AT)
                .put(payload)
                .flip();
        return edited(
                MemoryRecords.readableRecords(joined),
                bytes -> bytes.putShort(ATTRIBUTES_AT, codec.id)
                        .putInt(LENGTH_AT, bytes.capacity() - Records.LOG_OVERHEAD));
    }

    public static byte[] bytes(MemoryRecords batch) {
        byte[] bytes = new byte[batch.sizeInBytes()];
        batch.buffer().get(bytes);
        return bytes;
    }

    /** The whole batches of a fetched partition. */
    public static List<MutableRecordBatch> in(FetchResponseData.PartitionData fetched) {
        var batches = new ArrayList<MutableRecordBatch>();
        ((MemoryRecords) fetched.records()).batches().forEach(batches::add);
        return batches;
    }

    public static List<String> values(FetchResponseData.PartitionData fetched) {
        var values = new ArrayList<String>();
        for (var batch : in(fetched)) {
            batch.ensureValid();
            batch.forEach(record -> values.add(UTF_8.decode(record.value()).toString()));
        }
        return values;
    }

    private static SimpleRecord[] records(String... values) {
        long nowMs = System.currentTimeMillis();
        return Stream.of(values)
                .map(value -> new SimpleRecord(nowMs, value.getBytes(UTF_8)))
                .toArray(SimpleRecord[]::new);
    }
}
