package io.millrace.coordinator.group.streams;

import io.millrace.coordinator.group.assignor.StickyTaskAssignment;
import io.millrace.coordinator.group.record.StreamsMemberMetadata;
import io.millrace.coordinator.group.record.StreamsTopology;
import io.millrace.coordinator.group.record.StreamsTopology.TopicSpec;
import io.millrace.coordinator.group.record.Task;
import io.millrace.coordinator.group.record.TaskId;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import org.apache.kafka.common.message.StreamsGroupDescribeResponseData.Assignment;
import org.apache.kafka.common.message.StreamsGroupDescribeResponseData.DescribedGroup;
import org.apache.kafka.common.message.StreamsGroupDescribeResponseData.Endpoint;
import org.apache.kafka.common.message.StreamsGroupDescribeResponseData.KeyValue;
import org.apache.kafka.common.message.StreamsGroupDescribeResponseData.Member;
import org.apache.kafka.common.message.StreamsGroupDescribeResponseData.Subtopology;
import org.apache.kafka.common.message.StreamsGroupDescribeResponseData.TaskIds;
import org.apache.kafka.common.message.StreamsGroupDescribeResponseData.TaskOffset;
import org.apache.kafka.common.message.StreamsGroupDescribeResponseData.TopicInfo;
import org.apache.kafka.common.message.StreamsGroupDescribeResponseData.Topology;

/** Builds the StreamsGroupDescribe response. */
record StreamsGroupDescriber(StreamsState state, TaskTargets targets, TaskOffsets offsets) {
    String phase() {
        if (state.members().isEmpty()) return "Empty";
        if (!targets.plan().isReady()) return "NotReady";
        if (state.needsAssignment()) return "Assigning";
        return state.members().stream()
                        .allMatch(member ->
                                member.assignment().isSettledAt(state.target().epoch()))
                ? "Stable"
                : "Reconciling";
    }

    DescribedGroup described() {
        return new DescribedGroup()
                .setGroupId(state.groupId)
                .setGroupState(phase())
                .setGroupEpoch(state.metadata().epoch())
                .setAssignmentEpoch(state.target().epoch())
                .setAssignorName(StickyTaskAssignment.NAME)
                .setTopology(new Topology()
                        .setEpoch(state.topology().epoch())
                        .setSubtopologies(state.topology().subtopologies().stream()
                                .map(this::subtopology)
                                .toList()))
                .setMembers(state.members().stream().map(this::member).toList());
    }

    private Subtopology subtopology(StreamsTopology.Subtopology each) {
        return new Subtopology()
                .setSubtopologyId(each.id())
                .setSourceTopics(each.sources())
                .setRepartitionSinkTopics(each.repartitionSinks())
                .setStateChangelogTopics(topics(each.changelogs()))
                .setRepartitionSourceTopics(topics(each.repartitionSources()));
    }

    private List<TopicInfo> topics(List<TopicSpec> topics) {
        TopologyPlan plan = targets.plan();
        return topics.stream()
                .map(topic -> new TopicInfo()
                        .setName(topic.name())
                        .setPartitions(plan.isSized() ? plan.partitionsOf(topic.name()) : topic.partitions())
                        .setReplicationFactor(topic.replicationFactor())
                        .setTopicConfigs(pairs(topic.configs())))
                .toList();
    }

    private Member member(StreamsMember member) {
        StreamsMemberMetadata metadata = member.metadata();
        StreamsMemberMetadata.UserEndpoint endpoint = metadata.endpoint();
        return new Member()
                .setMemberId(member.id())
                .setMemberEpoch(member.epoch())
                .setInstanceId(metadata.instanceId())
                .setRackId(metadata.rackId())
                .setClientId(metadata.clientId())
                .setClientHost(metadata.clientHost())
                .setTopologyEpoch(metadata.topologyEpoch())
                .setProcessId(metadata.processId())
                .setUserEndpoint(
                        endpoint == null
                                ? null
                                : new Endpoint().setHost(endpoint.host()).setPort(endpoint.port()))
                .setClientTags(pairs(metadata.tags()))
                .setTaskOffsets(taskOffsets(offsets.offsetsOf(member.id())))
                .setTaskEndOffsets(taskOffsets(offsets.endOffsetsOf(member.id())))
                .setAssignment(assignment(member.assignment().assigned().keySet()))
                .setTargetAssignment(assignment(member.target()));
    }

    private static Assignment assignment(Set<Task> tasks) {
        BiFunction<String, List<Integer>, TaskIds> item =
                (id, partitions) -> new TaskIds().setSubtopologyId(id).setPartitions(partitions);
        return new Assignment()
                .setActiveTasks(Task.bySubtopology(tasks, Task.Role.ACTIVE, item))
                .setStandbyTasks(Task.bySubtopology(tasks, Task.Role.STANDBY, item));
    }

    private static List<TaskOffset> taskOffsets(Map<TaskId, Long> offsets) {
        return offsets.entrySet().stream()
                .map(each -> new TaskOffset()
                        .setSubtopologyId(each.getKey().subtopology())
                        .setPartition(each.getKey().partition())
                        .setOffset(each.getValue()))
                .toList();
    }

    private static List<KeyValue> pairs(Map<String, String> pairs) {
        return pairs.entrySet().stream()
                .map(pair -> new KeyValue().setKey(pair.getKey()).setValue(pair.getValue()))
                .toList();
    }
}
