package io.millrace.compat.bench;

import io.millrace.compat.harness.RawClient;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.util.List;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.ResponseHeaderData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** Reads a partition from start to end, one request at a time, and checks that no batch is missing or repeated. */
final class FetchLane implements Lane {
    private static final short VERSION = 17;
    private static final int FETCH_BYTES = 1024 * 1024;

    private final FetchRequestData.FetchPartition wanted;
    private final FetchRequestData fetch;
    private final long endOffset;
    private final ByteBuffer reply = ByteBuffer.allocateDirect(FETCH_BYTES + 32 * 1024);

    private ByteBuffer request;
    private long nextOffset;

    FetchLane(Uuid topicId, int partition, long endOffset) {
        this.endOffset = endOffset;
        wanted = new FetchRequestData.FetchPartition().setPartition(partition).setPartitionMaxBytes(FETCH_BYTES);
        var topic = new FetchRequestData.FetchTopic().setTopicId(topicId).setPartitions(List.of(wanted));
        fetch = new FetchRequestData().setMinBytes(1).setMaxBytes(FETCH_BYTES).setTopics(List.of(topic));
        request = nextRequest();
    }

    /** The offset after the last record read. */
    long nextOffset() {
        return nextOffset;
    }

    @Override
    public boolean write(ByteChannel socket) throws IOException {
        if (request.hasRemaining() && !isDone()) {
            socket.write(request);
        }
        return !request.hasRemaining();
    }

    @Override
    public void read(ByteChannel socket) throws IOException {
        if (socket.read(reply) < 0) {
            throw new EOFException("the broker closed a consumer's connection");
        }
        if (reply.position() >= Integer.BYTES && reply.position() == Integer.BYTES + reply.getInt(0)) {
            check(new ByteBufferAccessor(reply.flip().position(Integer.BYTES)));
            reply.clear();
            request = nextRequest();
        } else if (!reply.hasRemaining()) {
            throw new IOException("a fetch brought more than the " + FETCH_BYTES + " bytes asked for");
        }
    }

    private void check(ByteBufferAccessor in) throws IOException {
        new ResponseHeaderData().read(in, ApiKeys.FETCH.responseHeaderVersion(VERSION));
        var fetched = new FetchResponseData(in, VERSION);
        checkNoError(fetched.errorCode());
        var partition = fetched.responses().get(0).partitions().get(0);
        checkNoError(partition.errorCode());
        for (var batch : ((MemoryRecords) partition.records()).batches()) {
            if (batch.baseOffset() != nextOffset) {
                throw new IOException("a fetch brought offset " + batch.baseOffset() + " in place of " + nextOffset);
            }
            nextOffset = batch.nextOffset();
        }
        if (nextOffset == wanted.fetchOffset()) {
            throw new IOException("a fetch brought nothing at offset " + nextOffset + " of " + endOffset);
        }
    }

    private static void checkNoError(short errorCode) throws IOException {
        if (errorCode != 0) {
            throw new IOException("a fetch was refused with " + Errors.forCode(errorCode));
        }
    }

    @Override
    public boolean isDone() {
        return nextOffset >= endOffset;
    }

    private ByteBuffer nextRequest() {
        wanted.setFetchOffset(nextOffset);
        return ByteBuffer.wrap(RawClient.frame(fetch, VERSION, 0));
    }
}
