package io.millrace.coordinator.group.assignor;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.millrace.coordinator.group.record.Task;
import io.millrace.coordinator.group.record.TaskId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Assigns a Streams group's tasks: first to processes, in proportion to their threads, and then to each process's
 * threads. As far as balance allows, a task stays where it is, or else goes where its state is. No process gets two
 * copies of one task.
 */
public final class StickyTaskAssignment {
    public static final String NAME = "sticky";

    /** How many of the least loaded processes are compared by their tags, which bounds the time for one standby. */
    private static final int TAG_CANDIDATES = 64;

    /**
     * A stream thread.
     *
     * @param stored for the tasks whose state its process has, how far that has got in the changelogs
     */
    public record StreamThread(
            String memberId,
            String processId,
            Map<String, String> tags,
            Set<Task> previous,
            Map<TaskId, Long> stored) {}

    private final Map<String, List<StreamThread>> processes;
    private final List<String> rackAwareTags;
    private final Map<Task, List<StreamThread>> previous = new HashMap<>();
    private final Map<TaskId, List<StreamThread>> stored = new HashMap<>();

    /** The processes that have been given each task, the active one first. */
    private final Map<TaskId, List<String>> copies = new HashMap<>();

    private final WeightedLoads loads;

    private StickyTaskAssignment(List<StreamThread> threads, List<String> rackAwareTags) {
        this.processes = threads.stream().collect(groupingBy(StreamThread::processId, LinkedHashMap::new, toList()));
        this.rackAwareTags = rackAwareTags;
        Map<String, Integer> weights = new TreeMap<>();
        for (StreamThread thread : threads) {
            weights.merge(thread.processId, 1, Integer::sum);
            thread.previous.forEach(task ->
                    previous.computeIfAbsent(task, first -> new ArrayList<>()).add(thread));
            thread.stored
                    .keySet()
                    .forEach(id -> stored.computeIfAbsent(id, first -> new ArrayList<>())
                            .add(thread));
        }
        stored.forEach((id, holders) ->
                holders.sort(Comparator.<StreamThread>comparingLong(thread -> thread.stored.getOrDefault(id, 0L))
                        .reversed()));
        this.loads = new WeightedLoads(weights);
    }

    /**
     * The tasks of each member, by its id.
     *
     * @param tasks in order
     * @param stateful those of them that have state, and so get standbys
     */
    public static Map<String, Set<Task>> of(
            List<StreamThread> threads,
            List<TaskId> tasks,
            List<TaskId> stateful,
            int standbys,
            List<String> rackAwareTags) {
        if (threads.isEmpty()) return Map.of();
        var assignment = new StickyTaskAssignment(threads, rackAwareTags);
        assignment
                .loads
                .spread(tasks, assignment.preferences(Task.Role.ACTIVE, StreamThread::processId))
                .forEach((id, process) -> assignment.copies.put(id, new ArrayList<>(List.of(process))));
        int rounds = Math.min(standbys, assignment.processes.size() - 1);
        for (int round = 0; round < rounds; round++)
            assignment.addStandbys(stateful, tasks.size() + (long) rounds * stateful.size());
        return assignment.byThread(tasks);
    }

    /** Where a task was in the same role, then in the other, then where its state is on disk. */
    private List<Function<TaskId, Stream<String>>> preferences(Task.Role role, Function<StreamThread, String> key) {
        Task.Role other = role == Task.Role.ACTIVE ? Task.Role.STANDBY : Task.Role.ACTIVE;
        return List.of(
                id -> previous.getOrDefault(new Task(id, role), List.of()).stream()
                        .map(key),
                id -> previous.getOrDefault(new Task(id, other), List.of()).stream()
                        .map(key),
                id -> stored.getOrDefault(id, List.of()).stream().map(key));
    }

    /** Gives each task one more standby. */
    private void addStandbys(List<TaskId> stateful, long totalCopies) {
        var preferences = preferences(Task.Role.STANDBY, StreamThread::processId);
        List<TaskId> unplaced = new ArrayList<>();
        for (TaskId id : stateful) {
            preferences.stream()
                    .flatMap(preference -> preference.apply(id))
                    .filter(process -> !copiesOf(id).contains(process)
                            && loads.isBelowShare(process, totalCopies)
                            && spreadsWell(id, process))
                    .findFirst()
                    .ifPresentOrElse(process -> place(id, process), () -> unplaced.add(id));
        }
        unplaced.forEach(id -> place(id, freshPlace(id)));
    }

    private boolean spreadsWell(TaskId id, String process) {
        int values = newTagValues(id, process);
        return values == rackAwareTags.size() || values >= newTagValues(id, freshPlace(id));
    }

    /** The least loaded process among those whose tags differ most from the task's other copies. */
    private String freshPlace(TaskId id) {
        String best = "";
        int most = -1;
        var candidates = loads.leastFirst().iterator();
        for (int tried = 0; tried < TAG_CANDIDATES && most < rackAwareTags.size() && candidates.hasNext(); ) {
            String process = candidates.next();
            if (copiesOf(id).contains(process)) continue;
            tried++;
            int values = newTagValues(id, process);
            if (values > most) {
                best = process;
                most = values;
            }
        }
        return best;
    }

    /** In how many tags the process differs from every copy that the task has so far. */
    private int newTagValues(TaskId id, String process) {
        int count = 0;
        for (String tag : rackAwareTags) {
            String value = tagOf(process, tag);
            boolean isNew = value != null;
            for (String other : copiesOf(id)) isNew = isNew && !Objects.equals(value, tagOf(other, tag));
            if (isNew) count++;
        }
        return count;
    }

    private @Nullable String tagOf(String process, String tag) {
        return threadsOf(process).get(0).tags.get(tag);
    }

    private void place(TaskId id, String process) {
        copiesOf(id).add(process);
        loads.add(process);
    }

    private Map<String, Set<Task>> byThread(List<TaskId> tasks) {
        Map<String, Set<Task>> assigned = new TreeMap<>();
        processes
                .values()
                .forEach(threads -> threads.forEach(thread -> assigned.put(thread.memberId, new HashSet<>())));
        for (Task.Role role : Task.Role.values()) {
            Map<String, List<TaskId>> byProcess = new TreeMap<>();
            for (TaskId id : tasks) {
                List<String> all = copiesOf(id);
                for (String process : role == Task.Role.ACTIVE ? all.subList(0, 1) : all.subList(1, all.size())) {
                    byProcess
                            .computeIfAbsent(process, first -> new ArrayList<>())
                            .add(id);
                }
            }
            byProcess.forEach((process, ids) -> new WeightedLoads(
                            threadsOf(process).stream().collect(Collectors.toMap(StreamThread::memberId, thread -> 1)))
                    .spread(ids, preferences(role, StreamThread::memberId))
                    .forEach((id, memberId) ->
                            Objects.requireNonNull(assigned.get(memberId)).add(new Task(id, role))));
        }
        return assigned;
    }

    private List<String> copiesOf(TaskId id) {
        return Objects.requireNonNull(copies.get(id));
    }

    private List<StreamThread> threadsOf(String process) {
        return Objects.requireNonNull(processes.get(process));
    }
}
