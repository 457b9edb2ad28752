package io.millrace.coordinator.group.streams;

import io.millrace.coordinator.group.model.GroupCaller;
import io.millrace.coordinator.group.model.GroupNames;
import io.millrace.coordinator.group.model.HeartbeatRefusal;
import io.millrace.coordinator.group.record.StreamsMemberMetadata;
import io.millrace.coordinator.group.record.StreamsMemberMetadata.UserEndpoint;
import io.millrace.coordinator.group.record.StreamsTopology;
import io.millrace.coordinator.group.record.StreamsTopology.TopicSpec;
import io.millrace.coordinator.group.record.Task;
import io.millrace.coordinator.group.record.TaskId;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.Endpoint;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.KeyValue;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.TaskIds;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.TaskOffset;
import org.apache.kafka.common.message.StreamsGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * A StreamsGroupHeartbeat request. After the first, a member leaves out the fields that have not changed.
 *
 * @param topology the request's, which only a join has
 */
public record StreamsHeartbeat(
        StreamsGroupHeartbeatRequestData request,
        GroupCaller caller,
        @Nullable StreamsTopology topology) {
    private static final int UNCHANGED_TIMEOUT = -1;

    /** The reply, and the internal topics that the broker is to create with the caller's rights. */
    public record Answer(StreamsGroupHeartbeatResponseData response, List<TopicSpec> missingTopics) {}

    public static StreamsHeartbeat of(StreamsGroupHeartbeatRequestData request, GroupCaller caller) {
        return new StreamsHeartbeat(
                request, caller, request.topology() == null ? null : Topologies.of(request.topology()));
    }

    public boolean joins() {
        return request.memberEpoch() == 0;
    }

    boolean leaves() {
        return request.memberEpoch() < 0;
    }

    /** Null if the member does not say. It is never given warm-up tasks. */
    @Nullable
    Set<Task> owned() {
        if (request.activeTasks() == null) return null;
        return Stream.concat(
                        tasks(request.activeTasks()).map(TaskId::active),
                        tasks(request.standbyTasks()).map(TaskId::standby))
                .collect(Collectors.toSet());
    }

    private static Stream<TaskId> tasks(List<TaskIds> sent) {
        return sent.stream()
                .flatMap(ids -> ids.partitions().stream().map(partition -> new TaskId(ids.subtopologyId(), partition)));
    }

    StreamsMemberMetadata update(StreamsMemberMetadata known) {
        var endpoint = request.userEndpoint();
        return new StreamsMemberMetadata(
                request.instanceId() != null ? request.instanceId() : known.instanceId(),
                request.rackId() != null ? request.rackId() : known.rackId(),
                caller.clientId(),
                caller.host(),
                request.rebalanceTimeoutMs() != UNCHANGED_TIMEOUT
                        ? request.rebalanceTimeoutMs()
                        : known.rebalanceTimeoutMs(),
                topology != null ? topology.epoch() : known.topologyEpoch(),
                Objects.requireNonNullElse(request.processId(), known.processId()),
                endpoint != null ? new UserEndpoint(endpoint.host(), endpoint.port()) : known.endpoint(),
                request.clientTags() != null ? Topologies.pairs(request.clientTags()) : known.tags());
    }

    /** What a join adds to an empty group's metadata. */
    public long sizeBytes() {
        return update(StreamsMemberMetadata.BLANK).sizeBytes()
                + Objects.requireNonNull(topology).sizeBytes();
    }

    /** What a join adds to an empty group's memory. */
    public long weightBytes() {
        return update(StreamsMemberMetadata.BLANK).weightBytes()
                + Objects.requireNonNull(topology).weightBytes();
    }

    /** The answer to a request that is invalid for any group. */
    public Optional<Answer> check() {
        return malformation()
                .map(fault -> refusal(Errors.INVALID_REQUEST, fault))
                .or(() -> Optional.ofNullable(topology)
                        .flatMap(Topologies::fault)
                        .map(fault -> refusal(Errors.STREAMS_INVALID_TOPOLOGY, fault)));
    }

    private Optional<String> malformation() {
        if (request.memberId().isBlank()) return Optional.of("The member id is empty.");
        Optional<String> common = HeartbeatRefusal.malformation(
                request.groupId(),
                request.memberEpoch(),
                request.instanceId(),
                request.rackId(),
                request.memberId(),
                request.processId());
        if (common.isPresent()) return common;
        if (!shownTexts().allMatch(GroupNames::fits))
            return Optional.of("A host, tag, topic setting or subtopology id is longer than " + GroupNames.MAX_LENGTH
                    + " characters.");
        List<List<TaskIds>> lists = Stream.of(request.activeTasks(), request.standbyTasks(), request.warmupTasks())
                .filter(Objects::nonNull)
                .toList();
        if (!lists.isEmpty() && lists.size() < 3)
            return Optional.of("A member sends its active, standby and warm-up tasks together, or none of them.");
        long taskCount = lists.stream()
                .flatMap(List::stream)
                .mapToLong(ids -> ids.partitions().size())
                .sum();
        if (taskCount > TopologyPlan.MAX_TASKS)
            return Optional.of("The member reports " + taskCount + " tasks, and a group has at most "
                    + TopologyPlan.MAX_TASKS + ".");
        if (!joins())
            return topology == null ? Optional.empty() : Optional.of("Only a joining member sends a topology.");
        if (topology == null
                || request.rebalanceTimeoutMs() == UNCHANGED_TIMEOUT
                || lists.isEmpty()
                || !lists.stream().allMatch(List::isEmpty)) {
            return Optional.of("A joining member must send a rebalance timeout, a topology and empty lists of tasks.");
        }
        if (request.topology().subtopologies().stream()
                .anyMatch(each -> !each.sourceTopicRegex().isEmpty())) {
            return Optional.of(
                    "A Streams group cannot read topics by pattern. Name the topics, or set group.protocol=classic.");
        }
        return Optional.empty();
    }

    /** The texts, besides ids and topic names, that replies to other clients repeat. */
    private Stream<String> shownTexts() {
        Stream<KeyValue> configs = Stream.ofNullable(request.topology())
                .flatMap(sent -> sent.subtopologies().stream())
                .flatMap(each -> items(each.stateChangelogTopics(), each.repartitionSourceTopics()))
                .flatMap(topic -> topic.topicConfigs().stream());
        return Stream.of(
                        Stream.ofNullable(request.userEndpoint()).map(Endpoint::host),
                        items(request.taskOffsets(), request.taskEndOffsets()).map(TaskOffset::subtopologyId),
                        Stream.concat(Stream.ofNullable(request.clientTags()).flatMap(List::stream), configs)
                                .flatMap(pair -> Stream.of(pair.key(), pair.value())))
                .flatMap(texts -> texts);
    }

    private static <T> Stream<T> items(@Nullable List<T> first, @Nullable List<T> second) {
        return Stream.concat(Stream.ofNullable(first), Stream.ofNullable(second))
                .flatMap(List::stream);
    }

    public static Answer refusal(HeartbeatRefusal refusal) {
        return refusal(refusal.error(), refusal.message());
    }

    public static Answer refusal(Errors error, @Nullable String message) {
        return new Answer(
                new StreamsGroupHeartbeatResponseData()
                        .setErrorCode(error.code())
                        .setErrorMessage(message),
                List.of());
    }
}
