package io.millrace.server.client.consumer;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.stream.Collectors.toSet;

import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import io.millrace.server.client.ReadMemory;
import io.millrace.server.common.Futures;
import io.millrace.server.common.Isolation;
import io.millrace.server.common.StrictMaxBytes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * Fetches for one reader, within the {@link ReadMemory} that all readers share.
 *
 * <p>Reads never wait for records. To wait, it parks a fetch at each leader and discards the replies. The first leader
 * with new records ends the wait, no reply has to be kept or cancelled, and a position moves only when its records are
 * returned.
 */
public final class RecordFetcher {
    /** Also how soon a waiting reader notices a rebalance, or that its client has gone. */
    private static final Duration MAX_PARKING = Duration.ofMillis(500);

    private static final Duration BACKOFF = Duration.ofMillis(50);

    /** Looking at an unreadable place again can take as much work as inflating it. */
    private static final Duration UNREADABLE_BACKOFF = Duration.ofSeconds(5);

    /** Holds a usual batch, so that a small read does not take two fetches. */
    private static final int MIN_FETCH_BYTES = 32 << 10;

    /** A partition's entries in a request and its reply. */
    private static final int PARTITION_BYTES = 256;

    private record Obstacle(UnreadableRecord error, long seenNs) {}

    private final ClusterClient client;
    private final ReadMemory memory;
    private final Isolation isolation;
    private final Map<Integer, CompletableFuture<?>> parked = new HashMap<>();
    private final Map<TopicPartition, Obstacle> obstacles = new HashMap<>();
    private @Nullable TopicPartition firstInTurn;

    public RecordFetcher(ClusterClient client, Isolation isolation) {
        this.client = client;
        this.memory = client.readMemory();
        this.isolation = isolation;
    }

    /**
     * What there is at these positions now. A partition that fails does not keep the others' records back. The result's
     * memory is counted only while the result completes, so make the reply at once.
     */
    public CompletableFuture<FetchResult> read(NavigableMap<TopicPartition, Long> wanted, ReadLimits limits) {
        long nowNs = client.loop().nowNs();
        obstacles.values().removeIf(obstacle -> nowNs - obstacle.seenNs() > UNREADABLE_BACKOFF.toNanos());
        return readAroundObstacles(wanted, limits);
    }

    private CompletableFuture<FetchResult> readAroundObstacles(
            NavigableMap<TopicPartition, Long> wanted, ReadLimits limits) {
        var empty = new FetchResult(limits, memory.maxRecordBytes());
        Map<TopicPartition, Long> positions = inTurn(wanted);
        leaveOutObstacles(positions, empty);
        int leaders = Math.max(1, client.byLeader(positions.keySet()).size());
        int maxBytes = Math.max(MIN_FETCH_BYTES, Math.min(limits.maxBytes(), memory.maxRecordBytes() / leaders));
        return fetch(empty, positions, maxBytes, limits)
                .thenCompose(fetched -> fetchLargeBatch(fetched, limits))
                .thenCompose(fetched -> {
                    passTurn(List.copyOf(positions.keySet()), fetched);
                    boolean foundObstacle = noteObstacles(positions.keySet(), fetched);
                    // A large batch is all that its leader sends, so the partitions behind it have yet to be read.
                    return foundObstacle && fetched.items().isEmpty() && !fetched.advanced() && positions.size() > 1
                            ? readAroundObstacles(wanted, limits)
                            : completedFuture(fetched);
                });
    }

    /** Completes when it is worth reading again after {@code last}, which had no records, and by the deadline. */
    public CompletableFuture<?> awaitRecords(FetchResult last, long deadlineNs) {
        if (last.advanced()) return completedFuture(null);
        Duration left = Duration.ofNanos(Math.max(0, deadlineNs - client.loop().nowNs()));
        Map<TopicPartition, Long> positions = new HashMap<>();
        last.progress().forEach((partition, progress) -> positions.put(partition, progress.nextOffset()));
        positions.keySet().removeAll(last.errors().keySet());
        if (positions.isEmpty() || !last.errors().values().stream().allMatch(UnreadableRecord.class::isInstance))
            return client.pause(Collections.min(List.of(left, BACKOFF)));
        parked.values().removeIf(CompletableFuture::isDone);
        client.byLeader(positions.keySet())
                .forEach((leader, led) -> parked.computeIfAbsent(leader, absent -> park(leader, led, positions)));
        List<CompletableFuture<?>> wakers = new ArrayList<>(parked.values());
        if (left.compareTo(MAX_PARKING) < 0) wakers.add(client.pause(left));
        return CompletableFuture.anyOf(wakers.toArray(CompletableFuture<?>[]::new));
    }

    /** A reader that cannot park, as when no connection is free, looks again after as long. */
    private CompletableFuture<Void> park(int leader, List<TopicPartition> led, Map<TopicPartition, Long> positions) {
        var request = request(led, positions, 1).setMinBytes(1).setMaxWaitMs((int) MAX_PARKING.toMillis());
        return client.send(leader, request, FetchResponseData.class)
                .thenAccept(discarded -> {})
                .exceptionallyCompose(unparked -> client.pause(MAX_PARKING));
    }

    private CompletableFuture<FetchResult> fetch(
            FetchResult earlier, Map<TopicPartition, Long> positions, int maxBytes, ReadLimits limits) {
        Map<Integer, List<TopicPartition>> byLeader = client.byLeader(positions.keySet());
        long sizeBytes = (long) maxBytes * byLeader.size() + (long) PARTITION_BYTES * positions.size();
        return memory.fetching().spend(sizeBytes, () -> {
            Map<TopicPartition, PartitionData> answers = new HashMap<>();
            return Futures.forEach(byLeader, (leader, led) -> ask(leader, request(led, positions, maxBytes), answers))
                    .thenCompose(answered -> ReplyBudget.decode(memory, limits, budget -> {
                        FetchResult fetched = earlier.continuedWithin(budget);
                        positions.forEach((partition, offset) ->
                                fetched.add(partition, offset, requireNonNull(answers.get(partition))));
                        return fetched;
                    }));
        });
    }

    private CompletableFuture<FetchResult> fetchLargeBatch(FetchResult fetched, ReadLimits limits) {
        FetchResult.LargeBatch batch = fetched.largeBatch();
        if (batch == null) return completedFuture(fetched);
        long offset = requireNonNull(fetched.progress().get(batch.partition())).nextOffset();
        return fetch(fetched, Map.of(batch.partition(), offset), batch.sizeBytes(), limits);
    }

    /** Gives every partition of the request an answer. */
    private CompletableFuture<Void> ask(
            int leader, FetchRequestData request, Map<TopicPartition, PartitionData> answers) {
        return client.send(leader, request, FetchResponseData.class)
                .thenApply(reply -> {
                    for (var topic : reply.responses()) {
                        for (var fetched : topic.partitions())
                            answers.put(new TopicPartition(topic.topic(), fetched.partitionIndex()), fetched);
                    }
                    return Errors.LEADER_NOT_AVAILABLE;
                })
                .exceptionallyCompose(failure -> ClusterError.isRetriable(failure)
                        ? completedFuture(ClusterError.errorOf(failure))
                        : failedFuture(failure))
                .thenAccept(ofUnanswered -> {
                    var refusal = new PartitionData().setErrorCode(ofUnanswered.code());
                    for (var topic : request.topics()) {
                        for (var asked : topic.partitions())
                            answers.putIfAbsent(new TopicPartition(topic.topic(), asked.partition()), refusal);
                    }
                });
    }

    private void leaveOutObstacles(Map<TopicPartition, Long> positions, FetchResult fetched) {
        obstacles.forEach((partition, obstacle) -> {
            if (positions.remove(partition, obstacle.error().offset()))
                fetched.errors().put(partition, obstacle.error());
        });
    }

    private boolean noteObstacles(Set<TopicPartition> asked, FetchResult fetched) {
        boolean found = false;
        for (TopicPartition partition : asked) {
            if (!(fetched.errors().get(partition) instanceof UnreadableRecord error)) continue;
            obstacles.put(partition, new Obstacle(error, client.loop().nowNs()));
            found = true;
        }
        return found;
    }

    private Map<TopicPartition, Long> inTurn(NavigableMap<TopicPartition, Long> positions) {
        Map<TopicPartition, Long> ordered =
                new LinkedHashMap<>(firstInTurn == null ? Map.of() : positions.tailMap(firstInTurn, true));
        ordered.putAll(positions);
        return ordered;
    }

    /** The next read starts at the first partition that has records and gave none, so that no busy one can starve it. */
    private void passTurn(List<TopicPartition> order, FetchResult fetched) {
        Set<TopicPartition> served =
                fetched.items().stream().map(FetchResult.Item::partition).collect(toSet());
        if (served.isEmpty()) return;
        for (TopicPartition partition : order.subList(1, order.size())) {
            FetchResult.Progress progress = fetched.progress().get(partition);
            if (progress != null && progress.nextOffset() < progress.endOffset() && !served.contains(partition)) {
                firstInTurn = partition;
                return;
            }
        }
        firstInTurn = order.get(1 % order.size());
    }

    private FetchRequestData request(
            List<TopicPartition> partitions, Map<TopicPartition, Long> positions, int maxBytes) {
        return StrictMaxBytes.askFor(new FetchRequestData())
                .setMaxBytes(maxBytes)
                .setIsolationLevel(isolation.code())
                .setTopics(TopicPartition.nest(
                        partitions,
                        partition -> new FetchPartition()
                                .setPartition(partition.index())
                                .setFetchOffset(requireNonNull(positions.get(partition)))
                                .setPartitionMaxBytes(maxBytes),
                        (topic, asked) -> new FetchTopic().setTopic(topic).setPartitions(asked)));
    }
}
