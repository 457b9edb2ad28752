package io.millrace.coordinator.group.streams;

import io.millrace.coordinator.group.model.Committer;
import io.millrace.coordinator.group.model.CommittingGroup;
import io.millrace.coordinator.group.model.GroupContext;
import io.millrace.coordinator.group.model.GroupType;
import io.millrace.coordinator.group.record.GroupRecord;
import io.millrace.coordinator.group.record.StreamsRecord;
import io.millrace.coordinator.group.record.StreamsValues;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.message.ListGroupsResponseData.ListedGroup;
import org.apache.kafka.common.message.StreamsGroupDescribeResponseData.DescribedGroup;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** A Kafka Streams application under KIP-1071's protocol, whose tasks the coordinator assigns. */
public final class StreamsGroup implements CommittingGroup {
    public static final GroupType TYPE = new GroupType(
            "streams", StreamsValues.RECORDS, (id, context, afterEviction) -> new StreamsGroup(id, context));

    private final GroupContext context;
    private final StreamsState state;
    private final TaskOffsets offsets;
    private final TaskTargets targets;
    private final StreamsMembership membership;
    private final StreamsHeartbeatHandler heartbeats;
    private final StreamsGroupDescriber describer;

    /** Null from any change until it is next needed. */
    private @Nullable QueryEndpoints endpoints;

    private StreamsGroup(String id, GroupContext context) {
        this.context = context;
        this.state = new StreamsState(id);
        this.offsets = new TaskOffsets(context);
        this.targets = new TaskTargets(state, offsets, context);
        this.membership = new StreamsMembership(state, targets, offsets, context);
        this.heartbeats = new StreamsHeartbeatHandler(state, membership, targets, offsets, this::endpoints, context);
        this.describer = new StreamsGroupDescriber(state, targets, offsets);
    }

    public StreamsHeartbeat.Answer heartbeat(StreamsHeartbeat beat) {
        return heartbeats.answer(beat);
    }

    public DescribedGroup described() {
        return describer.described();
    }

    @Override
    public String id() {
        return state.groupId;
    }

    @Override
    public GroupType type() {
        return TYPE;
    }

    @Override
    public boolean apply(GroupRecord record) {
        state.apply((StreamsRecord) record);
        endpoints = null;
        if (record instanceof StreamsRecord.Topology) targets.forgetPlan();
        return record.value() != null || !(record instanceof StreamsRecord.Epoch);
    }

    @Override
    public void onTopicsChanged() {
        targets.forgetPlan();
        endpoints = null;
    }

    @Override
    public ListedGroup listed() {
        return new ListedGroup()
                .setGroupId(id())
                .setGroupType(TYPE.name())
                .setProtocolType(TYPE.name())
                .setGroupState(describer.phase());
    }

    @Override
    public boolean isEmpty() {
        return state.members().isEmpty();
    }

    @Override
    public long weightBytes() {
        return state.weightBytes() + offsets.weightBytes();
    }

    @Override
    public long emptySinceEpochMs() {
        return state.target().assignedEpochMs();
    }

    @Override
    public Optional<Set<String>> subscribedTopics() {
        return Optional.of(isEmpty() ? Set.of() : targets.plan().inputs());
    }

    @Override
    public Errors admitCommit(Committer committer, List<TopicIdPartition> partitions) {
        if (committer.needsNoMembership(isEmpty())) return Errors.NONE;
        StreamsMember member = state.find(committer.memberId());
        if (member == null) return Errors.UNKNOWN_MEMBER_ID;
        return committer.checkEpoch(
                member.epoch(),
                () -> context.image().named(Set.copyOf(partitions)).stream()
                        .allMatch(partition -> targets.plan()
                                .readersOf(partition)
                                .anyMatch(task -> member.assignment().hasHeld(task.active(), committer.epoch()))));
    }

    @Override
    public Errors admitFetch(@Nullable String memberId, int memberEpoch) {
        if (memberId == null && memberEpoch < 0) return Errors.NONE;
        StreamsMember member = state.find(memberId);
        if (member == null) return Errors.UNKNOWN_MEMBER_ID;
        return memberEpoch == member.epoch() ? Errors.NONE : Errors.STALE_MEMBER_EPOCH;
    }

    @Override
    public void start() {
        membership.start();
    }

    @Override
    public void stop() {
        membership.stop();
        targets.stop();
    }

    @Override
    public void delete() {
        state.members().stream().map(StreamsMember::id).toList().forEach(membership::erase);
        context.write(new StreamsRecord.Assigned(id(), null));
        context.write(new StreamsRecord.Topology(id(), null));
        context.write(new StreamsRecord.Epoch(id(), null));
    }

    private QueryEndpoints endpoints() {
        if (endpoints == null) endpoints = QueryEndpoints.of(state, targets.plan());
        return endpoints;
    }
}
