package io.millrace.compat.chaos.fault;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Faults that overlap. At most one of them destroys data. The seed alone decides all of this. */
record Burst(List<Cue> cues, boolean thenAwaitProgress) {
    /** A fault, when it begins, and the seed of its own choices. */
    record Cue(Fault fault, int delayMs, long seed) {}

    private static final int MOST_FAULTS = 9;

    static Burst draw(Random random, List<Fault> kinds, int limit) {
        int size = Math.min(limit, 1 + random.nextInt(MOST_FAULTS));
        List<Fault> allowed = new ArrayList<>(kinds);
        List<Cue> cues = new ArrayList<>();
        for (int delayMs = 0; cues.size() < size && !allowed.isEmpty(); delayMs += random.nextInt(2_000)) {
            Fault fault = pick(random, allowed);
            cues.add(new Cue(fault, delayMs, random.nextLong()));
            if (fault.harm != Fault.Harm.NONE) allowed.removeIf(other -> other.harm != Fault.Harm.NONE);
        }
        return new Burst(cues, random.nextInt(3) > 0);
    }

    boolean destroysData() {
        return cues.stream().anyMatch(cue -> cue.fault().harm != Fault.Harm.NONE);
    }

    private static Fault pick(Random random, List<Fault> kinds) {
        int dice = random.nextInt(kinds.stream().mapToInt(kind -> kind.weight).sum());
        for (Fault kind : kinds) {
            dice -= kind.weight;
            if (dice < 0) return kind;
        }
        throw new AssertionError("The weights add up to more than the dice");
    }
}
