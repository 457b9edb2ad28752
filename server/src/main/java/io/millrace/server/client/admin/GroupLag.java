package io.millrace.server.client.admin;

import static java.util.Comparator.comparingLong;

import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.admin.LogRanges.Range;
import io.millrace.server.client.admin.RecordTimes.Place;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** How far groups are behind, for the routes and for the metrics. */
public final class GroupLag {
    /** One partition of a group. */
    public record Row(
            TopicPartition partition,
            @Nullable Long committed,
            @Nullable Long endOffset,
            Lag lag) {}

    /** A group's lag in all, and in each partition of its topics, in order. */
    public record Details(Lag total, List<Row> rows) {}

    /**
     * The groups of one coordinator.
     *
     * @param staleGroups how many of the groups that are shown have a partition whose leader did not answer
     * @param furthestBehind by group id
     */
    public record Ranking(int groups, long staleGroups, Map<String, Lag> furthestBehind) {}

    /** Some topics, and their logs' ranges. */
    private record Reading(List<Topic> topics, Map<TopicPartition, Range> ranges) {
        LagCalculator withoutAges() {
            return new LagCalculator(topics, ranges, place -> null);
        }
    }

    private final ClusterClient client;
    private final LogRanges logs;
    private final RecordTimes times;

    /** @param client has the broker's own rights, since what it learns is shared between users */
    public GroupLag(ClusterClient client) {
        this.client = client;
        this.logs = new LogRanges(client);
        this.times = new RecordTimes(client);
    }

    /** Of the share groups that this broker coordinates, the first by id. */
    public CompletableFuture<List<QueueDescription>> queues(int limit, Predicate<String> isShown) {
        return new QueueAdmin(client, this).describeOwn(limit, isShown);
    }

    RecordTimes times() {
        return times;
    }

    public CompletableFuture<Details> details(GroupDescription group) {
        return read(List.of(group))
                .thenCompose(reading -> withAges(reading, List.of(group)))
                .thenApply(calculator -> new Details(calculator.total(group), calculator.rows(group)));
    }

    /** By group id. */
    public CompletableFuture<Map<String, Lag>> totals(List<GroupDescription> groups) {
        return read(groups).thenCompose(reading -> totals(reading, groups));
    }

    /** By group id, in records alone, which takes no reading of any. */
    public CompletableFuture<Map<String, Lag>> inRecords(List<GroupDescription> groups) {
        return read(groups).thenApply(reading -> totalsOf(reading.withoutAges(), groups));
    }

    /** In records, of each group that this broker coordinates. Empty where a leader did not answer. */
    public CompletableFuture<Map<String, Optional<Long>>> ofCoordinated() {
        var groups = new GroupAdmin(client);
        return groups.idsAt(client.nodeId(), GroupAdmin.COMMITTING)
                .thenCompose(ids -> groups.describeAt(client.nodeId(), ids))
                .thenCompose(this::inRecords)
                .thenApply(lags -> lags.entrySet().stream()
                        .collect(Collectors.toMap(
                                Map.Entry::getKey, group -> group.getValue().current())));
    }

    /** Of the groups that this broker coordinates, so that asking every broker counts each once. Fails while it loads them. */
    public CompletableFuture<Ranking> rank(int limit, Predicate<String> isShown) {
        var groups = new GroupAdmin(client);
        return groups.idsAt(client.nodeId(), GroupAdmin.COMMITTING)
                .thenCompose(ids -> groups.describeAt(
                                client.nodeId(), ids.stream().filter(isShown).toList())
                        .thenCompose(shown -> read(shown).thenCompose(reading -> {
                            LagCalculator calculator = reading.withoutAges();
                            long stale =
                                    shown.stream().filter(calculator::isStale).count();
                            return totals(reading, furthestBehind(shown, calculator, limit))
                                    .thenApply(totals -> new Ranking(ids.size(), stale, totals));
                        })));
    }

    private static List<GroupDescription> furthestBehind(
            List<GroupDescription> groups, LagCalculator calculator, int limit) {
        return groups.stream()
                .map(group -> Map.entry(group, calculator.knownRecords(group)))
                .sorted(comparingLong(ranked -> -ranked.getValue()))
                .limit(limit)
                .map(Map.Entry::getKey)
                .toList();
    }

    private CompletableFuture<Map<String, Lag>> totals(Reading reading, List<GroupDescription> groups) {
        return withAges(reading, groups).thenApply(calculator -> totalsOf(calculator, groups));
    }

    private static Map<String, Lag> totalsOf(LagCalculator calculator, List<GroupDescription> groups) {
        Map<String, Lag> totals = new LinkedHashMap<>();
        groups.forEach(group -> totals.put(group.id(), calculator.total(group)));
        return totals;
    }

    private CompletableFuture<Reading> read(List<GroupDescription> groups) {
        List<Topic> topics = groups.stream()
                .flatMap(group -> group.topics().stream())
                .distinct()
                .flatMap(name -> client.image().topic(name).stream())
                .toList();
        return logs.of(topics).thenApply(ranges -> new Reading(topics, ranges));
    }

    private CompletableFuture<LagCalculator> withAges(Reading reading, List<GroupDescription> groups) {
        Set<Place> places = reading.withoutAges().firstUnread(groups);
        return times.at(places).thenApply(timesMs -> {
            long nowMs = client.loop().nowEpochMs();
            return new LagCalculator(reading.topics(), reading.ranges(), place -> {
                Long timeMs = timesMs.get(place);
                return timeMs == null ? null : Math.max(0, nowMs - timeMs) / 1000.0;
            });
        });
    }
}
