package io.millrace.server.node.history;

import static java.util.stream.Collectors.toMap;

import io.millrace.coordinator.runtime.FieldReader;
import io.millrace.coordinator.runtime.FieldWriter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What one broker, or the whole cluster, did in one period.
 *
 * @param total of all but the internal topics; empty if it is not known
 * @param lag the sum over all groups; empty if it is not known
 * @param groupLags of the groups furthest behind
 */
record Activity(
        Optional<Traffic> total,
        TrafficTable topics,
        TrafficTable partitions,
        Optional<Long> lag,
        Map<String, Long> groupLags) {
    static final int MAX_PARTITIONS = 10_000;
    /** How many topics, and how many groups, have a history. */
    static final int MAX_SERIES = 100;

    private static final int MAX_GROUP_ID_CHARS = 255;

    /** @param lags each group's, where it is known; empty if the groups themselves are not */
    static Activity of(
            Traffic total, TrafficTable topics, TrafficTable partitions, Optional<Map<String, Optional<Long>>> lags) {
        Map<String, Long> known = new HashMap<>();
        lags.orElse(Map.of()).forEach((group, lag) -> lag.ifPresent(records -> known.put(group, records)));
        return new Activity(
                Optional.of(total),
                topics,
                partitions.busiest(MAX_PARTITIONS),
                lags.flatMap(all -> sumIfAllKnown(List.copyOf(all.values()))),
                furthestBehind(known.entrySet().stream()));
    }

    /** Any broker may have a part of a topic's traffic, so no traffic is known if one's report is missing. */
    static Activity sum(List<Optional<Activity>> reports) {
        List<Activity> given = reports.stream().flatMap(Optional::stream).toList();
        Map<String, Long> groupLags =
                furthestBehind(given.stream().flatMap(each -> each.groupLags.entrySet().stream()));
        if (given.size() < reports.size())
            return new Activity(
                    Optional.empty(), TrafficTable.UNKNOWN, TrafficTable.UNKNOWN, Optional.empty(), groupLags);
        return new Activity(
                given.stream().flatMap(each -> each.total.stream()).reduce(Traffic::plus),
                TrafficTable.sum(given.stream().map(Activity::topics).toList()),
                TrafficTable.sum(given.stream().map(Activity::partitions).toList())
                        .busiest(MAX_PARTITIONS),
                sumIfAllKnown(given.stream().map(Activity::lag).toList()),
                groupLags);
    }

    Activity withoutTotalLag() {
        return new Activity(total, topics, partitions, Optional.empty(), groupLags);
    }

    /** What is kept once a later period has ended. */
    Activity abridged() {
        return new Activity(total, topics.busiest(MAX_SERIES), TrafficTable.UNKNOWN, lag, groupLags);
    }

    FieldWriter write(FieldWriter out) {
        out.array(total.stream().toList(), (same, traffic) -> traffic.write(out));
        topics.write(out);
        partitions.write(out);
        return out.array(lag.stream().toList(), FieldWriter::int64)
                .array(
                        groupLags.entrySet(),
                        (same, group) -> out.string(group.getKey()).int64(group.getValue()));
    }

    static Activity read(FieldReader in) {
        return new Activity(
                in.array(Traffic::read).stream().findFirst(),
                TrafficTable.read(in),
                TrafficTable.read(in),
                in.array(FieldReader::int64).stream().findFirst(),
                in.array(group -> Map.entry(group.string(), group.int64())).stream()
                        .collect(toMap(Map.Entry::getKey, Map.Entry::getValue)));
    }

    private static Optional<Long> sumIfAllKnown(List<Optional<Long>> parts) {
        if (parts.contains(Optional.empty())) return Optional.empty();
        return Optional.of(parts.stream().mapToLong(Optional::orElseThrow).sum());
    }

    /** A group that is changing coordinators may come twice. */
    private static Map<String, Long> furthestBehind(Stream<Map.Entry<String, Long>> lags) {
        return lags.filter(group -> group.getKey().length() <= MAX_GROUP_ID_CHARS)
                .sorted(Map.Entry.<String, Long>comparingByValue().reversed().thenComparing(Map.Entry::getKey))
                .limit(MAX_SERIES)
                .collect(toMap(Map.Entry::getKey, Map.Entry::getValue, Math::min));
    }
}
