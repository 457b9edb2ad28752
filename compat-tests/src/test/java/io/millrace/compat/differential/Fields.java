package io.millrace.compat.differential;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.apache.kafka.common.protocol.types.Struct;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.utils.Utils;

/**
 * Flattens one broker's messages to paths and values. An id that the broker or the harness chose becomes its number
 * in order of first appearance, so two brokers agree only if they use their ids in the same places.
 */
final class Fields {
    private static final Set<String> IDS =
            Set.of("topic_id", "member_id", "leader", "producer_id", "session_id", "port", "cluster_id", "log_dir");
    private static final Set<String> NO_ID = Set.of("", "-1", "AAAAAAAAAAAAAAAAAAAAAA", "null");
    private static final Set<String> MEASURED =
            Set.of("transaction_start_time_ms", "last_timestamp", "total_bytes", "usable_bytes");
    private static final Pattern UNIQUE_NAME = Pattern.compile("(topic|group|raw)-\\d+");

    /** Names and producer ids both come from counters. */
    private static final Comparator<String> OLDEST_FIRST =
            Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder());

    private record Key(String field, String value) {}

    private final Map<String, String> aliases = new HashMap<>();

    SortedMap<String, String> of(Struct message) {
        var fields = new TreeMap<String, String>();
        add(fields, "", "", message);
        return fields;
    }

    private void add(Map<String, String> fields, String path, String name, Object node) {
        if (node instanceof Struct struct) {
            for (var field : struct.schema().fields()) {
                if (!field.def.name.endsWith("error_message") && !field.def.name.equals("status_detail")) {
                    add(fields, path + "." + field.def.name, field.def.name, struct.get(field));
                }
            }
        } else if (node instanceof Map<?, ?> tagged) {
            tagged.forEach((tag, value) -> add(fields, path + "." + tag, name, value));
        } else if (node instanceof Object[] items) {
            // The protocol gives no meaning to the order of a reply's lists.
            Object[] sorted = items.clone();
            Arrays.sort(sorted, Comparator.comparing(item -> keyOf(name, item).value(), OLDEST_FIRST));
            fields.put(path, "list");
            var seen = new HashMap<String, Integer>();
            for (Object item : sorted) {
                Key raw = keyOf(name, item);
                String key = text(raw.field(), raw.value());
                int repeat = seen.merge(key, 1, Integer::sum);
                add(fields, path + "[" + key + (repeat > 1 ? " " + repeat : "") + "]", name, item);
            }
        } else {
            fields.put(path, text(name, node));
        }
    }

    /** A list's entry is known by its first field that is not about an error, if it has one. */
    private static Key keyOf(String name, Object item) {
        if (item instanceof Struct struct) {
            var first = Arrays.stream(struct.schema().fields())
                    .filter(field -> !field.def.name.contains("error"))
                    .findFirst()
                    .orElse(struct.schema().get(0));
            Object value = struct.get(first);
            return new Key(first.def.name, value instanceof Object[] ? "" : String.valueOf(value));
        }
        return new Key(name, String.valueOf(item));
    }

    private String text(String name, Object value) {
        if (value instanceof ByteBuffer bytes) {
            // The sample members use their own id as their metadata.
            return aliases.getOrDefault(
                    "member_id#" + Utils.utf8(bytes), HexFormat.of().formatHex(Utils.toArray(bytes)));
        }
        if (value instanceof MemoryRecords records) {
            return describe(records);
        }
        String text = String.valueOf(value);
        if (NO_ID.contains(text) || (name.equals("session_id") && text.equals("0"))) {
            return text;
        }
        if (MEASURED.contains(name)) {
            return "measured";
        }
        if (UNIQUE_NAME.matcher(text).matches()) {
            return alias("name", text);
        }
        return IDS.contains(name) ? alias(name.equals("leader") ? "member_id" : name, text) : text;
    }

    private String alias(String kind, String id) {
        String prefix = kind + "#";
        long known =
                aliases.keySet().stream().filter(key -> key.startsWith(prefix)).count();
        return aliases.computeIfAbsent(prefix + id, key -> prefix + known);
    }

    private static String describe(MemoryRecords records) {
        var text = new StringBuilder("records");
        for (var batch : records.batches()) {
            batch.ensureValid();
            text.append(" epoch ")
                    .append(batch.partitionLeaderEpoch())
                    .append(' ')
                    .append(batch.compressionType());
            batch.forEach(record -> text.append(' ')
                    .append(record.offset())
                    .append('=')
                    .append(HexFormat.of().formatHex(Utils.toArray(record.value()))));
        }
        return text.toString();
    }
}
