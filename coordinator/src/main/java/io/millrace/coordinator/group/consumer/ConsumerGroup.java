package io.millrace.coordinator.group.consumer;

import io.millrace.coordinator.group.model.ClassicMemberHost;
import io.millrace.coordinator.group.model.ClassicProtocol;
import io.millrace.coordinator.group.model.Committer;
import io.millrace.coordinator.group.model.CommittingGroup;
import io.millrace.coordinator.group.model.ConsumerProtocol;
import io.millrace.coordinator.group.model.GroupContext;
import io.millrace.coordinator.group.model.GroupType;
import io.millrace.coordinator.group.record.ClassicSnapshot;
import io.millrace.coordinator.group.record.ConsumerValues;
import io.millrace.coordinator.group.record.GroupRecord;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData.DescribedGroup;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.message.ListGroupsResponseData.ListedGroup;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** A group under KIP-848's protocol. Unlike a classic group's, every step of its rebalances is stored. */
public final class ConsumerGroup implements CommittingGroup, ClassicMemberHost {
    public static final GroupType TYPE = new GroupType("consumer", ConsumerValues.RECORDS, ConsumerGroup::new);

    private final GroupContext context;
    private final ConsumerState state;
    private final TargetAssignmentBuilder targets;
    private final ConsumerGroupMembership membership;
    private final ConsumerHeartbeatHandler heartbeats;
    private final ClassicMemberAdapter adapter;

    private ConsumerGroup(String id, GroupContext context, Runnable afterEviction) {
        this.context = context;
        this.state = new ConsumerState(id);
        this.targets = new TargetAssignmentBuilder(state, context);
        this.membership = new ConsumerGroupMembership(state, targets, context, afterEviction);
        this.heartbeats = new ConsumerHeartbeatHandler(state, membership, targets, context);
        this.adapter = new ClassicMemberAdapter(state, membership, targets, context);
    }

    @Override
    public GroupType type() {
        return TYPE;
    }

    @Override
    public boolean apply(GroupRecord record) {
        state.apply((GroupRecord.OfConsumerGroup) record);
        return record.value() != null || !(record instanceof GroupRecord.Epoch);
    }

    public ConsumerGroupHeartbeatResponseData heartbeat(ConsumerHeartbeat beat) {
        return heartbeats.answer(beat);
    }

    @Override
    public void onTopicsChanged() {
        targets.onTopicsChanged();
    }

    public DescribedGroup described() {
        return ConsumerGroupDescriber.of(state, targets.assignorName(), context.image());
    }

    /** The group as a classic one, if it has members and they all speak that protocol. */
    public Optional<ClassicSnapshot> asClassic() {
        return !isEmpty() && state.isAllClassic()
                ? Optional.of(GroupConversion.toClassic(state, context.image(), context.nowEpochMs()))
                : Optional.empty();
    }

    @Override
    public String id() {
        return state.groupId;
    }

    @Override
    public ListedGroup listed() {
        return new ListedGroup()
                .setGroupId(id())
                .setGroupType(TYPE.name())
                .setProtocolType(ConsumerProtocol.TYPE)
                .setGroupState(ConsumerGroupDescriber.phaseOf(state));
    }

    @Override
    public long weightBytes() {
        return state.weightBytes();
    }

    @Override
    public boolean isEmpty() {
        return state.members().isEmpty();
    }

    @Override
    public long emptySinceEpochMs() {
        return state.target().assignedEpochMs();
    }

    @Override
    public Optional<Set<String>> subscribedTopics() {
        return Optional.of(targets.topicNames());
    }

    @Override
    public Errors admitCommit(Committer committer, List<TopicIdPartition> partitions) {
        if (committer.needsNoMembership(isEmpty())) return Errors.NONE;
        ConsumerGroupMember member = state.find(committer.memberId());
        if (member == null) return Errors.UNKNOWN_MEMBER_ID;
        BooleanSupplier heldThroughout =
                () -> partitions.stream().allMatch(key -> member.assignment().hasHeld(key, committer.epoch()));
        if (!member.isClassic()) return committer.checkEpoch(member.epoch(), heldThroughout);
        return committer.isCurrent(member.epoch(), heldThroughout) ? Errors.NONE : Errors.ILLEGAL_GENERATION;
    }

    @Override
    public Errors admitFetch(@Nullable String memberId, int memberEpoch) {
        if (memberId == null && memberEpoch < 0) return Errors.NONE;
        ConsumerGroupMember member = state.find(memberId);
        if (member == null) return Errors.UNKNOWN_MEMBER_ID;
        if (memberEpoch == member.epoch()) return Errors.NONE;
        return member.isClassic() ? Errors.ILLEGAL_GENERATION : Errors.STALE_MEMBER_EPOCH;
    }

    @Override
    public ClassicProtocol classicProtocol() {
        return adapter;
    }

    @Override
    public void start() {
        membership.start();
    }

    @Override
    public void stop() {
        membership.stop();
    }

    @Override
    public void delete() {
        state.members().stream().map(ConsumerGroupMember::id).toList().forEach(membership::erase);
        context.write(new GroupRecord.Assigned(id(), null));
        context.write(new GroupRecord.Epoch(id(), null));
    }
}
