package io.millrace.log.partition;

import io.millrace.log.batch.Codec;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.Record;
import org.apache.kafka.common.record.internal.SimpleRecord;

/** Batches as Kafka's Java client writes and reads them. */
final class KafkaBatches {
    private KafkaBatches() {}

    static ByteBuffer of(Codec codec, SimpleRecord... records) {
        Compression compression =
                Compression.of(codec.name().toLowerCase(Locale.ROOT)).build();
        ByteBuffer bytes = MemoryRecords.withRecords(compression, records).buffer();
        return ByteBuffer.allocateDirect(bytes.remaining()).put(bytes).flip();
    }

    /** One record at each time, with the keys k0, k1 and so on. */
    static ByteBuffer atTimes(Codec codec, long... times) {
        SimpleRecord[] records = new SimpleRecord[times.length];
        for (int i = 0; i < times.length; i++) {
            records[i] = new SimpleRecord(times[i], LogFixture.bytes("k" + i), LogFixture.bytes("v" + times[i]));
        }
        return of(codec, records);
    }

    static List<Record> decode(ByteBuffer batches) {
        List<Record> records = new ArrayList<>();
        MemoryRecords.readableRecords(batches.duplicate()).batches().forEach(batch -> {
            batch.ensureValid();
            batch.forEach(records::add);
        });
        return records;
    }
}
