package io.millrace.compat.bench;

import io.millrace.compat.harness.RawClient;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.HdrHistogram.Histogram;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;

/** Sends one pre-encoded Produce request over and over, and checks each reply. It allocates nothing per request. */
final class ProduceLane implements Lane {
    private static final int VERSION = 13;

    // 0 size | 4 correlation id | 8 tags | 9 topics | 10 topic id | 26 partitions | 27 index | 31 error | 33 offset
    private static final int ERROR_AT = 31;
    static final int BASE_OFFSET_AT = 33;

    /** Requests that are due together go out in one write, up to this much. */
    private static final int MAX_WRITE_BYTES = 128 * 1024;

    /** Ends all the lanes of a run together, so that none runs on with the broker to itself. */
    static final class Finish {
        private final long maxNs;
        private long requestsLeft;
        private boolean started;
        private long startNs;

        Finish(Duration maxTime, long maxRequests) {
            this.maxNs = maxTime.toNanos();
            this.requestsLeft = maxRequests;
        }

        boolean allowsRequestAt(long nowNs) {
            if (!started) {
                started = true;
                startNs = nowNs;
            }
            return nowNs - startNs < maxNs && requestsLeft-- > 0;
        }
    }

    private final Offsets offsets;
    private final Shape shape;
    private final Finish finish;
    private final Histogram latenciesNs;
    private final int requestBytes;
    private final ByteBuffer requests;
    private final ByteBuffer replies = ByteBuffer.allocateDirect(16 * 1024);
    private final long[] sentAtNs;

    private long sent;
    private long answered;
    private long writtenBytes;
    private long lastOffset = -1;

    ProduceLane(Uuid topicId, Offsets offsets, Shape shape, Finish finish, Histogram latenciesNs) {
        this.offsets = offsets;
        this.shape = shape;
        this.finish = finish;
        this.latenciesNs = latenciesNs;
        this.sentAtNs = new long[shape.inFlight()];
        byte[] request = encode(topicId, offsets.partition(), shape);
        requestBytes = request.length;
        int copies = Math.max(1, Math.min(shape.inFlight(), MAX_WRITE_BYTES / requestBytes));
        requests = ByteBuffer.allocateDirect(copies * requestBytes);
        while (requests.hasRemaining()) {
            requests.put(request);
        }
    }

    static int batchBytes(Shape shape) {
        return batch(shape).sizeInBytes();
    }

    @Override
    public boolean write(ByteChannel socket) throws IOException {
        long nowNs = System.nanoTime();
        while (sent - answered < shape.inFlight() && finish.allowsRequestAt(nowNs)) {
            sentAtNs[(int) (sent++ % sentAtNs.length)] = nowNs;
            offsets.countSent();
        }
        for (long dueBytes; (dueBytes = sent * requestBytes - writtenBytes) > 0; ) {
            int from = (int) (writtenBytes % requestBytes);
            requests.limit((int) Math.min(requests.capacity(), from + dueBytes)).position(from);
            writtenBytes += socket.write(requests);
            if (requests.hasRemaining()) {
                return false;
            }
        }
        return true;
    }

    @Override
    public void read(ByteChannel socket) throws IOException {
        if (socket.read(replies) < 0) {
            throw new EOFException("the broker closed a producer's connection");
        }
        long nowNs = System.nanoTime();
        replies.flip();
        while (replies.remaining() >= Integer.BYTES) {
            int at = replies.position();
            int end = at + Integer.BYTES + replies.getInt(at);
            if (end > replies.limit()) {
                break;
            }
            check(replies.getShort(at + ERROR_AT), replies.getLong(at + BASE_OFFSET_AT));
            latenciesNs.recordValue(nowNs - sentAtNs[(int) (answered++ % sentAtNs.length)]);
            replies.position(end);
        }
        replies.compact();
    }

    private void check(short errorCode, long baseOffset) throws IOException {
        if (errorCode != 0) {
            throw new IOException("a produce was refused with " + Errors.forCode(errorCode));
        }
        if (baseOffset <= lastOffset) {
            throw new IOException("a produce was given offset " + baseOffset + " after " + lastOffset);
        }
        lastOffset = baseOffset;
        offsets.take(baseOffset);
    }

    /** {@link #write} has topped up by now, so nothing in flight means that the finish allows no more. */
    @Override
    public boolean isDone() {
        return answered == sent;
    }

    private static byte[] encode(Uuid topicId, int partition, Shape shape) {
        var request = new ProduceRequestData().setAcks((short) -1).setTimeoutMs(30_000);
        request.topicData()
                .add(new ProduceRequestData.TopicProduceData()
                        .setTopicId(topicId)
                        .setPartitionData(List.of(new ProduceRequestData.PartitionProduceData()
                                .setIndex(partition)
                                .setRecords(batch(shape)))));
        return RawClient.frame(request, VERSION, 0);
    }

    private static MemoryRecords batch(Shape shape) {
        var random = new Random(1);
        long nowEpochMs = System.currentTimeMillis();
        var records = new SimpleRecord[shape.records()];
        Arrays.setAll(records, i -> {
            byte[] value = new byte[shape.valueBytes()];
            random.nextBytes(value);
            return new SimpleRecord(nowEpochMs, value);
        });
        return MemoryRecords.withRecords(Compression.NONE, records);
    }
}
