package io.millrace.compat.bench;

import java.util.Map;

/** The requests of a produce load. Each connection writes to a partition of its own. */
record Shape(
        int connections, int inFlight, int records, int valueBytes, int replicas, Map<String, String> topicSettings) {
    static final Shape SMALL = new Shape(8, 5, 1, 100, 1, Map.of());
    static final Shape SINGLE = new Shape(1, 1, 1, 100, 1, Map.of());
    static final Shape BULK = new Shape(2, 5, 250, 1_000, 1, Map.of());
    static final Shape FSYNC = new Shape(4, 5, 16, 1_000, 1, Map.of("flush.messages", "1"));
    static final Shape REPLICATED = new Shape(3, 5, 16, 1_000, 3, Map.of("min.insync.replicas", "2"));

    int valueBytesPerRequest() {
        return records * valueBytes;
    }
}
