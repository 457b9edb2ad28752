package io.millrace.server.http.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.log.batch.LogRecord;
import io.millrace.server.client.search.BytePattern;
import io.millrace.server.http.json.Fields;
import io.millrace.server.http.json.Value;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Reads what a search looks for. A record must meet every condition that is given. */
final class SearchFilter {
    private static final int MAX_TEXT_CHARS = 10_000;

    private SearchFilter() {}

    /** Empty if every record matches. */
    static Optional<Predicate<LogRecord>> of(Fields body) {
        List<Predicate<LogRecord>> conditions = new ArrayList<>();
        ByteBuffer key = Encoding.UTF8.read(body, "key");
        if (key != null) conditions.add(record -> key.equals(record.key()));
        Optional<Long> fromMs = body.find("from").map(Value::epochMs);
        Optional<Long> toMs = body.find("to").map(Value::epochMs);
        if (fromMs.isPresent() && toMs.isPresent() && toMs.get() < fromMs.get())
            throw body.get("to").invalid("is before from. Swap them.");
        fromMs.ifPresent(timeMs -> conditions.add(record -> record.timestamp() >= timeMs));
        toMs.ifPresent(timeMs -> conditions.add(record -> record.timestamp() <= timeMs));
        String place = body.oneOf("in", "any", "key", "value", "headers");
        body.find("contains")
                .ifPresent(text ->
                        conditions.add(containing(new BytePattern(UTF_8.encode(text.name(MAX_TEXT_CHARS))), place)));
        return conditions.stream().reduce(Predicate::and);
    }

    private static Predicate<LogRecord> containing(BytePattern text, String place) {
        Predicate<LogRecord> inKey = record -> text.isIn(record.key());
        Predicate<LogRecord> inValue = record -> text.isIn(record.value());
        Predicate<LogRecord> inHeaders = record -> record.headers().stream()
                .anyMatch(header -> text.isIn(header.value()) || text.isIn(UTF_8.encode(header.key())));
        return switch (place) {
            case "key" -> inKey;
            case "value" -> inValue;
            case "headers" -> inHeaders;
            default -> inKey.or(inValue).or(inHeaders);
        };
    }
}
