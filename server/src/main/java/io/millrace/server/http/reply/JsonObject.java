package io.millrace.server.http.reply;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An object to be written, with its fields in the order given. A value is null, text, a number, a boolean, bytes (which
 * go as base64), another of these, or a map, collection or stream of values. A stream is never in memory as a whole.
 */
public final class JsonObject {
    private static final JsonFactory JSON = JsonFactory.builder()
            .enable(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8)
            .build();

    private record Field(String name, @Nullable Object value) {}

    private final List<Field> fields = new ArrayList<>();

    public static JsonObject of(String name, @Nullable Object value) {
        return new JsonObject().with(name, value);
    }

    public static JsonObject from(Map<?, ?> map) {
        var object = new JsonObject();
        map.forEach((name, value) -> object.with(name.toString(), value));
        return object;
    }

    /** Adds a field to this object. */
    public JsonObject with(String name, @Nullable Object value) {
        fields.add(new Field(name, value));
        return this;
    }

    /** Adds a field unless its value is null. */
    public JsonObject withAny(String name, @Nullable Object value) {
        return value == null ? this : with(name, value);
    }

    /** As UTF-8 with a newline at the end, which keeps a shell's prompt off it. */
    public byte[] toLine() {
        var bytes = new ByteArrayOutputStream(128);
        try (JsonGenerator out = JSON.createGenerator(bytes)) {
            write(this, out);
            out.writeRaw('\n');
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        return bytes.toByteArray();
    }

    private static void write(@Nullable Object value, JsonGenerator out) throws IOException {
        // The commonest first: a test for an interface that fails is slow.
        if (value instanceof String text) {
            out.writeString(text);
        } else if (value instanceof Long || value instanceof Integer) {
            out.writeNumber(((Number) value).longValue());
        } else if (value instanceof JsonObject object) {
            out.writeStartObject();
            for (Field field : object.fields) {
                out.writeFieldName(field.name());
                write(field.value(), out);
            }
            out.writeEndObject();
        } else if (value instanceof Map<?, ?> map) {
            write(from(map), out);
        } else if (value instanceof Iterable<?> items) {
            out.writeStartArray();
            for (Object item : items) write(item, out);
            out.writeEndArray();
        } else if (value instanceof Stream<?> items) {
            out.writeStartArray();
            for (Iterator<?> rest = items.iterator(); rest.hasNext(); ) write(rest.next(), out);
            out.writeEndArray();
        } else {
            out.writeObject(value);
        }
    }
}
