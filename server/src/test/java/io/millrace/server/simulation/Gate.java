package io.millrace.server.simulation;

import java.util.ArrayDeque;
import java.util.Queue;

/** A point on some path at which traffic can be held up, by several faults at once. Nothing is lost or reordered. */
final class Gate {
    private final Queue<Runnable> held = new ArrayDeque<>();
    private int closures;

    void pass(Runnable traffic) {
        if (closures == 0 && held.isEmpty()) traffic.run();
        else held.add(traffic);
    }

    void close() {
        closures++;
    }

    void open() {
        closures--;
        while (closures == 0 && !held.isEmpty()) held.remove().run();
    }

    boolean isHolding() {
        return !held.isEmpty();
    }
}
