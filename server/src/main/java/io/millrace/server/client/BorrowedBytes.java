package io.millrace.server.client;

import io.millrace.wire.api.FileBatches;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.common.message.EnvelopeResponseData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.message.ShareFetchResponseData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** Gives a reply bytes of its own, in place of those that it borrows from a file or a frame. Only these three kinds borrow any. */
public final class BorrowedBytes {
    private BorrowedBytes() {}

    public static <R extends ApiMessage> R toHeap(R reply) {
        if (reply instanceof FetchResponseData fetched) {
            fetched.responses().forEach(topic -> topic.partitions().forEach(BorrowedBytes::copy));
        } else if (reply instanceof ShareFetchResponseData fetched) {
            fetched.responses()
                    .forEach(topic -> topic.partitions().forEach(partition -> {
                        if (partition.records() instanceof MemoryRecords frame)
                            partition.setRecords(MemoryRecords.readableRecords(copy(frame.buffer())));
                    }));
        } else if (reply instanceof EnvelopeResponseData envelope && envelope.responseData() != null) {
            envelope.setResponseData(copy(envelope.responseData()));
        }
        return reply;
    }

    private static ByteBuffer copy(ByteBuffer borrowed) {
        return ByteBuffer.allocate(borrowed.remaining()).put(borrowed).flip();
    }

    private static void copy(PartitionData partition) {
        ByteBuffer bytes = ByteBuffer.allocate(
                partition.records() == null ? 0 : partition.records().sizeInBytes());
        if (partition.records() instanceof MemoryRecords frame) {
            bytes.put(frame.buffer());
        } else if (partition.records() instanceof FileBatches file && !read(file, bytes)) {
            partition.setErrorCode(Errors.KAFKA_STORAGE_ERROR.code());
        }
        partition.setRecords(MemoryRecords.readableRecords(bytes.flip()));
    }

    /** False if the file fails, or if the log was truncated meanwhile and may hold other records there. */
    private static boolean read(FileBatches file, ByteBuffer target) {
        var cut = new AtomicBoolean();
        try {
            file.onCut(() -> cut.set(true));
            file.readInto(target);
            return !cut.get();
        } catch (IOException unreadable) {
            return false;
        } finally {
            file.release();
        }
    }
}
