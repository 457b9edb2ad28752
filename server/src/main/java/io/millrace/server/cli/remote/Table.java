package io.millrace.server.cli.remote;

import static java.util.stream.Collectors.joining;

import io.millrace.wire.api.ClientText;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** Lays replies out in columns. */
final class Table {
    private static final String[] UNITS = {"B", "KiB", "MiB", "GiB", "TiB"};

    private Table() {}

    /** @param columns names of fields, which are also the headings */
    static String of(List<JsonReply> rows, String... columns) {
        List<List<String>> lines = new ArrayList<>();
        lines.add(Stream.of(columns)
                .map(column -> column.replace("_bytes", "").replace('_', '-').toUpperCase(Locale.ROOT))
                .toList());
        rows.forEach(row ->
                lines.add(Stream.of(columns).map(column -> cell(row, column)).toList()));
        int[] widths = new int[columns.length];
        lines.forEach(line ->
                Arrays.setAll(widths, i -> Math.max(widths[i], line.get(i).length())));
        return lines.stream().map(line -> padded(line, widths)).collect(joining("\n"));
    }

    /** Clients choose names, so nothing in one may drive the terminal. */
    static String cell(JsonReply row, String name) {
        Object value = row.get(name);
        String text;
        if (value instanceof List<?> items) {
            text = items.stream().map(String::valueOf).collect(joining(","));
        } else if (value instanceof Map<?, ?> entries) {
            text = entries.entrySet().stream().map(String::valueOf).collect(joining(" "));
        } else if (value instanceof Number bytes && name.endsWith("_bytes")) {
            text = size(bytes.doubleValue());
        } else if (value instanceof Number epochMs && name.equals("time")) {
            text = Instant.ofEpochSecond(epochMs.longValue() / 1000).toString();
        } else if (value instanceof Double seconds) {
            text = String.format(Locale.ROOT, "%.1f", seconds);
        } else {
            text = Objects.toString(value, "");
        }
        if (text.isEmpty()) return row.isTrue(name + "_stale") ? "unknown" : "-";
        if (row.isTrue(name + "_stale")) text += " (stale)";
        if (row.isTrue(name + "_partial")) text = ">=" + text;
        return ClientText.escaped(text);
    }

    private static String size(double bytes) {
        int unit = 0;
        for (; bytes >= 1024 && unit < UNITS.length - 1; unit++) bytes /= 1024;
        return String.format(Locale.ROOT, unit == 0 ? "%.0f %s" : "%.1f %s", bytes, UNITS[unit]);
    }

    private static String padded(List<String> cells, int[] widths) {
        var line = new StringBuilder();
        for (int i = 0; i < widths.length; i++)
            line.append(cells.get(i)).append(" ".repeat(widths[i] - cells.get(i).length() + 2));
        return line.toString().stripTrailing();
    }
}
