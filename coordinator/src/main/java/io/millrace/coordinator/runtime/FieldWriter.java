package io.millrace.coordinator.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.jspecify.annotations.Nullable;

/** Writes the key or value of a log record in the field encodings of Kafka's protocol. */
public final class FieldWriter {
    private final FieldEncoding encoding;
    private ByteBuffer out = ByteBuffer.allocate(64);

    public FieldWriter(FieldEncoding encoding) {
        this.encoding = encoding;
    }

    public FieldWriter int8(int value) {
        room(Byte.BYTES).put((byte) value);
        return this;
    }

    public FieldWriter int16(int value) {
        room(Short.BYTES).putShort((short) value);
        return this;
    }

    public FieldWriter int32(int value) {
        room(Integer.BYTES).putInt(value);
        return this;
    }

    public FieldWriter int64(long value) {
        room(Long.BYTES).putLong(value);
        return this;
    }

    public FieldWriter uuid(Uuid id) {
        return int64(id.getMostSignificantBits()).int64(id.getLeastSignificantBits());
    }

    public FieldWriter varint(int unsigned) {
        new ByteBufferAccessor(room(5)).writeUnsignedVarint(unsigned);
        return this;
    }

    public FieldWriter varlong(long signed) {
        new ByteBufferAccessor(room(10)).writeVarlong(signed);
        return this;
    }

    public FieldWriter string(@Nullable String text) {
        byte[] bytes = text == null ? new byte[0] : text.getBytes(UTF_8);
        int length = text == null ? -1 : bytes.length;
        if (encoding == FieldEncoding.FLEXIBLE) {
            varint(length + 1);
        } else if (length <= Short.MAX_VALUE) {
            int16(length);
        } else {
            throw new IllegalArgumentException("A string of " + length + " bytes does not fit its field");
        }
        room(bytes.length).put(bytes);
        return this;
    }

    public FieldWriter bytes(byte[] bytes) {
        length(bytes.length).room(bytes.length).put(bytes);
        return this;
    }

    public <T> FieldWriter array(Collection<T> items, BiConsumer<FieldWriter, T> writeItem) {
        length(items.size());
        items.forEach(item -> writeItem.accept(this, item));
        return this;
    }

    /** Ends a flexible struct that has no tagged fields. */
    public FieldWriter noTags() {
        return varint(0);
    }

    /** Ends a flexible struct with its tagged fields. */
    public FieldWriter tags(SortedMap<Integer, Consumer<FieldWriter>> fields) {
        varint(fields.size());
        fields.forEach((tag, writeField) -> {
            var nested = new FieldWriter(encoding);
            writeField.accept(nested);
            ByteBuffer field = nested.finish();
            varint(tag).varint(field.remaining()).room(field.remaining()).put(field);
        });
        return this;
    }

    /** Ends a flexible struct with one tagged field. */
    public FieldWriter tag(int tag, Consumer<FieldWriter> writeField) {
        return tags(new TreeMap<>(Map.of(tag, writeField)));
    }

    public ByteBuffer finish() {
        return out.flip();
    }

    private FieldWriter length(int length) {
        return encoding == FieldEncoding.FLEXIBLE ? varint(length + 1) : int32(length);
    }

    private ByteBuffer room(int sizeBytes) {
        if (out.remaining() < sizeBytes)
            out = ByteBuffer.allocate(2 * out.capacity() + sizeBytes).put(out.flip());
        return out;
    }
}
