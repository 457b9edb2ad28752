package io.millrace.server.http.json;

import io.millrace.server.http.reply.HttpError;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The fields of a JSON object or the parameters of a query, none of them unknown. */
public final class Fields {
    private final String prefix;
    private final Map<String, Value> values;

    Fields(String prefix, Map<String, Value> values, List<String> known) {
        this.prefix = prefix;
        this.values = values;
        values.forEach((name, value) -> {
            if (known.contains(name)) return;
            throw value.invalid(
                    known.isEmpty()
                            ? "is not known here. This route takes nothing in its query."
                            : "is not known here. These are: " + String.join(", ", known) + ".");
        });
    }

    public static Fields ofBody(byte[] body, List<String> known) {
        return new Value("", JsonText.ofBody(body)).fields(known);
    }

    public static Fields ofQuery(Map<String, List<String>> query, List<String> known) {
        Map<String, Value> values = new LinkedHashMap<>();
        query.forEach((name, texts) -> {
            if (texts.size() > 1) throw HttpError.invalid(name, "is given twice. Keep one.");
            values.put(name, Value.of(name, texts.get(0)));
        });
        return new Fields("", values, known);
    }

    /** A field that must be there, if only as null. */
    public Value get(String name) {
        Value value = values.get(name);
        if (value == null)
            throw new HttpError(400, "missing_field", prefix + name, prefix + name + " is missing. Add it.");
        return value;
    }

    /** A field that may be left out, or be null to the same effect. */
    public Optional<Value> find(String name) {
        return Optional.ofNullable(values.get(name)).filter(value -> !value.isNull());
    }

    /** False if absent. */
    public boolean flag(String name) {
        return find(name).map(Value::bool).orElse(false);
    }

    /** The first choice if absent. */
    public String oneOf(String name, String... choices) {
        return find(name).map(value -> value.oneOf(choices)).orElse(choices[0]);
    }

    public int integer(String name, int min, int max, int ifAbsent) {
        return find(name).map(value -> value.integer(min, max)).orElse(ifAbsent);
    }

    /** For a limit: a value over {@code cap} is lowered to it, not refused. */
    public int cappedAt(String name, int min, int cap, int ifAbsent) {
        return find(name)
                .map(value -> (int) Math.min(value.number(min, Long.MAX_VALUE), cap))
                .orElse(ifAbsent);
    }

    /** Refuses the request if it has more than one of these. */
    public void allowOneOf(String... names) {
        List<String> given =
                Stream.of(names).filter(name -> find(name).isPresent()).toList();
        if (given.size() > 1) throw get(given.get(1)).invalid("cannot go with " + given.get(0) + ". Keep one.");
    }
}
