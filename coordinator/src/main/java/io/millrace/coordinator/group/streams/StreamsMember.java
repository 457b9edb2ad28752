package io.millrace.coordinator.group.streams;

import io.millrace.coordinator.group.record.CurrentAssignment;
import io.millrace.coordinator.group.record.HeapEstimates;
import io.millrace.coordinator.group.record.StreamsMemberMetadata;
import io.millrace.coordinator.group.record.Task;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The three records that a member has, together. */
record StreamsMember(String id, StreamsMemberMetadata metadata, Set<Task> target, CurrentAssignment<Task> assignment) {
    static StreamsMember blank(String id) {
        return new StreamsMember(id, StreamsMemberMetadata.BLANK, Set.of(), CurrentAssignment.none());
    }

    int epoch() {
        return assignment.epoch();
    }

    /** What it says it owns. A standby that it was told to make active counts as active, since it may not have heard. */
    @Nullable
    Set<Task> asPromoted(@Nullable Set<Task> owned) {
        if (owned == null) return null;
        return owned.stream()
                .map(task -> assignment.holds(task.id().active()) ? task.id().active() : task)
                .collect(Collectors.toSet());
    }

    long weightBytes() {
        int held = assignment.assigned().size() + assignment.revoking().size();
        return metadata.weightBytes() + id.length() + (long) HeapEstimates.TASK * Math.max(target.size(), held);
    }
}
