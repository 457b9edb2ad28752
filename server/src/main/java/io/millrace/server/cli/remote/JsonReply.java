package io.millrace.server.cli.remote;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.millrace.server.http.reply.JsonObject;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A JSON object from the broker. */
record JsonReply(Map<?, ?> fields) {
    private static final JsonFactory JSON = new JsonFactory();

    static JsonReply parse(byte[] body) throws IOException {
        try (JsonParser in = JSON.createParser(body)) {
            if (in.nextToken() == JsonToken.START_OBJECT && read(in) instanceof Map<?, ?> fields)
                return new JsonReply(fields);
            throw new IOException("the reply is no JSON object");
        }
    }

    @Nullable
    Object get(String name) {
        return fields.get(name);
    }

    String text(String name) {
        return String.valueOf(fields.get(name));
    }

    boolean isTrue(String name) {
        return Boolean.TRUE.equals(fields.get(name));
    }

    /** Empty if there is no such field. */
    List<String> texts(String name) {
        return fields.get(name) instanceof List<?> items
                ? items.stream().map(String::valueOf).toList()
                : List.of();
    }

    long number(String name) {
        return ((Number) requireNonNull(fields.get(name), name)).longValue();
    }

    JsonReply object(String name) {
        return new JsonReply((Map<?, ?>) requireNonNull(fields.get(name), name));
    }

    /** Empty if there is no such field. */
    List<JsonReply> objects(String name) {
        return fields.get(name) instanceof List<?> items
                ? items.stream().map(item -> new JsonReply((Map<?, ?>) item)).toList()
                : List.of();
    }

    /** A copy with one more field, or another value in it. */
    JsonReply with(String name, @Nullable Object value) {
        Map<Object, @Nullable Object> changed = new LinkedHashMap<>(fields);
        changed.put(name, value);
        return new JsonReply(changed);
    }

    /** This page with the items of the next one behind its own. */
    JsonReply followedBy(JsonReply page, String name) {
        Map<Object, @Nullable Object> joined = new LinkedHashMap<>(page.fields);
        if (Boolean.FALSE.equals(fields.get("complete"))) joined.put("complete", false);
        joined.put(
                name,
                Stream.concat(objects(name).stream(), page.objects(name).stream())
                        .map(JsonReply::fields)
                        .toList());
        return new JsonReply(joined);
    }

    byte[] toLine() {
        return JsonObject.from(fields).toLine();
    }

    private static @Nullable Object read(JsonParser in) throws IOException {
        return switch (in.currentToken()) {
            case START_OBJECT -> {
                Map<String, @Nullable Object> fields = new LinkedHashMap<>();
                while (in.nextValue() != JsonToken.END_OBJECT) fields.put(in.currentName(), read(in));
                yield fields;
            }
            case START_ARRAY -> {
                List<@Nullable Object> items = new ArrayList<>();
                while (in.nextToken() != JsonToken.END_ARRAY) items.add(read(in));
                yield items;
            }
            case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> in.getNumberValue();
            case VALUE_TRUE, VALUE_FALSE -> in.getBooleanValue();
            default -> in.getValueAsString();
        };
    }
}
