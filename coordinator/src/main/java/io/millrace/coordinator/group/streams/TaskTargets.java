package io.millrace.coordinator.group.streams;

import io.millrace.coordinator.group.assignor.StickyTaskAssignment;
import io.millrace.coordinator.group.assignor.StickyTaskAssignment.StreamThread;
import io.millrace.coordinator.group.model.GroupContext;
import io.millrace.coordinator.group.model.StreamsSettings;
import io.millrace.coordinator.group.record.GroupEpoch;
import io.millrace.coordinator.group.record.HeapEstimates;
import io.millrace.coordinator.group.record.StreamsRecord;
import io.millrace.coordinator.group.record.TargetEpoch;
import io.millrace.coordinator.group.record.Task;
import io.millrace.coordinator.group.record.TaskId;
import io.millrace.coordinator.runtime.ResettableTimer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.message.StreamsGroupHeartbeatResponseData.Status;
import org.jspecify.annotations.Nullable;

/** Raises a Streams group's epoch when its members, topics or settings change, and computes the target assignment. */
final class TaskTargets {
    private final StreamsState state;
    private final TaskOffsets offsets;
    private final GroupContext context;
    private final ResettableTimer initialDelay;

    /** Null from when topics change until it is next needed, so that an idle group costs nothing. */
    private @Nullable TopologyPlan plan;

    TaskTargets(StreamsState state, TaskOffsets offsets, GroupContext context) {
        this.state = state;
        this.offsets = offsets;
        this.context = context;
        this.initialDelay = context.deadline(() -> {});
    }

    TopologyPlan plan() {
        if (plan == null) plan = new TopologyPlan(state.topology(), context.image());
        return plan;
    }

    void forgetPlan() {
        plan = null;
    }

    /** Holds the first assignment back, so that instances that start together do not restore state only to pass it on. */
    void startInitialDelay() {
        int delayMs = settings().initialRebalanceDelayMs();
        if (delayMs > 0) initialDelay.resetMs(delayMs);
    }

    /** 0 once it is over. */
    long initialDelayLeftMs() {
        return initialDelay.leftMs();
    }

    void stop() {
        initialDelay.cancel();
    }

    void raiseEpoch() {
        var now = state.metadata();
        context.write(new StreamsRecord.Epoch(
                state.groupId, new StreamsRecord.Metadata(now.epoch() + 1, inputsHash(), now.shutdownBy())));
    }

    /** Raises the epoch if the topics or settings are no longer what it was raised for. */
    void followInputs() {
        if (inputsHash() != state.metadata().inputsHash()) raiseEpoch();
    }

    /** Assigns if that is needed, or else says what it waits for. A group that has no tasks so far skips the interval. */
    Optional<Status> assignIfDue() {
        if (!state.needsAssignment()) return Optional.empty();
        if (initialDelay.isSet())
            return delayed("The group waits streams.initial.rebalance.delay.ms for more members.");
        boolean isRecent = state.target().isWithin(settings().assignmentIntervalMs(), context.nowEpochMs());
        if (isRecent
                && state.members().stream().anyMatch(member -> !member.target().isEmpty())) {
            return delayed("The group was assigned less than streams.assignment.interval.ms ago.");
        }
        List<TaskId> tasks = plan().tasks();
        List<TaskId> stateful = plan().statefulTasks();
        long copies = tasks.size()
                + (long) stateful.size()
                        * Math.min(settings().standbyReplicas(), state.members().size() - 1);
        long before = state.members().stream()
                .mapToLong(member -> member.target().size())
                .sum();
        // A group that is running must be able to take over the tasks of a member that has gone.
        if (before == 0 && !context.hasRoomFor(HeapEstimates.TASK * copies)) {
            return delayed(
                    "The broker has no room for the group's tasks. Delete unused groups, or raise group.max.memory.bytes.");
        }
        assign(StickyTaskAssignment.of(
                threads(),
                tasks,
                stateful,
                settings().standbyReplicas(),
                settings().rackAwareTags()));
        return Optional.empty();
    }

    /** This notes the time, from which an empty group's offsets age. */
    void onEmptied() {
        initialDelay.cancel();
        assign(Map.of());
    }

    private void assign(Map<String, Set<Task>> targets) {
        for (StreamsMember member : List.copyOf(state.members())) {
            Set<Task> target = targets.getOrDefault(member.id(), Set.of());
            if (!target.equals(member.target()))
                context.write(new StreamsRecord.Target(state.groupId, member.id(), Set.copyOf(target)));
        }
        context.write(new StreamsRecord.Assigned(
                state.groupId, new TargetEpoch(state.metadata().epoch(), context.nowEpochMs())));
    }

    private List<StreamThread> threads() {
        return state.members().stream()
                .filter(member -> !state.isStale(member))
                .map(member -> new StreamThread(
                        member.id(),
                        member.metadata().processId(),
                        member.metadata().tags(),
                        member.target(),
                        offsets.offsetsOf(member.id())))
                .toList();
    }

    private long inputsHash() {
        StreamsSettings settings = settings();
        return GroupEpoch.mix(
                GroupEpoch.mix(plan().topicsHash(), settings.standbyReplicas()),
                settings.rackAwareTags().hashCode());
    }

    private StreamsSettings settings() {
        return context.streamsSettings(state.groupId);
    }

    private static Optional<Status> delayed(String why) {
        return Optional.of(StreamsStatus.ASSIGNMENT_DELAYED.because(why));
    }
}
