package io.millrace.coordinator.runtime;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.jspecify.annotations.Nullable;

/** Reads what a {@link FieldWriter} wrote. It throws at a length that runs past the end, before allocating for it. */
public final class FieldReader {
    private final FieldEncoding encoding;
    private final ByteBufferAccessor in;

    public FieldReader(FieldEncoding encoding, ByteBuffer bytes) {
        this.encoding = encoding;
        this.in = new ByteBufferAccessor(bytes.slice());
    }

    public byte int8() {
        return in.readByte();
    }

    public short int16() {
        return in.readShort();
    }

    public int int32() {
        return in.readInt();
    }

    public long int64() {
        return in.readLong();
    }

    public Uuid uuid() {
        return in.readUuid();
    }

    public int varint() {
        return in.readUnsignedVarint();
    }

    public long varlong() {
        return in.readVarlong();
    }

    public String string() {
        return Objects.requireNonNull(nullableString(), "a string that may not be null");
    }

    public @Nullable String nullableString() {
        int length = encoding == FieldEncoding.FLEXIBLE ? varint() - 1 : int16();
        return length < 0 ? null : in.readString(length);
    }

    /** Null reads as empty. */
    public byte[] bytes() {
        return in.readArray(Math.max(0, length()));
    }

    /** Null reads as empty. */
    public <T> List<T> array(Function<FieldReader, T> readItem) {
        List<T> items = new ArrayList<>();
        for (int left = length(); left > 0; left--) items.add(readItem.apply(this));
        return List.copyOf(items);
    }

    /** The tagged fields that end a flexible struct. */
    public Map<Integer, FieldReader> tags() {
        Map<Integer, FieldReader> fields = new HashMap<>();
        for (int left = varint(); left > 0; left--) {
            fields.put(varint(), new FieldReader(encoding, in.readByteBuffer(varint())));
        }
        return fields;
    }

    private int length() {
        return encoding == FieldEncoding.FLEXIBLE ? varint() - 1 : int32();
    }
}
