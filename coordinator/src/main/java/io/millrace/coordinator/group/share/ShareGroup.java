package io.millrace.coordinator.group.share;

import io.millrace.coordinator.group.model.Group;
import io.millrace.coordinator.group.model.GroupContext;
import io.millrace.coordinator.group.model.GroupType;
import io.millrace.coordinator.group.record.GroupRecord;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ListGroupsResponseData.ListedGroup;
import org.apache.kafka.common.message.ShareGroupDescribeResponseData.Assignment;
import org.apache.kafka.common.message.ShareGroupDescribeResponseData.DescribedGroup;
import org.apache.kafka.common.message.ShareGroupDescribeResponseData.Member;
import org.apache.kafka.common.message.ShareGroupDescribeResponseData.TopicPartitions;
import org.apache.kafka.common.message.ShareGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.Errors;

/** A share group. Its members may read the same partition, whose leader gives each record to one of them at a time. */
public final class ShareGroup implements Group {
    public static final GroupType TYPE =
            new GroupType("share", ShareRecord.types(), (id, context, afterEviction) -> new ShareGroup(id, context));

    private static final int FIRST_EPOCH = 1;

    private final String id;
    private final GroupContext context;
    private final SharePartitions partitions;
    private final ShareMembership membership;

    private ShareGroup(String id, GroupContext context) {
        this.id = id;
        this.context = context;
        this.partitions = new SharePartitions(id, context);
        this.membership = new ShareMembership(id, context, partitions);
    }

    /** Writing it makes an empty group. */
    public static GroupRecord firstRecord(String groupId) {
        return new ShareRecord.Epoch(groupId, FIRST_EPOCH);
    }

    @Override
    public boolean apply(GroupRecord record) {
        if (record instanceof ShareRecord.State state) {
            partitions.apply(state);
        } else if (record instanceof ShareRecord.Member member) {
            membership.apply(member.memberId(), member.value());
        } else if (record.value() instanceof Integer epoch) {
            membership.applyEpoch(epoch);
        } else {
            return false;
        }
        return true;
    }

    public ShareGroupHeartbeatResponseData heartbeat(ShareHeartbeat beat) {
        return membership.answer(beat);
    }

    public ShareStateCall.Result serve(ShareStateCall call) {
        return call instanceof ShareStateCall.Write write
                ? partitions.write(write.partition(), write.change())
                : partitions.open((ShareStateCall.Open) call);
    }

    public SortedMap<TopicIdPartition, ShareState> states() {
        return partitions.states();
    }

    public List<TopicIdPartition> withDeadLettersToWrite() {
        return partitions.withDeadLettersToWrite();
    }

    /** Has the partition start again at the offset, as if nothing had been delivered. */
    public Errors reset(TopicIdPartition key, long offset) {
        Topic topic = context.image()
                .topic(key.topicId())
                .filter(found -> found.hasPartition(key.partition()))
                .orElse(null);
        if (topic == null) return Errors.UNKNOWN_TOPIC_OR_PARTITION;
        if (!partitions.cover(topic, ShareState.NOT_STARTED)) return Errors.POLICY_VIOLATION;
        partitions.reset(key, Math.max(offset, ShareState.NOT_STARTED));
        return Errors.NONE;
    }

    public Errors deleteOffsets(Uuid topicId) {
        return partitions.delete(topicId) ? Errors.NONE : Errors.UNKNOWN_TOPIC_OR_PARTITION;
    }

    public DescribedGroup described() {
        ShareAssignment assignment = membership.assignment();
        var group = new DescribedGroup()
                .setGroupId(id)
                .setGroupState(phase())
                .setGroupEpoch(membership.epoch())
                .setAssignmentEpoch(assignment.epoch())
                .setAssignorName(ShareAssignment.ASSIGNOR);
        membership
                .members()
                .forEach((memberId, member) -> group.members()
                        .add(new Member()
                                .setMemberId(memberId)
                                .setRackId(member.rackId())
                                .setMemberEpoch(membership.epochOf(memberId))
                                .setClientId(member.clientId())
                                .setClientHost(member.clientHost())
                                .setSubscribedTopicNames(member.topics())
                                .setAssignment(named(assignment.of(memberId)))));
        return group;
    }

    @Override
    public String id() {
        return id;
    }

    @Override
    public GroupType type() {
        return TYPE;
    }

    @Override
    public ListedGroup listed() {
        return new ListedGroup()
                .setGroupId(id)
                .setGroupType(TYPE.name())
                .setProtocolType(TYPE.name())
                .setGroupState(phase());
    }

    @Override
    public boolean isEmpty() {
        return membership.members().isEmpty();
    }

    /** Which jobs are done does not expire, since workers over HTTP are no members. */
    @Override
    public boolean isUnused() {
        return isEmpty() && partitions.isEmpty();
    }

    @Override
    public long weightBytes() {
        return membership.weightBytes() + partitions.weightBytes();
    }

    @Override
    public void onTopicsChanged() {
        membership.onTopicsChanged();
        partitions.forgetDeletedTopics();
    }

    @Override
    public void start() {
        membership.start();
        partitions.forgetDeletedTopics();
    }

    @Override
    public void stop() {
        membership.stop();
    }

    @Override
    public void delete() {
        partitions.deleteAll();
        context.write(new ShareRecord.Epoch(id, null));
    }

    private String phase() {
        return isEmpty() ? "Empty" : "Stable";
    }

    private Assignment named(Map<Uuid, List<Integer>> assigned) {
        var assignment = new Assignment();
        assigned.forEach((topicId, indexes) -> context.image()
                .topic(topicId)
                .map(topic -> new TopicPartitions()
                        .setTopicId(topicId)
                        .setTopicName(topic.name())
                        .setPartitions(indexes))
                .ifPresent(assignment.topicPartitions()::add));
        return assignment;
    }
}
