package io.millrace.coordinator.metadata.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Encodes a stored value: a format version, then fields in order. Numbers are zigzag varints. */
public final class ValueWriter {
    static final int FORMAT_VERSION = 1;

    private static final int MAX_NUMBER_BYTES = 10;

    private byte[] bytes = new byte[32];
    private int size;

    public ValueWriter() {
        this(FORMAT_VERSION);
    }

    ValueWriter(int formatVersion) {
        bytes[size++] = (byte) formatVersion;
    }

    public ValueWriter number(long value) {
        long rest = (value << 1) ^ (value >> 63);
        makeRoom(MAX_NUMBER_BYTES);
        for (; (rest & ~0x7FL) != 0; rest >>>= 7) bytes[size++] = (byte) (rest | 0x80);
        bytes[size++] = (byte) rest;
        return this;
    }

    ValueWriter flag(boolean value) {
        return number(value ? 1 : 0);
    }

    public ValueWriter text(String value) {
        byte[] encoded = value.getBytes(UTF_8);
        number(encoded.length);
        makeRoom(encoded.length);
        System.arraycopy(encoded, 0, bytes, size, encoded.length);
        size += encoded.length;
        return this;
    }

    public ValueWriter uuid(UUID value) {
        return number(value.getMostSignificantBits()).number(value.getLeastSignificantBits());
    }

    ValueWriter nodes(Collection<Integer> nodeIds) {
        number(nodeIds.size());
        for (int nodeId : nodeIds) number(nodeId);
        return this;
    }

    public ValueWriter settings(Map<String, String> settings) {
        return list(
                new TreeMap<>(settings).entrySet(),
                (out, setting) -> out.text(setting.getKey()).text(setting.getValue()));
    }

    <T> ValueWriter list(Collection<T> items, BiConsumer<ValueWriter, T> item) {
        number(items.size());
        items.forEach(each -> item.accept(this, each));
        return this;
    }

    <T> ValueWriter optional(@Nullable T value, BiConsumer<ValueWriter, T> item) {
        flag(value != null);
        if (value != null) item.accept(this, value);
        return this;
    }

    public ByteBuffer finish() {
        return ByteBuffer.wrap(Arrays.copyOf(bytes, size));
    }

    private void makeRoom(int moreBytes) {
        if (size + moreBytes > bytes.length) bytes = Arrays.copyOf(bytes, 2 * (size + moreBytes));
    }
}
