package io.millrace.server.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.server.client.admin.GroupLag.Ranking;
import io.millrace.server.client.admin.Lag;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Predicate;

/** Consumer lag by group, within bounds. */
final class LagMetrics {
    static final int MAX_GROUPS = 1000;
    private static final int MAX_NAME_CHARACTERS = 200;

    private LagMetrics() {}

    static void report(MetricValues out, Optional<Ranking> found, Predicate<String> isShown) {
        out.gauge("consumer.lag.available", "0 if this scrape had to leave lag out", found.isPresent() ? 1 : 0);
        if (found.isEmpty()) return;
        Ranking ranking = found.get();
        out.gauge("consumer.groups", "Groups that this broker coordinates", ranking.groups());
        out.gauge("consumer.lag.stale.groups", "Those whose lag is stale or unknown", ranking.staleGroups());
        ranking.furthestBehind().forEach((group, lag) -> {
            if (isShown.test(group)) report(out, group, lag);
        });
    }

    private static void report(MetricValues out, String group, Lag lag) {
        String[] label = {"group", shortened(group)};
        if (lag.records() != null) out.gauge("consumer.lag.records", "Records not yet committed", lag.records(), label);
        out.gauge("consumer.lag.stale", "1 if the lag is the last known, or unknown", lag.stale() ? 1 : 0, label);
        if (lag.seconds() != null) out.gauge("consumer.lag.seconds", "The age of the oldest", lag.seconds(), label);
        out.gauge(
                "consumer.lag.seconds.partial",
                "1 if the age in some partition is not known",
                lag.secondsPartial() ? 1 : 0,
                label);
    }

    /** The digest tells apart names that start alike, and makes the result longer than any unshortened name. */
    static String shortened(String name) {
        if (name.codePointCount(0, name.length()) <= MAX_NAME_CHARACTERS) return name;
        return name.substring(0, name.offsetByCodePoints(0, MAX_NAME_CHARACTERS)) + "..."
                + UUID.nameUUIDFromBytes(name.getBytes(UTF_8));
    }
}
