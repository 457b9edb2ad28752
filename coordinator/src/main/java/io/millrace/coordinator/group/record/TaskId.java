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

    /** Ids are mostly "0", "1" and so on, under which a record's own hash would give many tasks the same one. */
    @Override
    public int hashCode() {
        return (subtopology.hashCode() * 1_000_003 + partition) * 0x9E3779B9;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof TaskId id && partition == id.partition && subtopology.equals(id.subtopology);
    }

    @Override
    public int compareTo(TaskId other) {
        return ORDER.compare(this, other);
    }
}
