package io.millrace.coordinator.group.assignor;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.group.assignor.StickyTaskAssignment.StreamThread;
import io.millrace.coordinator.group.record.Task;
import io.millrace.coordinator.group.record.TaskId;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class StickyTaskAssignmentTest {
    @Test
    void anyGroupIsBalancedCompleteAndKeepsItsActiveTasksWhenNothingChanges() {
        for (int seed = 0; seed < 300; seed++) {
            var random = new Random(seed);
            List<TaskId> tasks = tasks(random.nextInt(1, 4), random.nextInt(1, 12));
            int standbys = random.nextInt(3);
            Map<String, Set<Task>> assigned = Map.of();
            for (int round = 0; round < 4; round++) {
                List<String> members = random.ints(random.nextInt(1, 9), 0, 12)
                        .distinct()
                        .mapToObj(n -> n % 4 + "/" + n)
                        .toList();
                assigned = assign(members, assigned, tasks, standbys);
                long processes = members.stream()
                        .map(StickyTaskAssignmentTest::processOf)
                        .distinct()
                        .count();
                var counts =
                        actives(assigned).values().stream().mapToInt(Set::size).summaryStatistics();
                assertThat(counts.getMax() - counts.getMin())
                        .as("seed %d", seed)
                        .isLessThanOrEqualTo(1);
                assertThat(actives(assigned).values().stream().flatMap(Set::stream))
                        .containsExactlyInAnyOrderElementsOf(tasks);
                assertThat(assigned.entrySet().stream()
                                .flatMap(each ->
                                        each.getValue().stream().map(task -> processOf(each.getKey()) + task.id())))
                        .doesNotHaveDuplicates()
                        .hasSize(tasks.size() * (int) Math.min(1 + standbys, processes));
                assertThat(actives(assign(members, assigned, tasks, standbys)))
                        .as("seed %d", seed)
                        .isEqualTo(actives(assigned));
            }
        }
    }

    @Test
    void aNewProcessTakesItsShareOfEachSubtopologyAndNothingElseMoves() {
        List<TaskId> tasks = tasks(2, 4);
        var before = assign(List.of("a/1"), Map.of(), tasks, 0);
        var after = actives(assign(List.of("a/1", "b/1"), before, tasks, 0));
        assertThat(after.get("b/1")).extracting(TaskId::subtopology).containsExactlyInAnyOrder("0", "0", "1", "1");
    }

    @Test
    void fewTasksAreSpreadOverProcessesRatherThanOneProcessesThreads() {
        List<TaskId> tasks = tasks(1, 2);
        var before = assign(List.of("a/1", "a/2"), Map.of(), tasks, 0);
        var after = assign(List.of("a/1", "a/2", "b/1", "b/2"), before, tasks, 0);
        assertThat(after.get("b/1").size() + after.get("b/2").size()).isOne();
    }

    @Test
    void theTaskOfAProcessThatHasGonePassesToItsStandby() {
        List<TaskId> tasks = tasks(1, 3);
        List<String> all = List.of("a/1", "b/1", "c/1");
        var before = assign(all, Map.of(), tasks, 1);
        for (String gone : all) {
            actives(assign(all.stream().filter(member -> !member.equals(gone)).toList(), before, tasks, 1))
                    .forEach((member, ids) ->
                            assertThat(before.get(member)).extracting(Task::id).containsAll(ids));
        }
    }

    @Test
    void standbysGoToAnotherZone() {
        List<TaskId> tasks = tasks(1, 8);
        var threads = Stream.of("east1", "east2", "west1", "west2")
                .map(id -> new StreamThread(
                        id, id, Map.of("zone", id.substring(0, 4)), Set.<Task>of(), Map.<TaskId, Long>of()))
                .toList();
        var assigned = StickyTaskAssignment.of(threads, tasks, tasks, 1, List.of("zone"));
        assertThat(assigned.entrySet().stream()
                        .flatMap(each -> each.getValue().stream()
                                .map(task -> each.getKey().substring(0, 4) + task.id())))
                .hasSize(16)
                .doesNotHaveDuplicates();
        assertThat(assigned.values()).allMatch(own -> own.size() == 4);
    }

    /** A member's id starts with its process's. */
    private static Map<String, Set<Task>> assign(
            List<String> members, Map<String, Set<Task>> previous, List<TaskId> tasks, int standbys) {
        return StickyTaskAssignment.of(
                members.stream()
                        .map(id -> new StreamThread(
                                id, processOf(id), Map.of(), previous.getOrDefault(id, Set.of()), Map.of()))
                        .toList(),
                tasks,
                tasks,
                standbys,
                List.of());
    }

    private static String processOf(String member) {
        return member.substring(0, member.indexOf('/'));
    }

    private static Map<String, Set<TaskId>> actives(Map<String, Set<Task>> assigned) {
        return assigned.entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey,
                        each -> each.getValue().stream()
                                .filter(Task::isActive)
                                .map(Task::id)
                                .collect(Collectors.toSet())));
    }

    private static List<TaskId> tasks(int subtopologies, int partitions) {
        return IntStream.range(0, subtopologies * partitions)
                .mapToObj(n -> new TaskId("" + n / partitions, n % partitions))
                .toList();
    }
}
