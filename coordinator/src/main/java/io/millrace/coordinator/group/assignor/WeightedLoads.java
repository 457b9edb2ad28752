package io.millrace.coordinator.group.assignor;

import io.millrace.coordinator.group.record.TaskId;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How many tasks each process or thread has been given, against its weight. */
final class WeightedLoads {
    private static final class Load {
        final String owner;
        final int weight;
        int tasks;

        Load(String owner, int weight) {
            this.owner = owner;
            this.weight = weight;
        }
    }

    private final Map<String, Load> byOwner = new HashMap<>();
    private final SortedSet<Load> leastFirst =
            new TreeSet<>(Comparator.<Load>comparingDouble(load -> (double) load.tasks / load.weight)
                    .thenComparing(load -> load.owner));
    private final long totalWeight;

    /** How many owners may still have their share rounded up rather than down. */
    private long roundingsUp;

    WeightedLoads(Map<String, Integer> weights) {
        weights.forEach((owner, weight) -> byOwner.put(owner, new Load(owner, weight)));
        leastFirst.addAll(byOwner.values());
        totalWeight = weights.values().stream().mapToLong(weight -> weight).sum();
    }

    /**
     * Gives each owner its share of the tasks, rounded one way or the other. The loads must start at zero.
     *
     * @param tasks in order, so that those that nobody is preferred for spread each subtopology over the owners
     * @param preferences for each task, owners to try. Every task tries the first of these before any tries the next
     */
    Map<TaskId, String> spread(List<TaskId> tasks, List<Function<TaskId, Stream<String>>> preferences) {
        int total = tasks.size();
        roundingsUp = total
                - byOwner.values().stream()
                        .mapToLong(load -> floorShare(load, total))
                        .sum();
        Map<TaskId, String> owners = new HashMap<>();
        // In this order, an owner with too many gives up some of each subtopology.
        List<TaskId> byPartition = tasks.stream()
                .sorted(Comparator.comparingInt(TaskId::partition))
                .toList();
        for (var preference : preferences) {
            for (TaskId id : byPartition) {
                if (owners.containsKey(id)) continue;
                preference
                        .apply(id)
                        .filter(owner -> hasRoom(byOwner.get(owner), total))
                        .findFirst()
                        .ifPresent(owner -> owners.put(id, take(owner, total)));
            }
        }
        for (TaskId id : tasks) {
            if (owners.containsKey(id)) continue;
            while (!hasRoom(leastFirst.first(), total)) leastFirst.remove(leastFirst.first());
            owners.put(id, take(leastFirst.first().owner, total));
        }
        leastFirst.addAll(byOwner.values());
        return owners;
    }

    Stream<String> leastFirst() {
        return leastFirst.stream().map(load -> load.owner);
    }

    boolean isBelowShare(String owner, long total) {
        Load load = loadOf(owner);
        return load.tasks * totalWeight < total * load.weight;
    }

    void add(String owner) {
        Load load = loadOf(owner);
        leastFirst.remove(load);
        load.tasks++;
        leastFirst.add(load);
    }

    private boolean hasRoom(@Nullable Load load, int total) {
        return load != null
                && (load.tasks < floorShare(load, total) || (roundingsUp > 0 && isBelowShare(load.owner, total)));
    }

    private String take(String owner, int total) {
        if (loadOf(owner).tasks == floorShare(loadOf(owner), total)) roundingsUp--;
        add(owner);
        return owner;
    }

    private long floorShare(Load load, long total) {
        return total * load.weight / totalWeight;
    }

    private Load loadOf(String owner) {
        return Objects.requireNonNull(byOwner.get(owner));
    }
}
