package io.millrace.server.http.api;

import io.millrace.log.batch.LogRecord;
import io.millrace.server.client.consumer.FetchResult;
import io.millrace.server.client.consumer.ReadLimits;
import io.millrace.server.common.Isolation;
import io.millrace.server.http.json.Fields;
import io.millrace.server.http.reply.JsonObject;
import java.time.Duration;
import java.util.AbstractList;
import java.util.List;

/** The parameters that both ways of reading take. */
record ReadOptions(ReadLimits limits, Duration maxWait, Encoding encoding) {
    private static final int DEFAULT_BYTES = 1 << 20;
    private static final int MAX_BYTES = 4 << 20;
    private static final int MAX_RECORDS = 10_000;
    private static final int MAX_WAIT_MS = 30_000;

    static ReadOptions of(Fields query, int defaultWaitMs) {
        Encoding encoding = Encoding.of(query, "encoding", Encoding.UTF8);
        int maxBytes = query.cappedAt("max_bytes", 1, MAX_BYTES, DEFAULT_BYTES);
        int maxRecords = query.cappedAt("max_records", 1, MAX_RECORDS, MAX_RECORDS);
        Duration maxWait = waitOf(query, defaultWaitMs);
        return new ReadOptions(new ReadLimits(maxBytes, maxRecords, encoding == Encoding.UTF8), maxWait, encoding);
    }

    static Duration waitOf(Fields fields, int defaultMs) {
        return Duration.ofMillis(fields.cappedAt("wait_ms", 0, MAX_WAIT_MS, defaultMs));
    }

    static Isolation isolationOf(Fields fields) {
        boolean all =
                fields.oneOf("isolation", "read_committed", "read_uncommitted").equals("read_uncommitted");
        return all ? Isolation.READ_UNCOMMITTED : Isolation.READ_COMMITTED;
    }

    JsonObject toJson(List<FetchResult.Item> items) {
        return toJson(items, encoding);
    }

    JsonObject toJson(FetchResult.Item item) {
        return toJson(item, encoding);
    }

    static JsonObject toJson(List<FetchResult.Item> items, Encoding encoding) {
        return JsonObject.of("records", items.stream().map(item -> toJson(item, encoding)));
    }

    private static JsonObject toJson(FetchResult.Item item, Encoding encoding) {
        LogRecord record = item.record();
        JsonObject json = JsonObject.of("topic", item.partition().topic())
                .with("partition", item.partition().index())
                .with("offset", record.offset());
        encoding.write(json, "key", record.key());
        encoding.write(json, "value", record.value());
        return json.with("timestamp", record.timestamp()).with("headers", headersOf(record, encoding));
    }

    /** Made as they are written. A stream for each record would take longer than the rest of it. */
    private static Iterable<JsonObject> headersOf(LogRecord record, Encoding encoding) {
        return new AbstractList<>() {
            @Override
            public JsonObject get(int index) {
                LogRecord.Header header = record.headers().get(index);
                return encoding.write(JsonObject.of("key", header.key()), "value", header.value());
            }

            @Override
            public int size() {
                return record.headers().size();
            }
        };
    }
}
