package io.millrace.coordinator.group.streams;

import io.millrace.coordinator.group.model.CurrentAssignmentBuilder;
import io.millrace.coordinator.group.model.GroupContext;
import io.millrace.coordinator.group.model.MemberTimers;
import io.millrace.coordinator.group.record.CurrentAssignment;
import io.millrace.coordinator.group.record.CurrentAssignment.Progress;
import io.millrace.coordinator.group.record.StreamsMemberMetadata;
import io.millrace.coordinator.group.record.StreamsRecord;
import io.millrace.coordinator.group.record.StreamsTopology;
import io.millrace.coordinator.group.record.Task;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** The changes to a Streams group's members. */
final class StreamsMembership {
    private final StreamsState state;
    private final TaskTargets targets;
    private final TaskOffsets offsets;
    private final GroupContext context;
    private final MemberTimers timers;

    StreamsMembership(StreamsState state, TaskTargets targets, TaskOffsets offsets, GroupContext context) {
        this.state = state;
        this.targets = targets;
        this.offsets = offsets;
        this.context = context;
        this.timers = new MemberTimers(state.groupId, context, this::remove);
    }

    void start() {
        for (StreamsMember member : state.members()) {
            heardFrom(member.id());
            if (member.assignment().progress() == Progress.REVOKING) startRebalanceTimeout(member);
        }
    }

    void stop() {
        timers.stop();
    }

    /**
     * Whether the group can take this metadata and topology.
     *
     * @param replaced the member that the metadata replaces, which may be the same member
     * @param topology null if it stays as it is
     */
    Errors roomFor(
            StreamsMemberMetadata metadata, @Nullable StreamsMember replaced, @Nullable StreamsTopology topology) {
        if (replaced == null
                && state.members().size() >= context.settings().streams().maxMembers())
            return Errors.GROUP_MAX_SIZE_REACHED;
        long size = metadata.sizeBytes()
                - (replaced == null ? 0 : replaced.metadata().sizeBytes());
        long weight = metadata.weightBytes()
                - (replaced == null ? 0 : replaced.metadata().weightBytes());
        if (topology != null) {
            size += topology.sizeBytes() - state.topology().sizeBytes();
            weight += topology.weightBytes() - state.topology().weightBytes();
        }
        if (size > 0 && state.sizeBytes() + size > context.settings().maxMetadataBytes())
            return Errors.MESSAGE_TOO_LARGE;
        return context.hasRoomFor(weight) ? Errors.NONE : Errors.POLICY_VIOLATION;
    }

    /** Adds or updates a member, and raises the epoch if that, or a change to the topics or settings, calls for it. */
    void put(String memberId, StreamsMemberMetadata metadata) {
        StreamsMember known = state.find(memberId);
        if (state.members().isEmpty()) targets.startInitialDelay();
        if (known == null || !known.metadata().equals(metadata))
            context.write(new StreamsRecord.Profile(state.groupId, memberId, metadata));
        if (known == null || !known.metadata().asksTheSameAs(metadata)) targets.raiseEpoch();
        targets.followInputs();
        heardFrom(memberId);
    }

    /**
     * Replaces a static member with its restarted instance. The group epoch stays, so the others are not affected. It takes
     * over only the target, since it may be in another process now, which may have copies of those tasks.
     */
    void replace(StreamsMember previous, String memberId) {
        erase(previous.id());
        context.write(new StreamsRecord.Profile(state.groupId, memberId, previous.metadata()));
        context.write(new StreamsRecord.Target(state.groupId, memberId, previous.target()));
    }

    /** Keeps a stopped static member's tasks for it until its session ends. */
    void markTemporarilyLeft(StreamsMember member) {
        timers.cancelRebalanceTimeout(member.id());
        hold(member.id(), member.assignment().away());
        endShutdownIfDone();
    }

    void remove(String memberId) {
        erase(memberId);
        targets.raiseEpoch();
        endShutdownIfDone();
        if (state.members().isEmpty()) targets.onEmptied();
    }

    /** Writes a member's tombstones. */
    void erase(String memberId) {
        timers.forget(memberId);
        offsets.forget(memberId);
        context.write(new StreamsRecord.Held(state.groupId, memberId, null));
        context.write(new StreamsRecord.Target(state.groupId, memberId, null));
        context.write(new StreamsRecord.Profile(state.groupId, memberId, null));
    }

    /** Every member is told to stop from now on, until none is running. */
    void requestShutdown(String memberId) {
        if (state.metadata().shutdownBy() == null) writeShutdown(memberId);
    }

    /**
     * Moves the member one step towards its target. A standby that is to become active is kept until then, and changes role
     * in one step, so that the member need not close its stores.
     */
    CurrentAssignment<Task> reconcile(String memberId, @Nullable Set<Task> owned) {
        StreamsMember member = state.get(memberId);
        CurrentAssignment<Task> now = member.assignment();
        if (now.isSettledAt(state.target().epoch())) return now;
        Set<Task> target = new HashSet<>(state.isStale(member) ? Set.of() : member.target());
        for (Task task : now.assigned().keySet()) {
            if (target.contains(task.id().active())) target.add(task);
        }
        CurrentAssignment<Task> step = CurrentAssignmentBuilder.next(
                now, target, state.target().epoch(), member.asPromoted(owned), task -> state.isFreeFor(member, task));
        Map<Task, Integer> assigned = new HashMap<>(step.assigned());
        assigned.keySet()
                .removeIf(task -> !task.isActive()
                        && step.assigned().containsKey(task.id().active()));
        var next = new CurrentAssignment<>(
                step.epoch(), step.previousEpoch(), step.progress(), Map.copyOf(assigned), step.revoking());
        if (!next.equals(now)) {
            hold(memberId, next);
            timers.cancelRebalanceTimeout(memberId);
        }
        if (next.progress() == Progress.REVOKING) startRebalanceTimeout(member);
        return next;
    }

    private void endShutdownIfDone() {
        if (state.metadata().shutdownBy() != null
                && state.members().stream()
                        .allMatch(member -> member.assignment().isAway())) writeShutdown(null);
    }

    private void writeShutdown(@Nullable String memberId) {
        var now = state.metadata();
        context.write(new StreamsRecord.Epoch(
                state.groupId, new StreamsRecord.Metadata(now.epoch(), now.inputsHash(), memberId)));
    }

    private void heardFrom(String memberId) {
        timers.resetSession(memberId, context.streamsSettings(state.groupId).sessionTimeoutMs());
    }

    private void startRebalanceTimeout(StreamsMember member) {
        timers.startRebalanceTimeout(member.id(), member.metadata().rebalanceTimeoutMs());
    }

    private void hold(String memberId, CurrentAssignment<Task> assignment) {
        context.write(new StreamsRecord.Held(state.groupId, memberId, assignment));
    }
}
