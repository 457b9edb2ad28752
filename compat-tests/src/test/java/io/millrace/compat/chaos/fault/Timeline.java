package io.millrace.compat.chaos.fault;

import io.millrace.compat.chaos.history.History;
import java.io.PrintStream;
import java.util.EnumMap;
import java.util.Map;

/** Prints what is done to the cluster as it happens, on the history's clock, and counts the faults. Thread-safe. */
public final class Timeline {
    private final History history;
    private final PrintStream out;
    private final Map<Fault, Integer> counts = new EnumMap<>(Fault.class);

    public Timeline(History history, PrintStream out) {
        this.history = history;
        this.out = out;
    }

    public void note(String text) {
        out.printf("%,9d ms  %s%n", history.nowMs(), text);
    }

    synchronized void count(Fault fault) {
        counts.merge(fault, 1, Integer::sum);
    }

    public synchronized Map<Fault, Integer> counts() {
        return new EnumMap<>(counts);
    }
}
