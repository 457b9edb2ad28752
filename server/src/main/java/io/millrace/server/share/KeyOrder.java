package io.millrace.server.share;

import java.util.HashMap;
import java.util.Map;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** The unsettled records of each key, oldest first. Only the oldest may be delivered. */
final class KeyOrder {
    private static final class Node {
        final long offset;
        final long keyHash;

        @Nullable
        Node earlier;

        @Nullable
        Node later;

        Node(long offset, long keyHash) {
            this.offset = offset;
            this.keyHash = keyHash;
        }
    }

    private final Map<Long, Node> byOffset = new HashMap<>();
    private final Map<Long, Node> latestByKey = new HashMap<>();
    private long knownBelow;

    /** The keys of unsettled records from here on have yet to be read. */
    long knownBelow() {
        return knownBelow;
    }

    /** Learns the keys of these unsettled records, which must follow all that are known. */
    void add(ShareBatch batch, long first, long last) {
        batch.forEachKey(first, last, (offset, keyHash) -> {
            var node = new Node(offset, keyHash);
            node.earlier = latestByKey.put(keyHash, node);
            if (node.earlier != null) node.earlier.later = node;
            byOffset.put(offset, node);
        });
        knownBelow = last + 1;
    }

    /** A record without a key waits for no other. */
    boolean isFirstOfItsKey(long offset) {
        Node node = byOffset.get(offset);
        return offset < knownBelow && (node == null || node.earlier == null);
    }

    /** Forgets a settled record, and tells {@code onFirst} of the one that takes its place as the first of its key. */
    void remove(long offset, LongConsumer onFirst) {
        Node node = byOffset.remove(offset);
        if (node == null) return;
        Node earlier = node.earlier;
        Node later = node.later;
        if (earlier != null) earlier.later = later;
        if (later != null) later.earlier = earlier;
        else if (earlier != null) latestByKey.put(node.keyHash, earlier);
        else latestByKey.remove(node.keyHash);
        if (earlier == null && later != null) onFirst.accept(later.offset);
    }
}
