package io.millrace.coordinator.group.streams;

import io.millrace.coordinator.group.record.CurrentAssignment;
import io.millrace.coordinator.group.record.HeapEstimates;
import io.millrace.coordinator.group.record.StreamsMemberMetadata;
import io.millrace.coordinator.group.record.Task;
import java.util.Set;

/** The three records that a member has, together. */
record StreamsMember(String id, StreamsMemberMetadata metadata, Set<Task> target, CurrentAssignment<Task> assignment) {
    static StreamsMember blank(String id) {
        return new StreamsMember(id, StreamsMemberMetadata.BLANK, Set.of(), CurrentAssignment.none());
    }

    int epoch() {
        return assignment.epoch();
    }

    long weightBytes() {
        return metadata.weightBytes() + id.length() + (long) HeapEstimates.TASK * target.size();
    }
}
