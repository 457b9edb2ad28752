package io.millrace.coordinator.metadata.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.coordinator.store.StoreEntry;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.pcollections.TreePMap;

/** Decodes what {@link ValueWriter} wrote. */
public final class ValueReader {
    /** The node ids last read, or a million partitions would box each thousands of times. A race only costs a box. */
    private static final Integer[] NODE_IDS = new Integer[4096];

    private final ByteBuffer bytes;
    private final int format;

    public ValueReader(StoreEntry entry) {
        this(entry, ValueWriter.FORMAT_VERSION);
    }

    /** For a value that may have any format up to {@code newestFormat}. */
    ValueReader(StoreEntry entry, int newestFormat) {
        bytes = entry.value().duplicate();
        format = bytes.get();
        if (format < ValueWriter.FORMAT_VERSION || format > newestFormat) {
            throw new UnusableMetadata("metadata key " + entry.key() + " has format " + format
                    + " and this release reads format " + newestFormat
                    + ": upgrade Millrace, or give it an etcd.prefix that nothing else uses");
        }
    }

    int format() {
        return format;
    }

    public long number() {
        long raw = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = bytes.get();
            raw |= (next & 0x7FL) << shift;
            if (next >= 0) return (raw >>> 1) ^ -(raw & 1);
        }
    }

    public int integer() {
        return Math.toIntExact(number());
    }

    boolean flag() {
        return number() != 0;
    }

    public String text() {
        byte[] encoded = new byte[integer()];
        bytes.get(encoded);
        return new String(encoded, UTF_8);
    }

    public UUID uuid() {
        return new UUID(number(), number());
    }

    List<Integer> nodes() {
        // Up to three, as nearly all are, take no copy.
        int count = integer();
        return switch (count) {
            case 0 -> List.of();
            case 1 -> List.of(node());
            case 2 -> List.of(node(), node());
            case 3 -> List.of(node(), node(), node());
            default -> list(count, ValueReader::node);
        };
    }

    public Map<String, String> settings() {
        TreePMap<String, String> settings = TreePMap.empty();
        for (int left = integer(); left > 0; left--) settings = settings.plus(text(), text());
        return settings;
    }

    <T> List<T> list(Function<ValueReader, T> item) {
        return list(integer(), item);
    }

    private <T> List<T> list(int count, Function<ValueReader, T> item) {
        if (count == 0) return List.of();
        List<T> items = new ArrayList<>();
        for (int left = count; left > 0; left--) items.add(item.apply(this));
        return List.copyOf(items);
    }

    <T> @Nullable T optional(Function<ValueReader, T> item) {
        return flag() ? item.apply(this) : null;
    }

    private Integer node() {
        int nodeId = integer();
        int slot = Math.floorMod(nodeId, NODE_IDS.length);
        Integer boxed = NODE_IDS[slot];
        if (boxed == null || boxed != nodeId) {
            boxed = nodeId;
            NODE_IDS[slot] = boxed;
        }
        return boxed;
    }
}
