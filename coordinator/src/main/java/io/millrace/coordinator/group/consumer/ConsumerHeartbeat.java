package io.millrace.coordinator.group.consumer;

import io.millrace.coordinator.group.model.ConsumerSettings;
import io.millrace.coordinator.group.model.GroupCaller;
import io.millrace.coordinator.group.model.HeartbeatRefusal;
import io.millrace.coordinator.group.record.MemberMetadata;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** A ConsumerGroupHeartbeat request. After the first, a member leaves out the fields that have not changed.
 */
public record ConsumerHeartbeat(ConsumerGroupHeartbeatRequestData request, GroupCaller caller) {
    private static final int JOIN_EPOCH = 0;
    private static final int UNCHANGED_TIMEOUT = -1;

    public boolean joins() {
        return request.memberEpoch() == JOIN_EPOCH;
    }

    boolean leaves() {
        return request.memberEpoch() < JOIN_EPOCH;
    }

    /** A member sends everything again after any error, and may then have missed an assignment. */
    boolean isFull() {
        return request.rebalanceTimeoutMs() != UNCHANGED_TIMEOUT && subscribes() && request.topicPartitions() != null;
    }

    private boolean subscribes() {
        return request.subscribedTopicNames() != null || request.subscribedTopicRegex() != null;
    }

    @Nullable
    Set<TopicIdPartition> owned() {
        if (request.topicPartitions() == null) return null;
        return request.topicPartitions().stream()
                .flatMap(topic ->
                        topic.partitions().stream().map(number -> new TopicIdPartition(topic.topicId(), number)))
                .collect(Collectors.toSet());
    }

    MemberMetadata update(MemberMetadata known) {
        return new MemberMetadata(
                request.instanceId() != null ? request.instanceId() : known.instanceId(),
                request.rackId() != null ? request.rackId() : known.rackId(),
                caller.clientId(),
                caller.host(),
                Objects.requireNonNullElse(request.subscribedTopicNames(), known.topics()),
                Objects.requireNonNullElse(request.subscribedTopicRegex(), known.regex()),
                request.rebalanceTimeoutMs() != UNCHANGED_TIMEOUT
                        ? request.rebalanceTimeoutMs()
                        : known.rebalanceTimeoutMs(),
                request.serverAssignor() != null ? request.serverAssignor() : known.assignor(),
                null);
    }

    /** The error response for a request that is invalid for any group. */
    public Optional<ConsumerGroupHeartbeatResponseData> check(ConsumerSettings settings) {
        String assignor = request.serverAssignor();
        return malformation()
                .map(fault -> refusal(Errors.INVALID_REQUEST, fault))
                .or(() -> assignor == null || settings.assignors().contains(assignor)
                        ? Optional.empty()
                        : Optional.of(refusal(
                                Errors.UNSUPPORTED_ASSIGNOR,
                                "There is no assignor " + assignor + ". Set group.remote.assignor to one of "
                                        + settings.assignors() + ".")))
                .or(() -> Optional.ofNullable(request.subscribedTopicRegex())
                        .flatMap(TopicRegex::fault)
                        .map(fault -> refusal(
                                Errors.INVALID_REGULAR_EXPRESSION,
                                "The subscription is not a usable RE2 pattern: " + fault + ".")));
    }

    private Optional<String> malformation() {
        // From version 1 a client makes up its own id (KIP-1082).
        if (request.memberId().isBlank() && (caller.version() >= 1 || !joins())) {
            return Optional.of("The member id is empty.");
        }
        Optional<String> common = HeartbeatRefusal.malformation(
                request.groupId(),
                request.memberEpoch(),
                request.instanceId(),
                request.rackId(),
                request.memberId(),
                request.serverAssignor());
        if (common.isPresent()) return common;
        if (joins() && !(isFull() && request.topicPartitions().isEmpty())) {
            return Optional.of(
                    "A joining member must send a rebalance timeout, a subscription and an empty list of partitions.");
        }
        return Optional.empty();
    }

    static ConsumerGroupHeartbeatResponseData refusal(HeartbeatRefusal refusal) {
        return refusal(refusal.error(), refusal.message());
    }

    public static ConsumerGroupHeartbeatResponseData refusal(Errors error, String message) {
        return new ConsumerGroupHeartbeatResponseData()
                .setErrorCode(error.code())
                .setErrorMessage(message);
    }
}
