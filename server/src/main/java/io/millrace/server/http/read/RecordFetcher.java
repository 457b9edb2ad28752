package io.millrace.server.http.read;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.server.api.Futures;
import io.millrace.server.api.Isolation;
import io.millrace.server.http.cluster.ClusterClient;
import io.millrace.server.http.cluster.ClusterError;
import io.millrace.server.http.cluster.Partition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * Fetches for one reader.
 *
 * <p>Reading never waits, and waiting never reads: a fetch that is parked at a leader only serves as a bell. So the
 * first leader with news ends the wait, no other's reply has to be kept or cancelled, and a position moves only when
 * its records are handed out.
 */
public final class RecordFetcher {
    /** Also how soon a waiting reader notices a rebalance, or that its client has gone. */
    private static final Duration MAX_PARKING = Duration.ofMillis(500);

    private static final Duration BACKOFF = Duration.ofMillis(50);

    private final ClusterClient client;
    private final Isolation isolation;
    private final Map<Integer, CompletableFuture<?>> bells = new HashMap<>();
    private @Nullable Partition lastRead;

    public RecordFetcher(ClusterClient client, Isolation isolation) {
        this.client = client;
        this.isolation = isolation;
    }

    /** What there is at these positions now. A leader that fails does not keep the others' records back. */
    public CompletableFuture<Harvest> read(NavigableMap<Partition, Long> wanted, ReadLimits limits) {
        Map<Partition, Long> positions = inTurn(wanted);
        var harvest = new Harvest(limits);
        return Futures.forEach(
                        client.byLeader(positions.keySet()),
                        (leader, led) -> fetch(leader, request(led, positions, limits.maxBytes())))
                .thenApply(replies -> {
                    for (FetchResponseData reply : replies) {
                        for (var topic : reply.responses()) {
                            for (var fetched : topic.partitions()) {
                                var partition = new Partition(topic.topic(), fetched.partitionIndex());
                                harvest.add(partition, requireNonNull(positions.get(partition)), fetched);
                            }
                        }
                    }
                    for (Partition partition : positions.keySet()) {
                        if (!harvest.progress().containsKey(partition))
                            harvest.errors().putIfAbsent(partition, Errors.LEADER_NOT_AVAILABLE);
                    }
                    if (!harvest.items().isEmpty())
                        lastRead =
                                harvest.items().get(harvest.items().size() - 1).partition();
                    return harvest;
                });
    }

    /** Completes when it is worth reading again after {@code last}, which had no records, and by the deadline. */
    public CompletableFuture<?> awaitNews(Harvest last, long deadlineNs) {
        if (last.advanced()) return completedFuture(null);
        Duration left = Duration.ofNanos(Math.max(0, deadlineNs - client.loop().nowNs()));
        if (!last.errors().isEmpty() || last.progress().isEmpty())
            return client.pause(Collections.min(List.of(left, BACKOFF)));
        Map<Partition, Long> positions = new HashMap<>();
        last.progress().forEach((partition, progress) -> positions.put(partition, progress.nextOffset()));
        bells.values().removeIf(CompletableFuture::isDone);
        client.byLeader(positions.keySet()).forEach((leader, led) -> {
            if (bells.containsKey(leader)) return;
            bells.put(
                    leader,
                    fetch(leader, request(led, positions, 1).setMinBytes(1).setMaxWaitMs((int) MAX_PARKING.toMillis()))
                            .thenAccept(rung -> {}));
        });
        List<CompletableFuture<?>> wakers = new ArrayList<>(bells.values());
        if (left.compareTo(MAX_PARKING) < 0) wakers.add(client.pause(left));
        return CompletableFuture.anyOf(wakers.toArray(CompletableFuture<?>[]::new));
    }

    /** Starts after the partition that filled the last reply, so that a busy one cannot starve the rest. */
    private Map<Partition, Long> inTurn(NavigableMap<Partition, Long> positions) {
        Map<Partition, Long> ordered =
                new LinkedHashMap<>(lastRead == null ? Map.of() : positions.tailMap(lastRead, false));
        ordered.putAll(positions);
        return ordered;
    }

    private CompletableFuture<FetchResponseData> fetch(int leader, FetchRequestData request) {
        return ClusterError.orForNow(client.send(leader, request, FetchResponseData.class), new FetchResponseData());
    }

    private FetchRequestData request(List<Partition> partitions, Map<Partition, Long> positions, int maxBytes) {
        return new FetchRequestData()
                .setMaxBytes(maxBytes)
                .setIsolationLevel(isolation.code())
                .setTopics(Partition.nest(
                        partitions,
                        partition -> new FetchPartition()
                                .setPartition(partition.index())
                                .setFetchOffset(requireNonNull(positions.get(partition)))
                                .setPartitionMaxBytes(maxBytes),
                        (topic, asked) -> new FetchTopic().setTopic(topic).setPartitions(asked)));
    }
}
