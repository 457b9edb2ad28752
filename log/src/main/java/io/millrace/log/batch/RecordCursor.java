package io.millrace.log.batch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Steps through a batch's records and checks the framing of each.
 *
 * <pre>length | attributes | timestamp delta | offset delta | key | value | header count | (key, value)...</pre>
 *
 * Call {@link #open} and then {@link #skipBody}, which allocates nothing, or call {@link #read}.
 */
public final class RecordCursor implements AutoCloseable {
    private static final int NULL_LENGTH = -1;

    private final RecordBatch batch;
    private final RecordInput input;
    private final long baseTimestamp;
    private int sizeBytes;
    private long endPosition;
    private long createTime;
    private int offsetDelta;
    private int keyBytes;

    public record Keyed(@Nullable ByteBuffer key, boolean tombstone) {}

    public RecordCursor(RecordBatch batch) {
        this.batch = batch;
        this.input = new RecordInput(batch);
        this.baseTimestamp = batch.baseTimestamp();
    }

    /** Moves to the next record and reads as far as its key. */
    public void open() {
        sizeBytes = input.readVarint();
        endPosition = input.position() + sizeBytes;
        input.readByte();
        createTime = baseTimestamp + input.readVarlong();
        offsetDelta = input.readVarint();
        keyBytes = readLength(NULL_LENGTH);
    }

    public void skipBody() {
        input.skip(Math.max(keyBytes, 0));
        skipValueAndHeaders();
    }

    /** As {@link #skipBody}, but returns the key and whether the value is null. */
    public Keyed readKey() {
        return readKey(Integer.MAX_VALUE);
    }

    /** The same, with no more than the start of a longer key. */
    public Keyed readKey(int maxBytes) {
        ByteBuffer key = readNullable(Math.min(keyBytes, maxBytes));
        if (keyBytes > maxBytes) input.skip(keyBytes - maxBytes);
        return new Keyed(key, skipValueAndHeaders() == NULL_LENGTH);
    }

    /** Moves to the next record and reads all of it. */
    public LogRecord read() {
        open();
        return requireNonNull(readBody(Integer.MAX_VALUE));
    }

    /** Reads the rest of the open record. Null if it has more headers than this, and the cursor can then go no further. */
    public @Nullable LogRecord readBody(int maxHeaders) {
        ByteBuffer key = readNullable(keyBytes);
        ByteBuffer value = readNullable(readLength(NULL_LENGTH));
        int headerCount = readLength(0);
        if (headerCount > maxHeaders) return null;
        List<LogRecord.Header> headers = headerCount == 0 ? List.of() : readHeaders(headerCount);
        checkEnd();
        return new LogRecord(offset(), timestamp(), key, value, headers);
    }

    public long offset() {
        return batch.baseOffset() + offsetDelta;
    }

    /** The time that a consumer sees. */
    public long timestamp() {
        return batch.hasAppendTime() ? batch.maxTimestamp() : createTime;
    }

    @Override
    public void close() {
        input.close();
    }

    public int offsetDelta() {
        return offsetDelta;
    }

    /** The time that the producer gave. */
    public long createTime() {
        return createTime;
    }

    public int sizeBytes() {
        return sizeBytes;
    }

    public boolean hasKey() {
        return keyBytes != NULL_LENGTH;
    }

    public boolean hasMore() {
        return input.hasMore();
    }

    private int skipValueAndHeaders() {
        int valueBytes = readLength(NULL_LENGTH);
        input.skip(Math.max(valueBytes, 0));
        for (int headers = readLength(0); headers > 0; headers--) {
            input.skip(readLength(0));
            input.skip(Math.max(readLength(NULL_LENGTH), 0));
        }
        checkEnd();
        return valueBytes;
    }

    private List<LogRecord.Header> readHeaders(int count) {
        List<LogRecord.Header> headers = new ArrayList<>();
        while (headers.size() < count) {
            String key = UTF_8.decode(input.read(readLength(0))).toString();
            headers.add(new LogRecord.Header(key, readNullable(readLength(NULL_LENGTH))));
        }
        return headers;
    }

    private @Nullable ByteBuffer readNullable(int length) {
        return length == NULL_LENGTH ? null : input.read(length);
    }

    private int readLength(int min) {
        int length = input.readVarint();
        if (length < min || length > endPosition - input.position()) {
            throw BatchRefusal.invalid("A record of " + sizeBytes + " bytes has a field of length " + length + ".");
        }
        return length;
    }

    private void checkEnd() {
        if (input.position() != endPosition) {
            throw BatchRefusal.invalid("A record's fields do not add up to the " + sizeBytes + " bytes it claims.");
        }
    }
}
