package io.millrace.server.api.partition;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.log.partition.PartitionLog;
import io.millrace.server.common.Futures;
import io.millrace.server.replica.Leader;
import io.millrace.server.replica.PartitionRefusal;
import io.millrace.server.replica.Replica;
import io.millrace.server.replica.Replicas;
import io.millrace.server.security.access.ApiGuard;
import io.millrace.server.security.access.GuardedApi;
import io.millrace.server.security.access.RequestItems;
import io.millrace.server.security.access.RequiredAcl;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.RequestContext;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.message.DeleteRecordsRequestData;
import org.apache.kafka.common.message.DeleteRecordsRequestData.DeleteRecordsPartition;
import org.apache.kafka.common.message.DeleteRecordsRequestData.DeleteRecordsTopic;
import org.apache.kafka.common.message.DeleteRecordsResponseData;
import org.apache.kafka.common.message.DeleteRecordsResponseData.DeleteRecordsPartitionResult;
import org.apache.kafka.common.message.DeleteRecordsResponseData.DeleteRecordsTopicResult;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** DeleteRecords. It answers once every in-sync replica has moved its start, so a failover brings nothing back. */
public record DeleteRecordsApi(Replicas replicas, Executor disk)
        implements GuardedApi<DeleteRecordsRequestData, DeleteRecordsResponseData> {
    private static final long UP_TO_HIGH_WATERMARK = -1;

    @Override
    public ApiSpec spec() {
        return new ApiSpec(ApiKeys.DELETE_RECORDS, 0, 2);
    }

    @Override
    public ApiGuard<DeleteRecordsRequestData, DeleteRecordsResponseData> guard() {
        return new RequestItems<>(DeleteRecordsRequestData::topics, DeleteRecordsApi::refuse)
                .eachNeeds(RequiredAcl.topic(Operation.DELETE, DeleteRecordsTopic::name));
    }

    @Override
    public CompletableFuture<DeleteRecordsResponseData> handle(
            DeleteRecordsRequestData request, RequestContext context) {
        return CompletableFuture.completedFuture(request).thenComposeAsync(this::deleteAll, disk);
    }

    private CompletableFuture<DeleteRecordsResponseData> deleteAll(DeleteRecordsRequestData request) {
        var response = new DeleteRecordsResponseData();
        List<CompletableFuture<Void>> deletions = new ArrayList<>();
        for (DeleteRecordsTopic topic : request.topics()) {
            var results = new DeleteRecordsTopicResult().setName(topic.name());
            response.topics().add(results);
            for (DeleteRecordsPartition asked : topic.partitions()) {
                var result = new DeleteRecordsPartitionResult()
                        .setPartitionIndex(asked.partitionIndex())
                        .setLowWatermark(-1);
                results.partitions().add(result);
                try {
                    deletions.add(delete(topic.name(), asked, request.timeoutMs(), result));
                } catch (PartitionRefusal refusal) {
                    result.setErrorCode(refusal.error().code());
                }
            }
        }
        return Futures.allOf(deletions).thenApply(done -> response);
    }

    private CompletableFuture<Void> delete(
            String topic, DeleteRecordsPartition asked, int timeoutMs, DeleteRecordsPartitionResult result)
            throws PartitionRefusal {
        if (InternalTopic.named(topic).isPresent()) throw new PartitionRefusal(Errors.INVALID_TOPIC_EXCEPTION);
        Leader leader = replicas.get(topic, asked.partitionIndex()).leader(Replica.ANY_EPOCH);
        PartitionLog log = leader.replica().log();
        // A linked log does not delete either: it follows its source's start.
        if (!log.config().deletes()) throw new PartitionRefusal(Errors.POLICY_VIOLATION);
        return leader.deleteBefore(asked.offset() == UP_TO_HIGH_WATERMARK ? log.highWatermark() : asked.offset())
                .copy()
                .completeOnTimeout(Errors.REQUEST_TIMED_OUT, timeoutMs, TimeUnit.MILLISECONDS)
                .thenAccept(error -> result.setErrorCode(error.code())
                        .setLowWatermark(error == Errors.NONE ? leader.replica().logStartOffset() : -1));
    }

    private static void refuse(DeleteRecordsTopic topic, Errors error, DeleteRecordsResponseData reply) {
        var results = new DeleteRecordsTopicResult().setName(topic.name());
        topic.partitions()
                .forEach(asked -> results.partitions()
                        .add(new DeleteRecordsPartitionResult()
                                .setPartitionIndex(asked.partitionIndex())
                                .setLowWatermark(-1)
                                .setErrorCode(error.code())));
        reply.topics().add(results);
    }
}
