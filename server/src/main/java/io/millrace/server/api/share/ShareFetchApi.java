package io.millrace.server.api.share;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.server.client.queue.ShareFetches;
import io.millrace.server.common.LeaderHints;
import io.millrace.server.common.OffsetTag;
import io.millrace.server.common.ShareSessionEpoch;
import io.millrace.server.replica.PartitionRefusal;
import io.millrace.server.security.access.Access;
import io.millrace.server.security.access.ApiGuard;
import io.millrace.server.security.access.SelfGuardedApi;
import io.millrace.server.share.Acknowledgement;
import io.millrace.server.share.FetchLimits;
import io.millrace.server.share.Grant;
import io.millrace.server.share.ShareReply;
import io.millrace.server.share.ShareRequest;
import io.millrace.server.share.ShareService;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.RequestContext;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.ShareFetchRequestData;
import org.apache.kafka.common.message.ShareFetchRequestData.FetchTopic;
import org.apache.kafka.common.message.ShareFetchResponseData;
import org.apache.kafka.common.message.ShareFetchResponseData.AcquiredRecords;
import org.apache.kafka.common.message.ShareFetchResponseData.NodeEndpoint;
import org.apache.kafka.common.message.ShareFetchResponseData.PartitionData;
import org.apache.kafka.common.message.ShareFetchResponseData.ShareFetchableTopicResponse;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** ShareFetch, which also carries acknowledgements. v2 adds exact record limits (KIP-1206) and lock renewal (KIP-1222). */
record ShareFetchApi(ShareService service, MetadataManager metadata)
        implements SelfGuardedApi<ShareFetchRequestData, ShareFetchResponseData> {
    /** Replies are built on the heap. */
    private static final int MAX_REPLY_BYTES = 4 << 20;

    @Override
    public ApiSpec spec() {
        return new ApiSpec(ApiKeys.SHARE_FETCH, 1, 2);
    }

    @Override
    public ApiGuard<ShareFetchRequestData, ShareFetchResponseData> guard() {
        return ApiGuard.whole(
                (request, access) -> ShareCalls.check(
                        request.groupId(), request.topics().stream().map(FetchTopic::topicId), access),
                (request, error) -> refusal(new PartitionRefusal(error)));
    }

    @Override
    public CompletableFuture<ShareFetchResponseData> handle(
            ShareFetchRequestData request, RequestContext context, Access access) {
        List<TopicIdPartition> added = new ArrayList<>();
        Map<TopicIdPartition, List<Acknowledgement>> acknowledgements = new LinkedHashMap<>();
        for (FetchTopic topic : request.topics()) {
            for (var partition : topic.partitions()) {
                var key = new TopicIdPartition(topic.topicId(), partition.partitionIndex());
                List<ShareCalls.Batch> batches = partition.acknowledgementBatches().stream()
                        .map(batch ->
                                new ShareCalls.Batch(batch.firstOffset(), batch.lastOffset(), batch.acknowledgeTypes()))
                        .toList();
                added.add(key);
                if (!batches.isEmpty()) acknowledgements.put(key, ShareCalls.parse(batches, request.isRenewAck()));
            }
        }
        try {
            ShareRequest asked = ShareCalls.request(
                    request.groupId(),
                    request.memberId(),
                    request.shareSessionEpoch(),
                    acknowledgements,
                    access,
                    context,
                    service);
            check(request, !acknowledgements.isEmpty());
            var hints = new LeaderHints(metadata, context.client().listenerName());
            return service.serve(asked, fetchOf(request, added, context.isOverQuota()))
                    .thenApplyAsync(
                            reply -> responseOf(reply, request, hints),
                            context.client().eventLoop());
        } catch (PartitionRefusal refusal) {
            return completedFuture(refusal(refusal));
        }
    }

    private static void check(ShareFetchRequestData request, boolean acknowledges) throws PartitionRefusal {
        int epoch = request.shareSessionEpoch();
        if (acknowledges && (epoch == ShareSessionEpoch.OPEN || epoch == ShareSessionEpoch.NO_SESSION)) {
            throw new PartitionRefusal(
                    Errors.INVALID_REQUEST, "A fetch that opens a session cannot acknowledge records.");
        }
        if (request.isRenewAck()
                && (request.maxWaitMs() | request.minBytes() | request.maxBytes() | request.maxRecords()) != 0) {
            throw new PartitionRefusal(
                    Errors.INVALID_REQUEST, "A fetch that renews locks must have no wait, and limits of 0.");
        }
    }

    private static ShareRequest.Fetch fetchOf(
            ShareFetchRequestData request, List<TopicIdPartition> added, boolean isOverQuota) {
        List<TopicIdPartition> forgotten = request.forgottenTopicsData().stream()
                .flatMap(
                        topic -> topic.partitions().stream().map(index -> new TopicIdPartition(topic.topicId(), index)))
                .toList();
        var limits = new FetchLimits(
                isOverQuota ? 0 : Math.max(0, request.maxRecords()),
                Math.min(request.maxBytes(), MAX_REPLY_BYTES),
                request.shareAcquireMode() == ShareFetches.RECORD_LIMIT_MODE,
                /* takesOneBatch= */ true);
        return new ShareRequest.Fetch(
                added,
                forgotten,
                limits,
                (int) Math.min(request.minBytes(), limits.maxBytes()),
                Duration.ofMillis(isOverQuota ? 0 : Math.max(0, request.maxWaitMs())));
    }

    private static ShareFetchResponseData responseOf(
            ShareReply reply, ShareFetchRequestData request, LeaderHints hints) {
        if (reply.refusal() != null) return refusal(reply.refusal());
        var response = new ShareFetchResponseData().setAcquisitionLockTimeoutMs(reply.lockDurationMs());
        reply.partitions().forEach((key, answer) -> {
            PartitionData data = dataOf(key, answer, request);
            if (response.responses().find(key.topicId()) == null)
                response.responses().add(new ShareFetchableTopicResponse().setTopicId(key.topicId()));
            response.responses().find(key.topicId()).partitions().add(data);
            ShareCalls.hint(hints, key, answer.refusal == null ? answer.acknowledgeError : answer.refusal.error())
                    .ifPresent(hint -> {
                        data.currentLeader().setLeaderId(hint.nodeId()).setLeaderEpoch(hint.leaderEpoch());
                        if (response.nodeEndpoints().find(hint.nodeId()) != null) return;
                        response.nodeEndpoints()
                                .add(new NodeEndpoint()
                                        .setNodeId(hint.nodeId())
                                        .setHost(hint.endpoint().host())
                                        .setPort(hint.endpoint().port())
                                        .setRack(hint.rack()));
                    });
        });
        return response;
    }

    private static PartitionData dataOf(
            TopicIdPartition key, ShareReply.Partition answer, ShareFetchRequestData request) {
        var data = new PartitionData()
                .setPartitionIndex(key.partition())
                .setAcknowledgeErrorCode(answer.acknowledgeError.code())
                .setAcknowledgeErrorMessage(ShareCalls.messageOf(answer.acknowledgeError))
                .setRecords(MemoryRecords.EMPTY);
        if (answer.refusal != null)
            data.setErrorCode(answer.refusal.error().code()).setErrorMessage(answer.refusal.getMessage());
        Grant grant = answer.grant;
        if (grant == null) return data;
        if (request.shareSessionEpoch() == ShareSessionEpoch.NO_SESSION)
            OffsetTag.STATE_EPOCH.write(data.unknownTaggedFields(), grant.stateEpoch());
        return data.setRecords(MemoryRecords.readableRecords(grant.bytes()))
                .setAcquiredRecords(grant.deliveryCounts().stream()
                        .map(range -> new AcquiredRecords()
                                .setFirstOffset(range.first())
                                .setLastOffset(range.last())
                                .setDeliveryCount(range.value().shortValue()))
                        .toList());
    }

    private static ShareFetchResponseData refusal(PartitionRefusal refusal) {
        return new ShareFetchResponseData().setErrorCode(refusal.error().code()).setErrorMessage(refusal.getMessage());
    }
}
