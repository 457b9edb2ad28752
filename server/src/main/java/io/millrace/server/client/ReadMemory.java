package io.millrace.server.client;

import io.millrace.coordinator.loop.Loop;
import io.millrace.server.common.AsyncSemaphore;
import org.apache.kafka.common.protocol.Errors;

/**
 * What all reads over HTTP may take of the heap, over all loops.
 *
 * @param maxRecordBytes the largest stored batch that is fetched, and the most that one reply's records may take
 * @param fetching in bytes of batches that have been asked for and not yet made into a reply
 * @param decoding in bytes of records that have been inflated and not yet handed to a connection, which counts them. It
 *     has {@code maxRecordBytes}
 */
public record ReadMemory(int maxRecordBytes, AsyncSemaphore fetching, AsyncSemaphore decoding) {
    /** What {@code /produce} takes can be read back on any heap. */
    private static final int MIN_RECORD_BYTES = 8 << 20;

    private static final int MAX_RECORD_BYTES = 256 << 20;

    static ReadMemory of(long heapBytes, Loop loop) {
        int maxRecordBytes = (int) Math.max(MIN_RECORD_BYTES, Math.min(heapBytes / 32, MAX_RECORD_BYTES));
        return new ReadMemory(
                maxRecordBytes, semaphore(loop, heapBytes / 8, "memory"), semaphore(loop, maxRecordBytes, "time"));
    }

    /** The same memory, for reads on another loop. */
    ReadMemory on(Loop other) {
        return new ReadMemory(maxRecordBytes, fetching.on(other), decoding.on(other));
    }

    private static AsyncSemaphore semaphore(Loop loop, long capacity, String resource) {
        String message = "Other requests hold all of the broker's " + resource + " for HTTP reads. Try again shortly.";
        return new AsyncSemaphore(
                loop, capacity, ClusterClient.RETRY_TIMEOUT, () -> new ClusterError(Errors.REQUEST_TIMED_OUT, message));
    }
}
