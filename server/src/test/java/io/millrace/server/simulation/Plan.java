package io.millrace.server.simulation;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import java.time.Duration;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;

/**
 * What a seed sets out to do. Most runs are short and have one or two workloads, so that every fault lands on those. A few
 * are long and have about half of them.
 */
record Plan(Set<Workload> workloads, Duration storm, boolean twoDisks, boolean upgrade) {
    private static final int RUNS_PER_LONG_ONE = 50;
    private static final List<Workload> PLAIN = List.copyOf(EnumSet.range(Workload.STEADY, Workload.EXPIRING));

    static Plan random(Random random) {
        Set<Workload> workloads = EnumSet.noneOf(Workload.class);
        if (random.nextInt(RUNS_PER_LONG_ONE) == 0) {
            workloads.add(Workload.STEADY);
            Arrays.stream(Workload.values()).filter(any -> random.nextBoolean()).forEach(workloads::add);
            if (workloads.contains(Workload.MOVES)) workloads.remove(Workload.DAMAGE);
            return new Plan(workloads, ofSeconds(30), false, false);
        }
        switch (random.nextInt(12)) {
            case 0, 1, 2 -> workloads.add(Workload.TRANSACTIONS);
            case 3, 4 -> workloads.add(Workload.GROUPS);
            case 5 -> workloads.add(Workload.COMPACTED);
            case 6, 7 -> workloads.add(Workload.QUEUES);
            default -> random.ints(2, 0, PLAIN.size()).forEach(index -> workloads.add(PLAIN.get(index)));
        }
        if (random.nextInt(3) == 0) workloads.add(Workload.MOVES);
        else if (random.nextBoolean()) workloads.add(Workload.DAMAGE);
        if (!workloads.contains(Workload.GROUPS) && !workloads.contains(Workload.COMPACTED) && random.nextInt(3) == 0)
            workloads.add(Workload.TIERED);
        return new Plan(workloads, ofMillis(random.nextInt(3000, 8000)), false, false);
    }

    /** With replicas moving between each broker's disks, and no flipped bits, which are tracked by path. */
    Plan withTwoDisks() {
        Set<Workload> undamaged = EnumSet.copyOf(workloads);
        undamaged.remove(Workload.DAMAGE);
        return new Plan(undamaged, storm, true, upgrade);
    }

    Plan withTiering() {
        Set<Workload> more = EnumSet.copyOf(workloads);
        more.add(Workload.TIERED);
        return new Plan(more, storm, twoDisks, upgrade);
    }

    /** With brokers that start on an {@link EarlierRelease}, and are upgraded while the faults strike. */
    Plan withUpgrade() {
        return new Plan(workloads, storm, twoDisks, true);
    }

    boolean has(Workload workload) {
        return workloads.contains(workload);
    }
}
