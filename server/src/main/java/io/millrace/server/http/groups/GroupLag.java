package io.millrace.server.http.groups;

import static java.util.stream.Collectors.toSet;

import io.millrace.server.http.cluster.ClusterClient;
import io.millrace.server.http.cluster.ClusterError;
import io.millrace.server.http.cluster.Logs;
import io.millrace.server.http.cluster.Partition;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** How far groups are behind, for the routes and for the metrics. */
public final class GroupLag {
    /**
     * One partition of a group. What cannot be known just now is null, and so is the lag where nothing is committed.
     *
     * @param records from the committed offset to the high watermark
     * @param seconds the age of the first of those, by its timestamp
     */
    public record Row(
            Partition partition,
            @Nullable Long committed,
            @Nullable Long endOffset,
            @Nullable Long records,
            @Nullable Double seconds) {}

    /** A group with its partitions, in order. */
    public record Report(Group group, List<Row> rows) {
        /** The sum of those known. */
        public @Nullable Long records() {
            return rows.stream()
                    .map(Row::records)
                    .filter(Objects::nonNull)
                    .reduce(Long::sum)
                    .orElse(null);
        }

        /** The worst of those known. */
        public @Nullable Double seconds() {
            return rows.stream()
                    .map(Row::seconds)
                    .filter(Objects::nonNull)
                    .reduce(Math::max)
                    .orElse(null);
        }
    }

    private final ClusterClient client;
    private final RecordTimes times;

    public GroupLag(ClusterClient client) {
        this.client = client;
        this.times = new RecordTimes(client);
    }

    /** The groups that this broker coordinates, so that asking every broker counts each once. None while it loads them. */
    public CompletableFuture<List<Report>> all() {
        var groups = new Groups(client);
        return ClusterError.orForNow(
                        groups.idsAt(client.nodeId()).thenCompose(ids -> groups.describeAt(client.nodeId(), ids)),
                        List.of())
                .thenCompose(this::of);
    }

    public CompletableFuture<List<Report>> of(List<Group> groups) {
        Set<Partition> partitions =
                groups.stream().flatMap(group -> group.partitions().stream()).collect(toSet());
        return new Logs(client).ends(partitions).thenCompose(ends -> {
            Set<RecordTimes.Place> behind = new HashSet<>();
            for (Group group : groups) {
                group.committed().forEach((partition, offset) -> {
                    if (offset < ends.getOrDefault(partition, 0L)) behind.add(new RecordTimes.Place(partition, offset));
                });
            }
            return times.at(behind)
                    .thenApply(timesMs -> groups.stream()
                            .map(group -> new Report(
                                    group,
                                    group.partitions().stream()
                                            .map(partition -> row(
                                                    partition,
                                                    group.committed().get(partition),
                                                    ends.get(partition),
                                                    timesMs))
                                            .toList()))
                            .toList());
        });
    }

    private Row row(
            Partition partition,
            @Nullable Long committed,
            @Nullable Long endOffset,
            Map<RecordTimes.Place, Long> timesMs) {
        if (committed == null || endOffset == null) return new Row(partition, committed, endOffset, null, null);
        if (committed >= endOffset) return new Row(partition, committed, endOffset, 0L, 0.0);
        Long timeMs = timesMs.get(new RecordTimes.Place(partition, committed));
        Double seconds = timeMs == null ? null : Math.max(0, client.loop().nowEpochMs() - timeMs) / 1000.0;
        return new Row(partition, committed, endOffset, endOffset - committed, seconds);
    }
}
