package io.millrace.server.client.consumer;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.millrace.coordinator.group.model.ConsumerProtocol;
import io.millrace.coordinator.group.record.OpaqueBytes;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.coordinator.runtime.FieldEncoding;
import io.millrace.coordinator.runtime.FieldWriter;
import io.millrace.server.client.ClientException;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData.JoinGroupRequestProtocol;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupRequestData.MemberIdentity;
import org.apache.kafka.common.message.LeaveGroupResponseData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one member in its group under the classic protocol: join, sync, and heartbeat until it has to join again. One
 * request is under way at a time. It gives up all its partitions at each rebalance.
 */
final class ClassicMembership {
    /** Short, since it is how soon the member hears of a rebalance. */
    private static final Duration HEARTBEAT_INTERVAL = Duration.ofMillis(500);

    private static final Duration BACKOFF = Duration.ofMillis(50);
    private static final int REBALANCE_TIMEOUT_MS = 30_000;

    /** The member's id and assignment in one generation of the group. */
    record Generation(GroupOffsets.Committer committer, SortedSet<TopicPartition> partitions) {}

    private final ClusterClient client;
    private final String groupId;
    private final SortedSet<String> topics;
    private final Duration sessionTimeout;
    private final Runnable onRevoked;
    private String memberId = "";
    private volatile @Nullable Generation generation;
    private @Nullable Throwable end;
    private long confirmedNs;
    private boolean needsNewId;

    /** Whether the topics have changed since the assignment was made from them. */
    private BooleanSupplier isOutdated = () -> false;

    ClassicMembership(
            ClusterClient client,
            String groupId,
            SortedSet<String> topics,
            Duration sessionTimeout,
            Runnable onRevoked) {
        this.client = client;
        this.groupId = groupId;
        this.topics = topics;
        this.sessionTimeout = sessionTimeout;
        this.onRevoked = onRevoked;
    }

    /** Fails retriably during a rebalance, and for good once the member has left or was rejected. */
    CompletableFuture<Generation> generation() {
        if (end != null) return failedFuture(end);
        return generation == null ? failedFuture(rebalancing()) : completedFuture(generation);
    }

    static ClusterError rebalancing() {
        return new ClusterError(
                Errors.REBALANCE_IN_PROGRESS, "The group is rebalancing, or has no coordinator. Try again.");
    }

    /** From any thread. */
    SortedSet<TopicPartition> partitions() {
        Generation current = generation;
        return current == null ? Collections.emptySortedSet() : current.partitions();
    }

    void join() {
        if (end != null) return;
        revokePartitions();
        if (needsNewId && !memberId.isEmpty()) {
            client.loop().await(sendLeave(), (done, unheard) -> {});
            memberId = "";
        }
        needsNewId = false;
        client.loop()
                .await(
                        client.sendToCoordinator(groupId, joinRequest(), JoinGroupResponseData.class)
                                .thenCompose(this::sync),
                        (taken, failure) -> {
                            if (end != null) {
                                // It left before it had an id to leave under.
                                if (!memberId.isEmpty()) client.loop().await(sendLeave(), (done, unheard) -> {});
                            } else if (failure != null) {
                                onFailure(failure);
                            } else if (needsNewId) {
                                join();
                            } else {
                                generation = taken;
                                onConfirmed();
                            }
                        });
    }

    /**
     * Has the coordinator refuse requests of this generation that are still in flight. The member joins again under a new id, and
     * nobody gets the old id's partitions until that id has left or expired.
     */
    void giveUpId(Generation doubtful) {
        if (!doubtful.committer().memberId().equals(memberId)) return;
        needsNewId = true;
        revokePartitions();
    }

    /** @param reason what later calls fail with */
    CompletableFuture<Void> leave(ClientException reason) {
        end = reason;
        revokePartitions();
        return memberId.isEmpty() ? completedFuture(null) : sendLeave();
    }

    private JoinGroupRequestData joinRequest() {
        // Version 1 of a subscription: the topics, no data for the assignor, and no partitions kept.
        byte[] subscription = OpaqueBytes.copyOf(new FieldWriter(FieldEncoding.FIXED)
                        .int16(1)
                        .array(topics, FieldWriter::string)
                        .int32(-1)
                        .int32(0)
                        .finish())
                .bytes();
        var request = new JoinGroupRequestData()
                .setGroupId(groupId)
                .setMemberId(memberId)
                .setProtocolType(ConsumerProtocol.TYPE)
                .setSessionTimeoutMs((int) sessionTimeout.toMillis())
                .setRebalanceTimeoutMs(REBALANCE_TIMEOUT_MS);
        for (ClientAssignor assignor : ClientAssignor.values()) {
            request.protocols()
                    .add(new JoinGroupRequestProtocol()
                            .setName(assignor.protocolName)
                            .setMetadata(subscription));
        }
        return request;
    }

    private CompletableFuture<Generation> sync(JoinGroupResponseData joined) {
        if (joined.errorCode() == Errors.MEMBER_ID_REQUIRED.code()) memberId = joined.memberId();
        ClusterError.check(joined.errorCode());
        MetadataImage image = client.image();
        var leader = new GroupLeader(joined, image);
        SortedSet<String> watched = leader.topicNames();
        watched.addAll(topics);
        List<?> shapes = shapesOf(watched, image);
        isOutdated = () -> !shapes.equals(shapesOf(watched, client.image()));
        var committer = new GroupOffsets.Committer(groupId, joined.memberId(), joined.generationId());
        var request = new SyncGroupRequestData()
                .setGroupId(groupId)
                .setMemberId(committer.memberId())
                .setGenerationId(committer.generation())
                .setAssignments(leader.assignments());
        return client.sendToCoordinator(groupId, request, SyncGroupResponseData.class)
                .thenApply(synced -> {
                    ClusterError.check(synced.errorCode());
                    Set<TopicIdPartition> keys = ConsumerProtocol.assignment(
                                    new OpaqueBytes(synced.assignment()), image)
                            .orElseThrow(() -> new ClusterError(
                                    Errors.INCONSISTENT_GROUP_PROTOCOL,
                                    "The group's leader sent an assignment that cannot be read."))
                            .partitions();
                    return new Generation(committer, image.named(keys));
                });
    }

    private static List<?> shapesOf(Set<String> names, MetadataImage image) {
        return names.stream()
                .map(name -> image.topic(name).map(topic -> new TopicIdPartition(topic.id(), topic.partitionCount())))
                .toList();
    }

    private void onConfirmed() {
        confirmedNs = client.loop().nowNs();
        client.loop().schedule(HEARTBEAT_INTERVAL, this::heartbeat);
    }

    private void heartbeat() {
        if (generation == null
                || isOutdated.getAsBoolean()
                || client.loop().nowNs() - confirmedNs > sessionTimeout.toNanos()) {
            join();
            return;
        }
        var request = new HeartbeatRequestData()
                .setGroupId(groupId)
                .setMemberId(memberId)
                .setGenerationId(generation.committer().generation());
        client.loop()
                .await(
                        client.sendToCoordinator(groupId, request, HeartbeatResponseData.class)
                                .thenAccept(reply -> ClusterError.check(reply.errorCode())),
                        (alive, failure) -> {
                            if (failure == null) onConfirmed();
                            else if (end == null) onFailure(failure);
                        });
    }

    private void onFailure(Throwable failure) {
        Errors error = ClusterError.errorOf(failure);
        if (error == Errors.UNKNOWN_MEMBER_ID) memberId = "";
        switch (error) {
            case MEMBER_ID_REQUIRED, UNKNOWN_MEMBER_ID, ILLEGAL_GENERATION, REBALANCE_IN_PROGRESS -> join();
            default -> {
                if (ClusterError.isRetriable(failure)) {
                    // The generation outlives a change of coordinator.
                    client.loop().schedule(BACKOFF, generation == null ? this::join : this::heartbeat);
                } else {
                    end = error == Errors.INCONSISTENT_GROUP_PROTOCOL
                            ? new ClusterError(
                                            error,
                                            "An HTTP consumer can share a group only with consumers that offer range, roundrobin or cooperative-sticky, and not with a queue or a Streams group. Use another group_id.")
                                    .about("group_id")
                            : failure;
                    revokePartitions();
                }
            }
        }
    }

    private void revokePartitions() {
        generation = null;
        onRevoked.run();
    }

    /** If the request is lost, the session times out instead. */
    private CompletableFuture<Void> sendLeave() {
        var request = new LeaveGroupRequestData()
                .setGroupId(groupId)
                .setMembers(List.of(new MemberIdentity().setMemberId(memberId)));
        return client.sendToCoordinator(groupId, request, LeaveGroupResponseData.class)
                .handle((reply, unheard) -> null);
    }
}
