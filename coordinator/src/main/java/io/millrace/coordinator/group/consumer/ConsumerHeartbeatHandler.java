package io.millrace.coordinator.group.consumer;

import static io.millrace.coordinator.group.consumer.ConsumerHeartbeat.refusal;

import io.millrace.coordinator.group.model.GroupContext;
import io.millrace.coordinator.group.model.HeartbeatRefusal;
import io.millrace.coordinator.group.model.MemberTimers;
import io.millrace.coordinator.group.record.CurrentAssignment;
import io.millrace.coordinator.group.record.CurrentAssignment.Progress;
import io.millrace.coordinator.group.record.MemberMetadata;
import io.millrace.coordinator.group.record.PartitionSets;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData.Assignment;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData.TopicPartitions;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Handles ConsumerGroupHeartbeat, by which a member joins, gets its assignment, stays and leaves. */
record ConsumerHeartbeatHandler(
        ConsumerState state,
        ConsumerGroupMembership membership,
        TargetAssignmentBuilder targets,
        GroupContext context) {

    ConsumerGroupHeartbeatResponseData answer(ConsumerHeartbeat beat) {
        if (beat.joins()) return join(beat);
        String memberId = beat.request().memberId();
        Errors identity = state.identify(memberId, beat.request().instanceId());
        if (identity != Errors.NONE) return refusal(HeartbeatRefusal.unidentified(identity, state.groupId, memberId));
        ConsumerGroupMember member = state.get(memberId);
        if (beat.leaves()) return leave(member, beat.request().memberEpoch());
        if (!member.assignment().acceptsHeartbeat(beat.request().memberEpoch(), beat.owned())) {
            return refusal(
                    HeartbeatRefusal.fenced(member.epoch(), beat.request().memberEpoch()));
        }
        return stay(beat, memberId, member);
    }

    private ConsumerGroupHeartbeatResponseData join(ConsumerHeartbeat beat) {
        String memberId = beat.request().memberId().isBlank()
                ? new Uuid(context.random().nextLong(), context.random().nextLong()).toString()
                : beat.request().memberId();
        ConsumerGroupMember sameId = state.find(memberId);
        ConsumerGroupMember sameInstance = state.findInstance(beat.request().instanceId());
        if (sameInstance == null || sameInstance.equals(sameId)) return stay(beat, memberId, sameId);
        // A static classic member sends no LeaveGroup when it stops, so there is nothing to wait for.
        boolean released = sameInstance.epoch() == CurrentAssignment.AWAY_EPOCH || sameInstance.isClassic();
        if (!released || sameId != null) return refusal(HeartbeatRefusal.unreleased(sameInstance.id()));
        return stay(beat, memberId, sameInstance);
    }

    private ConsumerGroupHeartbeatResponseData stay(
            ConsumerHeartbeat beat, String memberId, @Nullable ConsumerGroupMember known) {
        MemberMetadata metadata = beat.update(known == null || beat.joins() ? MemberMetadata.BLANK : known.metadata());
        Errors room = membership.roomFor(metadata, known);
        if (room != Errors.NONE) return refusal(HeartbeatRefusal.full(room, state.groupId, "group.consumer.max.size"));
        if (known != null && (!known.id().equals(memberId) || known.epoch() == CurrentAssignment.AWAY_EPOCH)) {
            membership.replace(known, memberId);
        }
        membership.put(memberId, metadata);
        targets.see(state.get(memberId), beat.caller().describable());
        targets.assignIfDue();

        CurrentAssignment<TopicIdPartition> before = state.get(memberId).assignment();
        CurrentAssignment<TopicIdPartition> after = membership.reconcile(memberId, beat.owned());
        var response = new ConsumerGroupHeartbeatResponseData()
                .setMemberId(memberId)
                .setMemberEpoch(after.epoch())
                .setHeartbeatIntervalMs(intervalMs(after));
        boolean mayHaveMissedOne = beat.isFull() || beat.request().memberEpoch() != before.epoch();
        if (mayHaveMissedOne
                || !after.assigned().keySet().equals(before.assigned().keySet())) {
            response.setAssignment(assignment(after));
        }
        return response;
    }

    private int intervalMs(CurrentAssignment<TopicIdPartition> held) {
        int configuredMs = context.consumerSettings(state.groupId).heartbeatIntervalMs();
        boolean waiting = state.needsAssignment() || held.progress() == Progress.AWAITING_OTHERS;
        return waiting ? Math.min(configuredMs, MemberTimers.WAITING_INTERVAL_MS) : configuredMs;
    }

    private static Assignment assignment(CurrentAssignment<TopicIdPartition> held) {
        return new Assignment()
                .setTopicPartitions(PartitionSets.byTopic(held.assigned().keySet()).entrySet().stream()
                        .map(topic ->
                                new TopicPartitions().setTopicId(topic.getKey()).setPartitions(topic.getValue()))
                        .toList());
    }

    private ConsumerGroupHeartbeatResponseData leave(ConsumerGroupMember member, int epoch) {
        if (epoch == CurrentAssignment.AWAY_EPOCH) {
            membership.markTemporarilyLeft(member);
        } else {
            membership.remove(member.id());
        }
        return new ConsumerGroupHeartbeatResponseData().setMemberId(member.id()).setMemberEpoch(epoch);
    }
}
