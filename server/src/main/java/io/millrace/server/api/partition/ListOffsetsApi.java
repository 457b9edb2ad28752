package io.millrace.server.api.partition;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.log.model.TimestampOffset;
import io.millrace.log.partition.PartitionLog;
import io.millrace.log.remote.NotCached;
import io.millrace.server.common.Futures;
import io.millrace.server.common.Isolation;
import io.millrace.server.common.TierStatus;
import io.millrace.server.replica.Leader;
import io.millrace.server.replica.PartitionOffsets;
import io.millrace.server.replica.PartitionRefusal;
import io.millrace.server.replica.Replica;
import io.millrace.server.replica.ReplicaTier;
import io.millrace.server.replica.Replicas;
import io.millrace.server.security.access.ApiGuard;
import io.millrace.server.security.access.GuardedApi;
import io.millrace.server.security.access.RequestItems;
import io.millrace.server.security.access.RequiredAcl;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.RequestContext;
import java.io.IOException;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsTopic;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsPartitionResponse;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsTopicResponse;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** ListOffsets. v2 adds isolation, v4 leader epochs, and v7 to v11 one special timestamp after another. */
public record ListOffsetsApi(Replicas replicas, Executor disk)
        implements GuardedApi<ListOffsetsRequestData, ListOffsetsResponseData> {
    private static final long LATEST = -1;
    private static final long EARLIEST = -2;
    private static final long MAX_TIMESTAMP = -3;
    private static final long EARLIEST_LOCAL = -4;
    private static final long LATEST_TIERED = -5;
    private static final long EARLIEST_PENDING_UPLOAD = -6;
    private static final Map<Long, Integer> FIRST_VERSION_OF = Map.of(
            LATEST, 1, EARLIEST, 1, MAX_TIMESTAMP, 7, EARLIEST_LOCAL, 8, LATEST_TIERED, 9, EARLIEST_PENDING_UPLOAD, 11);

    private static final long NO_TIMESTAMP = -1;

    /** For a search in the bucket, before v10 lets the client say. */
    private static final long DOWNLOAD_TIMEOUT_MS = 25_000;

    @Override
    public ApiSpec spec() {
        return new ApiSpec(ApiKeys.LIST_OFFSETS, 1, 11);
    }

    @Override
    public ApiGuard<ListOffsetsRequestData, ListOffsetsResponseData> guard() {
        return new RequestItems<>(ListOffsetsRequestData::topics, ListOffsetsApi::refuse)
                .eachNeeds(RequiredAcl.topic(Operation.DESCRIBE, ListOffsetsTopic::name));
    }

    @Override
    public CompletableFuture<ListOffsetsResponseData> handle(ListOffsetsRequestData request, RequestContext context) {
        short version = context.version();
        boolean searches = request.topics().stream()
                .flatMap(topic -> topic.partitions().stream())
                .anyMatch(asked -> asked.timestamp() >= 0 || asked.timestamp() == MAX_TIMESTAMP);
        return Futures.startOn(searches ? disk : Runnable::run, () -> answer(request, version));
    }

    private CompletableFuture<ListOffsetsResponseData> answer(ListOffsetsRequestData request, short version) {
        Set<TopicPartition> repeated = repeatedPartitions(request);
        return Futures.forEach(
                        request.topics(),
                        topic -> Futures.forEach(topic.partitions(), asked -> {
                                    var answer = new CompletableFuture<ListOffsetsPartitionResponse>();
                                    if (repeated.contains(new TopicPartition(topic.name(), asked.partitionIndex())))
                                        answer.complete(refusal(asked, Errors.INVALID_REQUEST));
                                    else attempt(request, version, topic.name(), asked, answer);
                                    if (answer.isDone()) return answer;
                                    long timeoutMs =
                                            request.timeoutMs() > 0 ? request.timeoutMs() : DOWNLOAD_TIMEOUT_MS;
                                    return answer.completeOnTimeout(
                                            refusal(asked, Errors.REQUEST_TIMED_OUT), timeoutMs, TimeUnit.MILLISECONDS);
                                })
                                .thenApply(answers -> new ListOffsetsTopicResponse()
                                        .setName(topic.name())
                                        .setPartitions(answers)))
                .thenApply(topics -> new ListOffsetsResponseData().setTopics(topics));
    }

    /** Tries again after each download that a search needs. */
    @SuppressWarnings("FutureReturnValueIgnored") // a download's future never fails
    private void attempt(
            ListOffsetsRequestData request,
            short version,
            String topic,
            ListOffsetsPartition asked,
            CompletableFuture<ListOffsetsPartitionResponse> result) {
        if (result.isDone()) return;
        var answer = new ListOffsetsPartitionResponse().setPartitionIndex(asked.partitionIndex());
        try {
            if (asked.timestamp() < 0 && version < FIRST_VERSION_OF.getOrDefault(asked.timestamp(), Integer.MAX_VALUE))
                throw new PartitionRefusal(Errors.UNSUPPORTED_VERSION);
            Replica replica = replicas.get(topic, asked.partitionIndex());
            ReplicaTier tier = replica.tier();
            if (tier != null
                    && TierStatus.isAskedFor(request.unknownTaggedFields())
                    && (replica.awaitsTier() || replica.leaderIfAny() != null))
                replica.tierStatus(tier).write(answer.unknownTaggedFields());
            find(replica.leader(asked.currentLeaderEpoch()), asked.timestamp(), request.isolationLevel(), version)
                    .ifPresent(found -> answer.setOffset(found.offset())
                            .setTimestamp(found.timestampMs())
                            .setLeaderEpoch(version >= 4 ? found.leaderEpoch() : -1));
        } catch (NotCached downloading) {
            downloading.retry().thenRunAsync(() -> attempt(request, version, topic, asked, result), disk);
            return;
        } catch (PartitionRefusal refusal) {
            answer.setErrorCode(refusal.error().code());
        } catch (IOException failure) {
            answer.setErrorCode(Errors.KAFKA_STORAGE_ERROR.code());
        }
        result.complete(answer);
    }

    private static Optional<TimestampOffset> find(Leader leader, long timestamp, byte isolation, short version)
            throws PartitionRefusal, NotCached, IOException {
        var offsets = new PartitionOffsets(leader);
        if (timestamp == EARLIEST) return Optional.of(offsets.start());
        if (timestamp == EARLIEST_LOCAL) return Optional.of(offsets.localStart());
        if (timestamp == LATEST_TIERED) return offsets.lastTiered();
        if (timestamp == EARLIEST_PENDING_UPLOAD) return offsets.firstPendingUpload();
        if (!leader.knowsLatestOffset())
            throw new PartitionRefusal(version >= 5 ? Errors.OFFSET_NOT_AVAILABLE : Errors.LEADER_NOT_AVAILABLE);
        PartitionLog log = leader.replica().log();
        long visibleEnd = isolation == Isolation.READ_COMMITTED.code() ? log.lastStableOffset() : log.highWatermark();
        Optional<TimestampOffset> found = timestamp == LATEST
                ? Optional.of(new TimestampOffset(NO_TIMESTAMP, visibleEnd, leader.epoch()))
                : timestamp == MAX_TIMESTAMP ? offsets.newest(visibleEnd) : offsets.atTime(timestamp, visibleEnd);
        if (!leader.isServing()) throw new PartitionRefusal(Errors.NOT_LEADER_OR_FOLLOWER);
        return found;
    }

    private static ListOffsetsPartitionResponse refusal(ListOffsetsPartition asked, Errors error) {
        return new ListOffsetsPartitionResponse()
                .setPartitionIndex(asked.partitionIndex())
                .setErrorCode(error.code());
    }

    private static Set<TopicPartition> repeatedPartitions(ListOffsetsRequestData request) {
        Set<TopicPartition> seen = new HashSet<>();
        Set<TopicPartition> repeated = new HashSet<>();
        for (ListOffsetsTopic topic : request.topics()) {
            for (ListOffsetsPartition asked : topic.partitions()) {
                TopicPartition partition = new TopicPartition(topic.name(), asked.partitionIndex());
                if (!seen.add(partition)) repeated.add(partition);
            }
        }
        return repeated;
    }

    private static void refuse(ListOffsetsTopic topic, Errors error, ListOffsetsResponseData reply) {
        reply.topics()
                .add(new ListOffsetsTopicResponse()
                        .setName(topic.name())
                        .setPartitions(topic.partitions().stream()
                                .map(asked -> refusal(asked, error))
                                .toList()));
    }
}
