package io.millrace.coordinator.group.consumer;

import io.millrace.coordinator.group.model.ClassicProtocol;
import io.millrace.coordinator.group.model.ConsumerProtocol;
import io.millrace.coordinator.group.model.GroupContext;
import io.millrace.coordinator.group.model.JoinRequest;
import io.millrace.coordinator.group.record.CurrentAssignment;
import io.millrace.coordinator.group.record.CurrentAssignment.Progress;
import io.millrace.coordinator.group.record.MemberMetadata;
import io.millrace.coordinator.group.record.OpaqueBytes;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.runtime.CoordinatorReply;
import java.util.Optional;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * Serves the classic members of a KIP-848 group. Each sees a classic group that it never leads and that rebalances the
 * moment it joins: its generation is its member epoch, JoinGroup reports its owned partitions, SyncGroup fetches its
 * assignment, and REBALANCE_IN_PROGRESS makes it rejoin for the next step.
 */
record ClassicMemberAdapter(
        ConsumerState state, ConsumerGroupMembership membership, TargetAssignmentBuilder targets, GroupContext context)
        implements ClassicProtocol {

    @Override
    public void join(JoinRequest join, CoordinatorReply<JoinGroupResponseData> reply) {
        Optional<ConsumerProtocol.Subscription> subscription = Optional.empty();
        if (join.protocolType().equals(ConsumerProtocol.TYPE)
                && !state.sharedAmong(join.protocols()).isEmpty()) {
            subscription = ConsumerProtocol.subscription(join.protocols().get(0).metadata(), context.image());
        }
        reply.send(subscription
                .map(parsed -> join(join, parsed))
                .orElseGet(() -> JoinRequest.refusal(Errors.INCONSISTENT_GROUP_PROTOCOL, "")));
    }

    private JoinGroupResponseData join(JoinRequest join, ConsumerProtocol.Subscription subscription) {
        boolean hasId = !join.memberId().isEmpty();
        if (hasId && join.instanceId() != null) {
            Errors identity = state.identify(join.memberId(), join.instanceId());
            if (identity != Errors.NONE) return JoinRequest.refusal(identity, "");
        }
        ConsumerGroupMember known = hasId ? state.find(join.memberId()) : state.findInstance(join.instanceId());
        var metadata = new MemberMetadata(
                join.instanceId(),
                subscription.rackId(),
                join.caller().clientId(),
                join.caller().host(),
                subscription.topics(),
                "",
                join.rebalanceTimeoutMs(),
                null,
                new MemberMetadata.Classic(join.sessionTimeoutMs(), join.protocols()));
        Errors room = membership.roomFor(metadata, known);
        if (room != Errors.NONE) return JoinRequest.refusal(room, "");
        String memberId = hasId ? join.memberId() : context.newMemberId(join.idPrefix());
        if (join.needsIdFirst()) return JoinRequest.refusal(Errors.MEMBER_ID_REQUIRED, memberId);

        if (known != null && !hasId) membership.replace(known, memberId);
        membership.put(memberId, metadata);
        targets.see(state.get(memberId), join.caller().describable());
        // Ignore the assignment interval: a classic member that is told to rejoin does so at once.
        targets.assign();
        CurrentAssignment<TopicIdPartition> assigned = membership.reconcile(memberId, subscription.owned());
        membership.cancelRebalanceTimeout(memberId);
        membership.startRebalanceTimeout(memberId);
        return new JoinGroupResponseData()
                .setMemberId(memberId)
                .setGenerationId(assigned.epoch())
                .setProtocolType(ConsumerProtocol.TYPE)
                .setProtocolName(join.protocols().get(0).name());
    }

    @Override
    public void sync(SyncGroupRequestData request, CoordinatorReply<SyncGroupResponseData> reply) {
        Errors identity = identify(request.memberId(), request.groupInstanceId(), request.generationId());
        reply.send(
                identity == Errors.NONE
                        ? sync(state.get(request.memberId()), request)
                        : ClassicProtocol.refuseSync(identity));
    }

    private SyncGroupResponseData sync(ConsumerGroupMember member, SyncGroupRequestData request) {
        boolean sameType =
                request.protocolType() == null || request.protocolType().equals(ConsumerProtocol.TYPE);
        boolean offered = request.protocolName() == null
                || member.protocols().stream()
                        .anyMatch(protocol -> protocol.name().equals(request.protocolName()));
        if (!sameType || !offered) return ClassicProtocol.refuseSync(Errors.INCONSISTENT_GROUP_PROTOCOL);
        // A revoking member keeps its old epoch until it has seen what to revoke, which this reply tells it.
        if (member.epoch() < state.epoch().epoch() && member.assignment().progress() != Progress.REVOKING) {
            return ClassicProtocol.refuseSync(Errors.REBALANCE_IN_PROGRESS);
        }
        membership.cancelRebalanceTimeout(member.id());
        membership.heardFrom(member.id());
        OpaqueBytes assignment = ConsumerProtocol.encodeAssignment(
                member.assignment().assigned().keySet(),
                member.protocols().get(0).metadata(),
                context.image());
        return new SyncGroupResponseData()
                .setProtocolType(request.protocolType())
                .setProtocolName(request.protocolName())
                .setAssignment(assignment.bytes());
    }

    @Override
    public Errors heartbeat(HeartbeatRequestData request) {
        Errors identity = identify(request.memberId(), request.groupInstanceId(), request.generationId());
        if (identity != Errors.NONE) return identity;
        membership.heardFrom(request.memberId());
        targets.followTopics();
        if (!mustReconcile(state.get(request.memberId()))) return Errors.NONE;
        membership.startRebalanceTimeout(request.memberId());
        return Errors.REBALANCE_IN_PROGRESS;
    }

    private boolean mustReconcile(ConsumerGroupMember member) {
        return member.epoch() < state.epoch().epoch()
                || switch (member.assignment().progress()) {
                    case SETTLED -> false;
                    case REVOKING -> true;
                    // Each step costs a rejoin, so wait until all of its target partitions are free.
                    case AWAITING_OTHERS ->
                        member.target().stream().allMatch(partition -> state.isFreeFor(member.id(), partition));
                };
    }

    /** Members of either protocol can be removed this way, which is how administrators do it. */
    @Override
    public Errors leave(String memberId, @Nullable String instanceId) {
        ConsumerGroupMember named = memberId.isEmpty() ? state.findInstance(instanceId) : null;
        String leaving = named == null ? memberId : named.id();
        Errors identity = state.identify(leaving, instanceId);
        if (identity == Errors.NONE) membership.remove(leaving);
        return identity;
    }

    private Errors identify(String memberId, @Nullable String instanceId, int generation) {
        Errors identity = state.identify(memberId, instanceId);
        if (identity != Errors.NONE) return identity;
        ConsumerGroupMember member = state.get(memberId);
        if (!member.isClassic()) return Errors.UNKNOWN_MEMBER_ID;
        return generation == member.epoch() ? Errors.NONE : Errors.ILLEGAL_GENERATION;
    }
}
