package io.millrace.server.api.share;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.server.common.AcknowledgeType;
import io.millrace.server.common.Futures;
import io.millrace.server.common.LeaderHints;
import io.millrace.server.common.OffsetTag;
import io.millrace.server.common.ShareSessionEpoch;
import io.millrace.server.replica.PartitionRefusal;
import io.millrace.server.security.access.Access;
import io.millrace.server.security.access.ApiGuard;
import io.millrace.server.security.access.SelfGuardedApi;
import io.millrace.server.share.Acknowledgement;
import io.millrace.server.share.Receipt;
import io.millrace.server.share.ShareReply;
import io.millrace.server.share.ShareRequest;
import io.millrace.server.share.ShareService;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.RequestContext;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ShareAcknowledgeRequestData;
import org.apache.kafka.common.message.ShareAcknowledgeRequestData.AcknowledgeTopic;
import org.apache.kafka.common.message.ShareAcknowledgeRequestData.AcknowledgementBatch;
import org.apache.kafka.common.message.ShareAcknowledgeResponseData;
import org.apache.kafka.common.message.ShareAcknowledgeResponseData.NodeEndpoint;
import org.apache.kafka.common.message.ShareAcknowledgeResponseData.PartitionData;
import org.apache.kafka.common.message.ShareAcknowledgeResponseData.ShareAcknowledgeTopicResponse;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** ShareAcknowledge. v2 adds lock renewal (KIP-1222). */
record ShareAcknowledgeApi(ShareService service, MetadataManager metadata)
        implements SelfGuardedApi<ShareAcknowledgeRequestData, ShareAcknowledgeResponseData> {
    private record Answer(TopicIdPartition key, Errors error) {}

    @Override
    public ApiSpec spec() {
        return new ApiSpec(ApiKeys.SHARE_ACKNOWLEDGE, 1, 2);
    }

    @Override
    public ApiGuard<ShareAcknowledgeRequestData, ShareAcknowledgeResponseData> guard() {
        return ApiGuard.whole(
                (request, access) -> ShareCalls.check(
                        request.groupId(), request.topics().stream().map(AcknowledgeTopic::topicId), access),
                (request, error) -> refusal(new PartitionRefusal(error)));
    }

    @Override
    public CompletableFuture<ShareAcknowledgeResponseData> handle(
            ShareAcknowledgeRequestData request, RequestContext context, Access access) {
        Map<TopicIdPartition, List<AcknowledgementBatch>> batches = new LinkedHashMap<>();
        for (AcknowledgeTopic topic : request.topics()) {
            topic.partitions()
                    .forEach(partition -> batches.put(
                            new TopicIdPartition(topic.topicId(), partition.partitionIndex()),
                            partition.acknowledgementBatches()));
        }
        batches.values().removeIf(List::isEmpty);
        Map<TopicIdPartition, List<Acknowledgement>> parsed = new LinkedHashMap<>();
        batches.forEach((key, ofPartition) -> parsed.put(key, parse(ofPartition, request.isRenewAck())));
        var hints = new LeaderHints(metadata, context.client().listenerName());
        try {
            ShareRequest asked = ShareCalls.request(
                    request.groupId(),
                    request.memberId(),
                    request.shareSessionEpoch(),
                    parsed,
                    access,
                    context,
                    service);
            if (request.shareSessionEpoch() == ShareSessionEpoch.OPEN)
                throw new PartitionRefusal(Errors.INVALID_SHARE_SESSION_EPOCH);
            if (request.shareSessionEpoch() == ShareSessionEpoch.NO_SESSION) {
                return byReceipts(asked, batches)
                        .thenApply(answers -> responseOf(answers, service.lockDurationMs(asked.groupId()), hints));
            }
            return service.serve(asked, null)
                    .thenApply(reply -> reply.refusal() != null
                            ? refusal(reply.refusal())
                            : responseOf(answersIn(reply), reply.lockDurationMs(), hints));
        } catch (PartitionRefusal refusal) {
            return completedFuture(refusal(refusal));
        }
    }

    private static List<Acknowledgement> parse(List<AcknowledgementBatch> batches, boolean mayRenew) {
        return ShareCalls.parse(
                batches.stream()
                        .map(batch ->
                                new ShareCalls.Batch(batch.firstOffset(), batch.lastOffset(), batch.acknowledgeTypes()))
                        .toList(),
                mayRenew);
    }

    /** Answers each batch, in order. */
    private CompletableFuture<List<Answer>> byReceipts(
            ShareRequest asked, Map<TopicIdPartition, List<AcknowledgementBatch>> batches) {
        List<CompletableFuture<Answer>> answers = new ArrayList<>();
        batches.forEach((key, ofPartition) -> {
            Errors denial = asked.access().check(Operation.READ, key.topicId());
            for (AcknowledgementBatch batch : ofPartition) {
                CompletableFuture<Errors> outcome =
                        denial == Errors.NONE ? byReceipt(asked.groupId(), key, batch) : completedFuture(denial);
                answers.add(outcome.thenApply(error -> new Answer(key, error)));
            }
        });
        return Futures.all(answers);
    }

    private CompletableFuture<Errors> byReceipt(String groupId, TopicIdPartition key, AcknowledgementBatch batch) {
        AcknowledgeType type = batch.acknowledgeTypes().size() == 1
                ? AcknowledgeType.withCode(batch.acknowledgeTypes().get(0))
                : null;
        if (type == null) return completedFuture(Errors.INVALID_REQUEST);
        var receipt = new Receipt(OffsetTag.STATE_EPOCH.read(batch.unknownTaggedFields()), batch.firstOffset(), (int)
                OffsetTag.DELIVERY_COUNT.read(batch.unknownTaggedFields()));
        return service.acknowledge(groupId, key, receipt, type);
    }

    private static List<Answer> answersIn(ShareReply reply) {
        return reply.partitions().entrySet().stream()
                .map(each -> new Answer(each.getKey(), each.getValue().acknowledgeError))
                .toList();
    }

    private static ShareAcknowledgeResponseData responseOf(
            List<Answer> answers, int lockDurationMs, LeaderHints hints) {
        var response = new ShareAcknowledgeResponseData().setAcquisitionLockTimeoutMs(lockDurationMs);
        for (Answer answer : answers) {
            Uuid topicId = answer.key().topicId();
            var data = new PartitionData()
                    .setPartitionIndex(answer.key().partition())
                    .setErrorCode(answer.error().code())
                    .setErrorMessage(ShareCalls.messageOf(answer.error()));
            if (response.responses().find(topicId) == null)
                response.responses().add(new ShareAcknowledgeTopicResponse().setTopicId(topicId));
            response.responses().find(topicId).partitions().add(data);
            LeaderHints.Hint hint =
                    ShareCalls.hint(hints, answer.key(), answer.error()).orElse(null);
            if (hint == null) continue;
            data.currentLeader().setLeaderId(hint.nodeId()).setLeaderEpoch(hint.leaderEpoch());
            if (response.nodeEndpoints().find(hint.nodeId()) != null) continue;
            response.nodeEndpoints()
                    .add(new NodeEndpoint()
                            .setNodeId(hint.nodeId())
                            .setHost(hint.endpoint().host())
                            .setPort(hint.endpoint().port())
                            .setRack(hint.rack()));
        }
        return response;
    }

    private static ShareAcknowledgeResponseData refusal(PartitionRefusal refusal) {
        return new ShareAcknowledgeResponseData()
                .setErrorCode(refusal.error().code())
                .setErrorMessage(refusal.getMessage());
    }
}
