package io.millrace.compat.bench;

import static java.util.stream.Collectors.toCollection;

import java.time.Duration;
import java.util.EnumSet;
import java.util.Set;

/**
 * Compiles the Java clients in this JVM before any contender meets them. Otherwise the first contender would share its
 * cores with the compiler, and the later ones would not. It uses brokers of its own, so no contender gains a warm-up.
 */
final class Rehearsal {
    private static final Set<Load> WITH_JAVA_CLIENTS = EnumSet.of(
            Load.JAVA_32,
            Load.JAVA_1000,
            Load.LATENCY_1,
            Load.LATENCY_3,
            Load.GROUPS,
            Load.TRANSACTIONS,
            Load.COMMITS,
            Load.REPLAY,
            Load.TIER);

    private Rehearsal() {}

    /** A load that fails here is left to fail in its trial, where it counts. */
    static void hold(Plan plan) {
        Set<Load> loads = plan.loads().stream()
                .filter(WITH_JAVA_CLIENTS::contains)
                .map(Rehearsal::standIn)
                .collect(toCollection(() -> EnumSet.noneOf(Load.class)));
        if (loads.isEmpty() || plan.warmUp().isZero()) return;
        System.err.println("Rehearsing, to warm the Java clients. These figures do not count.");
        var twice = new Plan(loads, 2, plan.runTime(), Duration.ZERO, plan.runBytes(), plan.partitions());
        new Trial(Contender.MILLRACE, twice, new Results()).run();
        System.err.println("The rehearsal is over.");
    }

    /** The cheapest load that runs the same client code. */
    private static Load standIn(Load load) {
        return switch (load) {
            case JAVA_1000 -> Load.JAVA_32;
            case LATENCY_3, REPLAY, TIER -> Load.LATENCY_1;
            default -> load;
        };
    }
}
