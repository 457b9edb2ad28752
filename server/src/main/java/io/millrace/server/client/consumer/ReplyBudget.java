package io.millrace.server.client.consumer;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.log.batch.LogRecord;
import io.millrace.log.batch.RecordCursor;
import io.millrace.server.client.ReadMemory;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Counts the records of one reply against what the client asked for, and against what the heap allows. */
public final class ReplyBudget {
    /** A header can take two bytes in a log, and takes about this many as objects. */
    private static final int HEADER_OVERHEAD_BYTES = 128;

    private static final int UNICODE_ESCAPE_BYTES = 6;

    /** How many reads can decode at once, at most. */
    private static final int USUAL_SHARES = 16;

    private final ReadLimits limits;
    private final int maxMemoryBytes;
    private int records;
    private long recordBytes;
    private long memoryBytes;

    private boolean hadNoRoomForFirst;

    public ReplyBudget(ReadLimits limits, int maxMemoryBytes) {
        this.limits = limits;
        this.maxMemoryBytes = maxMemoryBytes;
    }

    /**
     * Has {@code decoder} take a reply's records out of their batches. Their size is not known until then, so it first runs
     * with a budget that leaves room for other loops. The reply ends where that runs out. Only if not even
     * its first record fits does the decoder run again, with all there is.
     */
    public static <T> CompletableFuture<T> decode(
            ReadMemory memory, ReadLimits limits, Function<ReplyBudget, T> decoder) {
        long usualBytes = Math.max(2L * limits.maxBytes(), memory.maxRecordBytes() / USUAL_SHARES);
        return decode(memory, limits, (int) Math.min(usualBytes, memory.maxRecordBytes()), decoder);
    }

    private static <T> CompletableFuture<T> decode(
            ReadMemory memory, ReadLimits limits, int maxBytes, Function<ReplyBudget, T> decoder) {
        var budget = new ReplyBudget(limits, maxBytes);
        return memory.decoding()
                .spend(maxBytes, () -> completedFuture(decoder.apply(budget)))
                .thenCompose(decoded -> budget.hadNoRoomForFirst && maxBytes < memory.maxRecordBytes()
                        ? decode(memory, limits, memory.maxRecordBytes(), decoder)
                        : completedFuture(decoded));
    }

    /** Reads the record that the cursor has opened. Null if it does not fit, which spoils the cursor. */
    public @Nullable LogRecord take(RecordCursor cursor) {
        int sizeBytes = cursor.sizeBytes();
        boolean unwanted = records == limits.maxRecords() || recordBytes + sizeBytes > limits.maxBytes();
        if (unwanted && records > 0) return null;
        LogRecord record = takeIfRoom(cursor, sizeBytes);
        hadNoRoomForFirst |= record == null && records == 0;
        return record;
    }

    private @Nullable LogRecord takeIfRoom(RecordCursor cursor, int sizeBytes) {
        long leftBytes = maxMemoryBytes - memoryBytes - sizeBytes;
        if (leftBytes < 0) return null;
        LogRecord record = cursor.readBody((int) (leftBytes / HEADER_OVERHEAD_BYTES));
        if (record == null) return null;
        long extraBytes = escapeBytes(record.key()) + escapeBytes(record.value());
        for (LogRecord.Header header : record.headers()) {
            extraBytes += HEADER_OVERHEAD_BYTES
                    + (long) UNICODE_ESCAPE_BYTES * header.key().length()
                    + escapeBytes(header.value());
        }
        if (extraBytes > leftBytes) return null;
        records++;
        recordBytes += sizeBytes;
        memoryBytes += sizeBytes + extraBytes;
        return record;
    }

    /** The most that escaping adds in JSON. */
    private long escapeBytes(@Nullable ByteBuffer field) {
        if (field == null || !limits.asText()) return 0;
        long added = 0;
        for (int at = field.position(); at < field.limit(); at++) {
            int next = Byte.toUnsignedInt(field.get(at));
            if (next == '"' || next == '\\' || next == '\n' || next == '\r' || next == '\t') added++;
            else if (next < ' ') added += UNICODE_ESCAPE_BYTES - 1;
        }
        return added;
    }
}
