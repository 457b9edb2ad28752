package io.millrace.coordinator.group.record;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;
import java.util.function.BiFunction;

/** One copy of a task: the one that processes records, or one that follows its changelogs. */
public record Task(TaskId id, Role role) implements Comparable<Task> {
    private static final Comparator<Task> ORDER = Comparator.comparing(Task::id).thenComparing(Task::role);

    public enum Role {
        ACTIVE,
        STANDBY
    }

    public boolean isActive() {
        return role == Role.ACTIVE;
    }

    /** An enum's own hash differs from run to run, and with it the order of a set. */
    @Override
    public int hashCode() {
        return isActive() ? id.hashCode() : ~id.hashCode();
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Task task && id.equals(task.id) && role == task.role;
    }

    /** This also keeps a hash table fast when a client reports tasks whose hashes are the same. */
    @Override
    public int compareTo(Task other) {
        return ORDER.compare(this, other);
    }

    /** Those in one role, as records and replies want them: an item for each subtopology and its partitions, in order. */
    public static <R> List<R> bySubtopology(
            Collection<Task> tasks, Role role, BiFunction<String, List<Integer>, R> item) {
        return tasks.stream()
                .filter(task -> task.role == role)
                .map(Task::id)
                .sorted()
                .collect(groupingBy(TaskId::subtopology, TreeMap::new, mapping(TaskId::partition, toList())))
                .entrySet()
                .stream()
                .map(each -> item.apply(each.getKey(), each.getValue()))
                .toList();
    }
}
