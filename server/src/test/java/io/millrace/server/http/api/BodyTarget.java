package io.millrace.server.http.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.millrace.log.fuzz.FuzzTarget;
import io.millrace.server.http.json.Fields;
import io.millrace.server.http.json.Value;
import io.millrace.server.http.reply.HttpError;
import io.millrace.server.http.reply.JsonObject;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * An HTTP body, taken apart to its leaves, each of which is then read in every way that a route can. The parts must be
 * those of one plain pass with Jackson, and a refusal a 4xx whose JSON says what was meant.
 */
public final class BodyTarget implements FuzzTarget {
    private static final JsonFactory JSON = new JsonFactory();
    private static final List<String> FIELDS = List.of("topic", "records", "value", "timestamp", "offsets");
    private static final List<Consumer<Value>> READINGS = List.of(
            Value::scalar,
            Value::bool,
            Value::items,
            Value::entries,
            value -> assertThat(value.name(9)).hasSizeBetween(1, 9),
            value -> assertThat(value.integer(0, 9)).isBetween(0, 9),
            value -> assertThat(value.epochMs()).isNotNegative(),
            value -> checkRoundTrip(Encoding.UTF8.bytesOf(value)),
            value -> checkRoundTrip(Encoding.BASE64.bytesOf(value)));

    @Override
    public List<byte[]> seeds() {
        return Stream.of(
                        "{\"topic\":\"orders\",\"value\":{\"n\":[1,-2.5e3,true,null]},\"timestamp\":\"2030-01-31T12:00:00Z\"}",
                        "\uFEFF {\"records\":[{\"value\":\"/+8A\\n\",\"headers\":{\"é\":\"\\ud83d\\ude00\"}}]}\r\n",
                        "{\"offsets\":{\"orders-0\":1053},\"value\":\"" + "x".repeat(96) + "😀😀😀\"}")
                .map(body -> body.getBytes(UTF_8))
                .toList();
    }

    @Override
    public boolean accepts(byte[] input) throws IOException {
        Map<String, Object> ours = new HashMap<>();
        List<HttpError> refusals = new ArrayList<>();
        boolean accepted = true;
        try {
            Fields fields = Fields.ofBody(input, FIELDS);
            for (String name : FIELDS) fields.find(name).ifPresent(value -> ours.put(name, treeOf(value, refusals)));
        } catch (HttpError refusal) {
            refusals.add(refusal);
            accepted = false;
        }
        for (HttpError refusal : refusals) checkReply(refusal);
        if (accepted) {
            Map<?, ?> plain = plainlyRead(input);
            plain.values().removeIf(Objects::isNull);
            assertThat(ours).isEqualTo(plain);
        }
        return accepted;
    }

    private static Object treeOf(Value value, List<HttpError> refusals) {
        if (value.isArray())
            return value.items().stream().map(item -> treeOf(item, refusals)).toList();
        if (!value.isString() && value.text().startsWith("{")) {
            Map<String, Object> tree = new HashMap<>();
            value.entries().forEach((name, child) -> tree.put(name, treeOf(child, refusals)));
            return tree;
        }
        for (Consumer<Value> reading : READINGS) {
            try {
                reading.accept(value);
            } catch (HttpError refusal) {
                if (refusals.size() < 2 * READINGS.size()) refusals.add(refusal);
            }
        }
        return value.isNull() ? null : value.text();
    }

    private static void checkRoundTrip(ByteBuffer bytes) {
        byte[] written = Encoding.UTF8.write(new JsonObject(), "value", bytes).toLine();
        assertThat(Encoding.UTF8.read(Fields.ofBody(written, List.of("value", "value_encoding")), "value"))
                .isEqualTo(bytes);
    }

    private static void checkReply(HttpError refusal) throws IOException {
        assertThat(refusal.status()).isIn(400, 413);
        // Half of a surrogate pair has no UTF-8, and strict clients refuse its escape.
        String meant = new String(refusal.getMessage().getBytes(UTF_8), UTF_8);
        assertThat(plainlyRead(refusal.toJson().toLine()).get("message")).isEqualTo(meant);
    }

    private static Map<?, ?> plainlyRead(byte[] json) throws IOException {
        String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(json)).toString();
        try (JsonParser in = JSON.createParser(text.startsWith("\uFEFF") ? text.substring(1) : text)) {
            in.nextToken();
            var object = (Map<?, ?>) next(in);
            assertThat(in.nextToken()).isNull();
            return object;
        }
    }

    private static Object next(JsonParser in) throws IOException {
        if (in.hasToken(JsonToken.START_ARRAY)) {
            List<Object> items = new ArrayList<>();
            while (in.nextToken() != JsonToken.END_ARRAY) items.add(next(in));
            return items;
        }
        if (in.hasToken(JsonToken.START_OBJECT)) {
            Map<String, Object> fields = new HashMap<>();
            while (in.nextValue() != JsonToken.END_OBJECT) fields.put(in.currentName(), next(in));
            return fields;
        }
        return in.hasToken(JsonToken.VALUE_NULL) ? null : in.getText();
    }
}
