package io.millrace.server.client.queue;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.acl.ResourceType;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.server.client.Caller;
import io.millrace.server.client.ClientException;
import io.millrace.server.client.ClientException.Kind;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import io.millrace.server.common.AcknowledgeType;
import io.millrace.server.common.Futures;
import io.millrace.server.common.OffsetTag;
import io.millrace.server.common.ShareSessionEpoch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.kafka.common.message.ShareAcknowledgeRequestData;
import org.apache.kafka.common.message.ShareAcknowledgeRequestData.AcknowledgePartition;
import org.apache.kafka.common.message.ShareAcknowledgeRequestData.AcknowledgeTopic;
import org.apache.kafka.common.message.ShareAcknowledgeRequestData.AcknowledgementBatch;
import org.apache.kafka.common.message.ShareAcknowledgeResponseData;
import org.apache.kafka.common.protocol.Errors;

/** Settles or renews jobs by their receipts, at their partitions' leaders. */
public record JobAcknowledger(ClusterClient client) {
    private record Target(String groupId, TopicIdPartition partition) {}

    /** Each receipt's outcome, once it is stored. One that fails has a {@link ClientException}. */
    public List<CompletableFuture<Void>> acknowledge(List<JobReceipt> receipts, AcknowledgeType type) {
        Map<Target, List<JobReceipt>> byTarget = new LinkedHashMap<>();
        List<Integer> places = new ArrayList<>();
        for (JobReceipt receipt : receipts) {
            List<JobReceipt> together = byTarget.computeIfAbsent(targetOf(receipt), absent -> new ArrayList<>());
            places.add(together.size());
            together.add(receipt);
        }
        Map<Target, CompletableFuture<List<Errors>>> answers = new HashMap<>();
        byTarget.forEach(
                (target, together) -> answers.put(target, client.retrying(() -> send(target, together, type))));
        return IntStream.range(0, receipts.size())
                .mapToObj(i -> Objects.requireNonNull(answers.get(targetOf(receipts.get(i))))
                        .thenCompose(errors -> outcomeOf(errors.get(places.get(i)))))
                .toList();
    }

    /** Completes when all are answered. A job whose acknowledgement fails comes back when its lock ends. */
    public CompletableFuture<Void> acknowledgeQuietly(List<JobReceipt> receipts, AcknowledgeType type) {
        return Futures.allOf(acknowledge(receipts, type)).exceptionally(failure -> null);
    }

    private CompletableFuture<List<Errors>> send(Target target, List<JobReceipt> receipts, AcknowledgeType type) {
        client.caller().require(Operation.READ, ResourceType.GROUP, target.groupId());
        int leader = client.image()
                .partition(target.partition())
                .orElseThrow(() ->
                        new ClientException(Kind.NOT_FOUND, "unknown_topic", null, "The job's topic has been deleted."))
                .leader();
        var partition =
                new AcknowledgePartition().setPartitionIndex(target.partition().partition());
        receipts.forEach(receipt -> partition.acknowledgementBatches().add(batchOf(receipt, type)));
        var topic = new AcknowledgeTopic().setTopicId(target.partition().topicId());
        topic.partitions().add(partition);
        var request = new ShareAcknowledgeRequestData()
                .setGroupId(target.groupId())
                .setMemberId(Caller.CLIENT_ID)
                .setShareSessionEpoch(ShareSessionEpoch.NO_SESSION);
        request.topics().add(topic);
        return client.send(leader, request, ShareAcknowledgeResponseData.class).thenApply(reply -> {
            ClusterError.check(reply.errorCode(), reply.errorMessage());
            List<Errors> errors = reply.responses().iterator().next().partitions().stream()
                    .map(answer -> Errors.forCode(answer.errorCode()))
                    .toList();
            for (Errors error : errors) {
                if (error != Errors.INVALID_RECORD_STATE && error != Errors.INVALID_REQUEST)
                    ClusterError.check(error.code());
            }
            return errors;
        });
    }

    private static AcknowledgementBatch batchOf(JobReceipt receipt, AcknowledgeType type) {
        var batch = new AcknowledgementBatch()
                .setFirstOffset(receipt.offset())
                .setLastOffset(receipt.offset())
                .setAcknowledgeTypes(List.of(type.code()));
        OffsetTag.STATE_EPOCH.write(batch.unknownTaggedFields(), receipt.stateEpoch());
        OffsetTag.DELIVERY_COUNT.write(batch.unknownTaggedFields(), receipt.deliveryCount());
        return batch;
    }

    private static CompletableFuture<Void> outcomeOf(Errors error) {
        return switch (error) {
            case NONE -> completedFuture(null);
            case INVALID_REQUEST ->
                failedFuture(new ClientException(
                        Kind.CONFLICT,
                        "renewal_disabled",
                        "action",
                        "The group has share.renew.acknowledge.enable=false. Finish the job within its lock."));
            default ->
                failedFuture(
                        new ClientException(
                                Kind.CONFLICT,
                                "lock_lost",
                                null,
                                "This delivery's lock has ended: it was released or ran out, the partition has a new leader, or the queue was reset or deleted. A job that is still unsettled is delivered again."));
        };
    }

    private static Target targetOf(JobReceipt receipt) {
        return new Target(receipt.groupId(), receipt.partition());
    }
}
