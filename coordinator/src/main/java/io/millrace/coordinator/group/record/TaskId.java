package io.millrace.coordinator.group.record;

import java.util.Comparator;

/** The work of one subtopology on one partition number of its source topics. */
public record TaskId(String subtopology, int partition) implements Comparable<TaskId> {
    private static final Comparator<TaskId> ORDER =
            Comparator.comparing(TaskId::subtopology).thenComparingInt(TaskId::partition);

    public Task active() {
        return new Task(this, Task.Role.ACTIVE);
    }

    public Task standby() {
        return new Task(this, Task.Role.STANDBY);
    }

    @Override
    public int compareTo(TaskId other) {
        return ORDER.compare(this, other);
    }
}
