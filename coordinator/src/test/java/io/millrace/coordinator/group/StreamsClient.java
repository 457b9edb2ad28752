package io.millrace.coordinator.group;

import static io.millrace.coordinator.group.Scenario.GROUP;

import io.millrace.coordinator.acl.DescribableTopics;
import io.millrace.coordinator.group.model.Committer;
import io.millrace.coordinator.group.model.GroupCaller;
import io.millrace.coordinator.group.record.Task;
import io.millrace.coordinator.group.record.TaskId;
import io.millrace.coordinator.group.streams.StreamsHeartbeat;
import io.millrace.coordinator.group.streams.StreamsStatus;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.Subtopology;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.TaskIds;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.TopicInfo;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.Topology;
import org.apache.kafka.common.message.StreamsGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.Errors;

/** A stream thread that takes each assignment the moment it hears of it, and says so in its next heartbeat. */
final class StreamsClient {
    static final int REBALANCE_SECONDS = 20;

    private final Scenario scenario;
    final String id;
    String processId;
    Topology topology = topology(stateful("0", Scenario.ORDERS));
    UnaryOperator<StreamsGroupHeartbeatRequestData> extras = request -> request;
    int epoch;
    Set<Task> owned = Set.of();
    StreamsHeartbeat.Answer last;

    StreamsClient(Scenario scenario, String id) {
        this.scenario = scenario;
        this.id = id;
        this.processId = id;
    }

    static Topology topology(Subtopology... subtopologies) {
        return new Topology().setSubtopologies(List.of(subtopologies));
    }

    static Subtopology reading(String id, String... sources) {
        return new Subtopology().setSubtopologyId(id).setSourceTopics(List.of(sources));
    }

    /** Its source is its changelog, so that it needs no internal topic. */
    static Subtopology stateful(String id, String source) {
        return reading(id, source).setStateChangelogTopics(List.of(new TopicInfo().setName(source)));
    }

    /** Lets the members send heartbeats until they have had time to pass their tasks round. */
    static void settle(StreamsClient... members) {
        for (int round = 0; round < 8; round++) {
            List.of(members).forEach(StreamsClient::beat);
            members[0].scenario.advanceSeconds(1);
        }
    }

    /** Sends a heartbeat whose reply it will not hear. */
    StreamsHeartbeat.Answer send() {
        var request = new StreamsGroupHeartbeatRequestData()
                .setGroupId(GROUP)
                .setMemberId(id)
                .setMemberEpoch(epoch)
                .setActiveTasks(taskIds(Task.Role.ACTIVE))
                .setStandbyTasks(taskIds(Task.Role.STANDBY))
                .setWarmupTasks(List.of())
                .setEndpointInformationEpoch(last == null ? 0 : last.response().endpointInformationEpoch());
        if (epoch == 0)
            request.setTopology(topology).setProcessId(processId).setRebalanceTimeoutMs(REBALANCE_SECONDS * 1000);
        return scenario.answer(scenario.coordinator.heartbeat(StreamsHeartbeat.of(
                extras.apply(request), new GroupCaller(id, "/127.0.0.1", 1, DescribableTopics.EVERYTHING))));
    }

    Errors beat() {
        last = send();
        var response = last.response();
        if (response.errorCode() == 0) epoch = response.memberEpoch();
        if (response.activeTasks() != null)
            owned = Stream.concat(
                            ids(response.activeTasks()).map(TaskId::active),
                            ids(response.standbyTasks()).map(TaskId::standby))
                    .collect(Collectors.toSet());
        return Errors.forCode(response.errorCode());
    }

    Errors leave(int withEpoch) {
        owned = Set.of();
        epoch = withEpoch;
        return beat();
    }

    List<Integer> partitions(Task.Role role) {
        return owned.stream()
                .filter(task -> task.role() == role)
                .map(task -> task.id().partition())
                .sorted()
                .toList();
    }

    /** Those of the last reply. */
    List<StreamsStatus> statuses() {
        return Stream.of(StreamsStatus.values())
                .filter(status -> last.response().status().stream().anyMatch(status::matches))
                .toList();
    }

    Committer committer(int inEpoch, Committer.Mode mode) {
        return new Committer(id, null, inEpoch, mode, 9);
    }

    private List<TaskIds> taskIds(Task.Role role) {
        return Task.bySubtopology(
                owned,
                role,
                (subtopology, partitions) ->
                        new TaskIds().setSubtopologyId(subtopology).setPartitions(partitions));
    }

    private static Stream<TaskId> ids(List<StreamsGroupHeartbeatResponseData.TaskIds> sent) {
        return sent.stream()
                .flatMap(each ->
                        each.partitions().stream().map(partition -> new TaskId(each.subtopologyId(), partition)));
    }
}
