package io.millrace.server.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.server.http.groups.GroupLag.Report;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Consumer lag by group, within bounds. */
final class LagReadings {
    private static final int MAX_GROUPS = 1000;
    private static final int MAX_NAME_CHARACTERS = 200;

    private record Lag(
            String group, @Nullable Long records, @Nullable Double seconds) {}

    private LagReadings() {}

    static void report(Readings out, List<Report> groups, Predicate<String> isShown) {
        out.gauge("consumer.groups", "Groups that this broker coordinates", groups.size());
        groups.stream()
                .filter(report -> isShown.test(report.group().id()))
                .map(report -> new Lag(report.group().id(), report.records(), report.seconds()))
                .sorted(Comparator.comparing((Lag lag) -> Objects.requireNonNullElse(lag.records(), -1L))
                        .reversed())
                .limit(MAX_GROUPS)
                .forEach(lag -> report(out, lag));
    }

    private static void report(Readings out, Lag lag) {
        String[] label = {"group", shortened(lag.group())};
        if (lag.records() != null)
            out.gauge("consumer.lag.records", "Records past the committed offsets", lag.records(), label);
        if (lag.seconds() != null) out.gauge("consumer.lag.seconds", "The age of the oldest", lag.seconds(), label);
    }

    /** The digest keeps names apart that start alike, and makes the result longer than any name that is left whole. */
    private static String shortened(String name) {
        if (name.codePointCount(0, name.length()) <= MAX_NAME_CHARACTERS) return name;
        return name.substring(0, name.offsetByCodePoints(0, MAX_NAME_CHARACTERS)) + "..."
                + UUID.nameUUIDFromBytes(name.getBytes(UTF_8));
    }
}
