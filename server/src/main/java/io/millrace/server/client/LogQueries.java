package io.millrace.server.client;

import static io.millrace.coordinator.acl.Operation.DESCRIBE;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.server.common.Futures;
import io.millrace.server.common.Isolation;
import io.millrace.server.common.TierStatus;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import org.apache.kafka.common.message.DescribeLogDirsRequestData;
import org.apache.kafka.common.message.DescribeLogDirsRequestData.DescribableLogDirTopic;
import org.apache.kafka.common.message.DescribeLogDirsResponseData;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsTopic;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;

/** Asks leaders about their logs, with one request to each however many partitions there are. */
public record LogQueries(ClusterClient client) {
    // In place of a time
    public static final long LATEST = -1;
    public static final long EARLIEST = -2;

    private static final long NONE_THAT_LATE = -1;

    /** A log's start offset and high watermark. */
    public record Bounds(long startOffset, long endOffset) {}

    /** Of every one of them. Waits out elections. */
    public CompletableFuture<Map<TopicPartition, Bounds>> bounds(Collection<TopicPartition> partitions) {
        var starts = complete(partitions, EARLIEST, Isolation.READ_UNCOMMITTED);
        return starts.thenCombine(complete(partitions, LATEST, Isolation.READ_UNCOMMITTED), (first, ends) -> {
            Map<TopicPartition, Bounds> bounds = new HashMap<>();
            first.forEach((partition, start) ->
                    bounds.put(partition, new Bounds(start, requireNonNull(ends.get(partition)))));
            return bounds;
        });
    }

    /** The first offset at or after a time, or the end if there is none. Waits out elections. */
    public CompletableFuture<Map<TopicPartition, Long>> seek(
            Collection<TopicPartition> partitions, long timeMs, Isolation isolation) {
        if (timeMs < 0) return complete(partitions, timeMs, isolation);
        // The ends come first, or a record that arrived between the two questions would be passed over.
        return complete(partitions, LATEST, isolation)
                .thenCompose(ends -> complete(partitions, timeMs, isolation).thenApply(found -> {
                    found.values().removeIf(offset -> offset == NONE_THAT_LATE);
                    ends.putAll(found);
                    return ends;
                }));
    }

    /** The start offsets of those whose leaders answer just now. */
    public CompletableFuture<Map<TopicPartition, Long>> starts(Collection<TopicPartition> partitions) {
        return offsets(partitions, EARLIEST, Isolation.READ_UNCOMMITTED);
    }

    /** The high watermarks of those whose leaders answer just now. */
    public CompletableFuture<Map<TopicPartition, Long>> ends(Collection<TopicPartition> partitions) {
        return offsets(partitions, LATEST, Isolation.READ_UNCOMMITTED);
    }

    /** The bytes on the leader's disk, of those whose leaders answer just now. None without Describe on the cluster. */
    public CompletableFuture<Map<TopicPartition, Long>> sizes(Collection<TopicPartition> partitions) {
        if (!client.caller().access().allowsOnCluster(DESCRIBE)) return completedFuture(Map.of());
        return askLeaders(
                partitions, DescribeLogDirsResponseData.class, LogQueries::sizesRequest, LogQueries::collectSizes);
    }

    /** The bytes on one broker's disks, of those that it has. */
    public CompletableFuture<Map<TopicPartition, Long>> sizesOn(int brokerId, List<TopicPartition> partitions) {
        return client.send(brokerId, sizesRequest(partitions), DescribeLogDirsResponseData.class)
                .thenApply(reply -> {
                    Map<TopicPartition, Long> sizes = new HashMap<>();
                    collectSizes(reply, sizes);
                    return sizes;
                });
    }

    private static void collectSizes(DescribeLogDirsResponseData reply, Map<TopicPartition, Long> sizes) {
        for (var directory : reply.results()) {
            for (var topic : directory.topics()) {
                for (var log : topic.partitions()) {
                    if (!log.isFutureKey())
                        sizes.put(new TopicPartition(topic.name(), log.partitionIndex()), log.partitionSize());
                }
            }
        }
    }

    /** Of those that have remote storage, and whose leaders answer just now. */
    public CompletableFuture<Map<TopicPartition, TierStatus>> tiers(Collection<TopicPartition> partitions) {
        Function<List<TopicPartition>, ApiMessage> request = led -> {
            ListOffsetsRequestData asked = listOffsets(led, EARLIEST, Isolation.READ_UNCOMMITTED, partition -> -1);
            TierStatus.askFor(asked.unknownTaggedFields());
            return asked;
        };
        return askLeaders(partitions, ListOffsetsResponseData.class, request, (reply, statuses) -> {
            for (var topic : reply.topics()) {
                for (var answer : topic.partitions()) {
                    TierStatus.read(answer.unknownTaggedFields())
                            .ifPresent(status ->
                                    statuses.put(new TopicPartition(topic.name(), answer.partitionIndex()), status));
                }
            }
        });
    }

    private static ApiMessage sizesRequest(List<TopicPartition> partitions) {
        var request = new DescribeLogDirsRequestData();
        request.topics()
                .addAll(TopicPartition.nest(
                        partitions,
                        TopicPartition::index,
                        (topic, indexes) ->
                                new DescribableLogDirTopic().setTopic(topic).setPartitions(indexes)));
        return request;
    }

    private CompletableFuture<Map<TopicPartition, Long>> complete(
            Collection<TopicPartition> partitions, long timeMs, Isolation isolation) {
        Map<TopicPartition, Errors> errors = new HashMap<>();
        return client.retrying(() -> offsets(partitions, timeMs, isolation, errors)
                .thenApply(found -> {
                    for (TopicPartition partition : partitions) {
                        if (found.containsKey(partition)) continue;
                        if (client.image().topic(partition.topic()).isEmpty())
                            throw TopicAdmin.unknown(partition.topic());
                        Errors error = requireNonNullElse(errors.remove(partition), Errors.LEADER_NOT_AVAILABLE);
                        throw ClusterError.ofRead(error, partition, "the place that was sought");
                    }
                    return found;
                }));
    }

    /** Of those whose leaders answer just now. */
    public CompletableFuture<Map<TopicPartition, Long>> offsets(
            Collection<TopicPartition> partitions, long timeMs, Isolation isolation) {
        return offsets(partitions, timeMs, isolation, new HashMap<>());
    }

    /** @param errors gets the leaders' refusals */
    private CompletableFuture<Map<TopicPartition, Long>> offsets(
            Collection<TopicPartition> partitions,
            long timeMs,
            Isolation isolation,
            Map<TopicPartition, Errors> errors) {
        return askLeaders(
                partitions,
                ListOffsetsResponseData.class,
                led -> listOffsets(led, timeMs, isolation, partition -> -1),
                (reply, offsets) -> collect(reply, offsets, errors));
    }

    /** A leader epoch of -1 stands for any. */
    public static ListOffsetsRequestData listOffsets(
            List<TopicPartition> partitions,
            long timeMs,
            Isolation isolation,
            ToIntFunction<TopicPartition> leaderEpochs) {
        return new ListOffsetsRequestData()
                .setReplicaId(-1)
                .setIsolationLevel(isolation.code())
                .setTopics(TopicPartition.nest(
                        partitions,
                        partition -> new ListOffsetsPartition()
                                .setPartitionIndex(partition.index())
                                .setCurrentLeaderEpoch(leaderEpochs.applyAsInt(partition))
                                .setTimestamp(timeMs),
                        (topic, asked) -> new ListOffsetsTopic().setName(topic).setPartitions(asked)));
    }

    public static void collect(
            ListOffsetsResponseData reply, Map<TopicPartition, Long> offsets, Map<TopicPartition, Errors> errors) {
        for (var topic : reply.topics()) {
            for (var answer : topic.partitions()) {
                var partition = new TopicPartition(topic.name(), answer.partitionIndex());
                if (answer.errorCode() == Errors.NONE.code()) offsets.put(partition, answer.offset());
                else errors.put(partition, Errors.forCode(answer.errorCode()));
            }
        }
    }

    private <R extends ApiMessage, T> CompletableFuture<Map<TopicPartition, T>> askLeaders(
            Collection<TopicPartition> partitions,
            Class<R> replyType,
            Function<List<TopicPartition>, ApiMessage> request,
            BiConsumer<R, Map<TopicPartition, T>> collect) {
        Map<TopicPartition, T> answers = new HashMap<>();
        return Futures.forEach(
                        client.byLeader(partitions),
                        (leader, led) -> ClusterError.orIfRetriable(
                                client.send(leader, request.apply(led), replyType)
                                        .thenApply(List::of),
                                List.<R>of()))
                .thenApply(replies -> {
                    replies.stream().flatMap(List::stream).forEach(reply -> collect.accept(reply, answers));
                    return answers;
                });
    }
}
