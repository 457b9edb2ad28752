package io.millrace.compat.differential;

import io.millrace.compat.harness.RawPartition;
import io.millrace.compat.harness.Requests;
import io.millrace.compat.harness.Topic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;

/** The produce requests of a history. */
final class Writes {
    /** No batch is larger. */
    static final int MAX_BATCH_BYTES = 200;

    /** The same for both brokers, and recent enough that neither records nor producers expire. */
    private static final long ORIGIN_MS =
            System.currentTimeMillis() - Duration.ofHours(1).toMillis();

    private static final int PRODUCERS = 2;

    /** A broker remembers five, so some repeats come too late. */
    private static final int REPEATABLE_BATCHES = 7;

    /** One producer on one partition. */
    private static final class Sequence {
        final long producerId;
        final List<MemoryRecords> accepted = new ArrayList<>();
        int epoch;
        int next;

        Sequence(long producerId) {
            this.producerId = producerId;
        }
    }

    private final Conversation broker;
    private final Topic topic;
    private final Random random;
    private final long[] endOffsets;
    private final Sequence[][] sequences;
    private long clockMs = ORIGIN_MS;

    Writes(Conversation broker, Topic topic, Random random) {
        this.broker = broker;
        this.topic = topic;
        this.random = random;
        endOffsets = new long[topic.size()];
        sequences = new Sequence[PRODUCERS][topic.size()];
        for (Sequence[] ofProducer : sequences) {
            long id = broker.ask(Requests.initProducerId(), random.nextInt(6), InitProducerIdResponseData.class)
                    .producerId();
            for (int partition = 0; partition < topic.size(); partition++) {
                ofProducer[partition] = new Sequence(id);
            }
        }
    }

    /** Near the end of the log, and now and then past it. */
    long someOffset(int partition) {
        return Math.max(0, endOffsets[partition] + random.nextInt(-14, 3));
    }

    long someTimeMs() {
        return clockMs + random.nextInt(-60, 20);
    }

    void plain(int partition) {
        append(partition, MemoryRecords.withRecords(Compression.NONE, records()));
    }

    void idempotent(int partition) {
        Sequence sequence = sequences[random.nextInt(PRODUCERS)][partition];
        switch (random.nextInt(12)) {
            case 0, 1 -> repeat(partition, sequence);
            case 2 -> send(partition, sequence, sequence.epoch, sequence.next + random.nextInt(1, 4));
            case 3 -> send(partition, sequence, sequence.epoch + 1, random.nextInt(2));
            case 4 -> send(partition, sequence, Math.max(0, sequence.epoch - 1), sequence.next);
            default -> send(partition, sequence, sequence.epoch, sequence.next);
        }
    }

    private void repeat(int partition, Sequence sequence) {
        int sent = sequence.accepted.size();
        if (sent > 0) {
            append(partition, sequence.accepted.get(random.nextInt(Math.max(0, sent - REPEATABLE_BATCHES), sent)));
        }
    }

    private void send(int partition, Sequence sequence, int epoch, int first) {
        SimpleRecord[] records = records();
        var batch = MemoryRecords.withIdempotentRecords(
                Compression.NONE, sequence.producerId, (short) epoch, first, records);
        if (append(partition, batch)) {
            sequence.accepted.add(batch);
            sequence.epoch = epoch;
            sequence.next = first + records.length;
        }
    }

    /** With acks=all, so that the high watermark has moved before the next request. */
    private boolean append(int partition, MemoryRecords batch) {
        var reply = RawPartition.only(broker.ask(
                Requests.produce(topic, partition, batch), random.nextInt(3, 14), ProduceResponseData.class));
        if (reply.errorCode() != Errors.NONE.code()) {
            return false;
        }
        endOffsets[partition] = Math.max(
                endOffsets[partition],
                reply.baseOffset() + batch.batches().iterator().next().countOrNull());
        return true;
    }

    /** Their times mostly rise, with ties and steps back. */
    private SimpleRecord[] records() {
        var records = new SimpleRecord[random.nextInt(1, 5)];
        for (int index = 0; index < records.length; index++) {
            byte[] value = new byte[random.nextInt(20)];
            random.nextBytes(value);
            clockMs += random.nextInt(-4, 8);
            records[index] = new SimpleRecord(clockMs, value);
        }
        return records;
    }
}
