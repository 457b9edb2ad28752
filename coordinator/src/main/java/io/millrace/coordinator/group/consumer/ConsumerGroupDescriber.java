package io.millrace.coordinator.group.consumer;

import io.millrace.coordinator.group.record.MemberMetadata;
import io.millrace.coordinator.group.record.PartitionSets;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.util.Set;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData.Assignment;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData.DescribedGroup;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData.TopicPartitions;

/** Builds the ConsumerGroupDescribe response. */
final class ConsumerGroupDescriber {
    private static final byte CLASSIC_MEMBER = 0;
    private static final byte CONSUMER_MEMBER = 1;

    private ConsumerGroupDescriber() {}

    static String phaseOf(ConsumerState state) {
        if (state.members().isEmpty()) return "Empty";
        if (state.needsAssignment()) return "Assigning";
        boolean settled = state.members().stream()
                .allMatch(
                        member -> member.assignment().isSettledAt(state.target().epoch()));
        return settled ? "Stable" : "Reconciling";
    }

    static DescribedGroup of(ConsumerState state, String assignorName, MetadataImage image) {
        return new DescribedGroup()
                .setGroupId(state.groupId)
                .setGroupState(phaseOf(state))
                .setGroupEpoch(state.epoch().epoch())
                .setAssignmentEpoch(state.target().epoch())
                .setAssignorName(assignorName)
                .setMembers(state.members().stream()
                        .map(member -> of(member, image))
                        .toList());
    }

    private static ConsumerGroupDescribeResponseData.Member of(ConsumerGroupMember member, MetadataImage image) {
        MemberMetadata metadata = member.metadata();
        return new ConsumerGroupDescribeResponseData.Member()
                .setMemberId(member.id())
                .setInstanceId(metadata.instanceId())
                .setRackId(metadata.rackId())
                .setMemberEpoch(member.epoch())
                .setClientId(metadata.clientId())
                .setClientHost(metadata.clientHost())
                .setSubscribedTopicNames(metadata.topics())
                .setSubscribedTopicRegex(metadata.regex())
                .setAssignment(of(member.assignment().assigned().keySet(), image))
                .setTargetAssignment(of(member.target(), image))
                .setMemberType(member.isClassic() ? CLASSIC_MEMBER : CONSUMER_MEMBER);
    }

    private static Assignment of(Set<TopicIdPartition> partitions, MetadataImage image) {
        var assignment = new Assignment();
        PartitionSets.byTopic(partitions)
                .forEach((id, numbers) -> image.topic(id)
                        .map(topic -> new TopicPartitions()
                                .setTopicId(id)
                                .setTopicName(topic.name())
                                .setPartitions(numbers))
                        .ifPresent(assignment.topicPartitions()::add));
        return assignment;
    }
}
