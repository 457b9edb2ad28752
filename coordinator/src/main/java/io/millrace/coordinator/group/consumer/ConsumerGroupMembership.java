package io.millrace.coordinator.group.consumer;

import io.millrace.coordinator.group.model.CurrentAssignmentBuilder;
import io.millrace.coordinator.group.model.GroupContext;
import io.millrace.coordinator.group.model.MemberTimers;
import io.millrace.coordinator.group.record.CurrentAssignment;
import io.millrace.coordinator.group.record.CurrentAssignment.Progress;
import io.millrace.coordinator.group.record.GroupRecord;
import io.millrace.coordinator.group.record.MemberMetadata;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.util.Set;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** The changes to a KIP-848 group's members, whichever protocol they speak, and the timers that remove them. */
final class ConsumerGroupMembership {
    private final ConsumerState state;
    private final TargetAssignmentBuilder targets;
    private final GroupContext context;
    private final MemberTimers timers;

    ConsumerGroupMembership(
            ConsumerState state, TargetAssignmentBuilder targets, GroupContext context, Runnable afterEviction) {
        this.state = state;
        this.targets = targets;
        this.context = context;
        this.timers = new MemberTimers(state.groupId, context, memberId -> {
            remove(memberId);
            afterEviction.run();
        });
    }

    void start() {
        for (ConsumerGroupMember member : state.members()) {
            heardFrom(member.id());
            if (member.assignment().progress() == Progress.REVOKING) startRebalanceTimeout(member.id());
        }
    }

    void stop() {
        timers.stop();
    }

    /** @param replaced the member that this metadata replaces, which may be the same member */
    Errors roomFor(MemberMetadata metadata, @Nullable ConsumerGroupMember replaced) {
        if (replaced == null
                && state.members().size() >= context.settings().consumer().maxMembers()) {
            return Errors.GROUP_MAX_SIZE_REACHED;
        }
        long growth = metadata.sizeBytes()
                - (replaced == null ? 0 : replaced.metadata().sizeBytes());
        boolean tooLarge =
                growth > 0 && state.sizeBytes() + growth > context.settings().maxMetadataBytes();
        if (tooLarge) return Errors.MESSAGE_TOO_LARGE;
        long weightBytes = metadata.weightBytes()
                - (replaced == null ? 0 : replaced.metadata().weightBytes());
        return context.hasRoomFor(weightBytes) ? Errors.NONE : Errors.POLICY_VIOLATION;
    }

    /** Adds or updates a member, and raises the epoch if that, or a change to the topics, calls for it. */
    void put(String memberId, MemberMetadata metadata) {
        ConsumerGroupMember known = state.find(memberId);
        if (known == null || !known.metadata().equals(metadata)) {
            context.write(new GroupRecord.Profile(state.groupId, memberId, metadata));
        }
        if (known == null || !known.metadata().asksTheSameAs(metadata)) targets.raiseEpoch();
        targets.followTopics();
        heardFrom(memberId);
    }

    /** Replaces a static member with its restarted instance. The group epoch stays, so the others are not affected. */
    void replace(ConsumerGroupMember previous, String memberId) {
        erase(previous.id());

        context.write(new GroupRecord.Profile(state.groupId, memberId, previous.metadata()));
        context.write(new GroupRecord.Target(state.groupId, memberId, previous.target()));
        hold(memberId, previous.assignment().resumed());
    }

    /** Keeps a stopped static member's partitions for it until its session ends. */
    void markTemporarilyLeft(ConsumerGroupMember member) {
        cancelRebalanceTimeout(member.id());
        hold(member.id(), member.assignment().away());
    }

    void remove(String memberId) {
        erase(memberId);
        targets.raiseEpoch();
        if (state.members().isEmpty()) {
            // This also notes the time, from which an empty group's offsets age.
            targets.assign();
        }
    }

    /** Writes a member's tombstones. */
    void erase(String memberId) {
        targets.forget(memberId);
        timers.forget(memberId);
        context.write(new GroupRecord.Held(state.groupId, memberId, null));
        context.write(new GroupRecord.Target(state.groupId, memberId, null));
        context.write(new GroupRecord.Profile(state.groupId, memberId, null));
    }

    /** Moves the member one step towards its target, and returns its new current assignment. */
    CurrentAssignment<TopicIdPartition> reconcile(String memberId, @Nullable Set<TopicIdPartition> owned) {
        ConsumerGroupMember member = state.get(memberId);
        CurrentAssignment<TopicIdPartition> next = CurrentAssignmentBuilder.next(
                member.assignment(),
                member.target(),
                state.target().epoch(),
                owned,
                partition -> state.isFreeFor(memberId, partition));
        if (!next.equals(member.assignment())) {
            hold(memberId, next);
            cancelRebalanceTimeout(memberId);
        }
        if (next.progress() == Progress.REVOKING) startRebalanceTimeout(memberId);
        return next;
    }

    void heardFrom(String memberId) {
        MemberMetadata.Classic classic = state.get(memberId).metadata().classic();
        timers.resetSession(
                memberId,
                classic != null
                        ? classic.sessionTimeoutMs()
                        : context.consumerSettings(state.groupId).sessionTimeoutMs());
    }

    /** Gives the member its rebalance timeout, unless that is already running. */
    void startRebalanceTimeout(String memberId) {
        timers.startRebalanceTimeout(memberId, state.get(memberId).metadata().rebalanceTimeoutMs());
    }

    void cancelRebalanceTimeout(String memberId) {
        timers.cancelRebalanceTimeout(memberId);
    }

    private void hold(String memberId, CurrentAssignment<TopicIdPartition> assignment) {
        context.write(new GroupRecord.Held(state.groupId, memberId, assignment));
    }
}
