package io.millrace.server.simulation;

import java.util.ArrayList;
import java.util.List;

/** The offsets that a group's members commit for one partition. Each commit is of a higher offset than any sent before. */
final class OffsetBook {
    private static final int UNANSWERED = Integer.MAX_VALUE;
    private static final int REFUSED = -1;

    /** For each offset, the first that was sent after its answer came. From then on it cannot land. */
    private final List<Integer> overBefore = new ArrayList<>();

    private int landed = -1;

    int next() {
        overBefore.add(UNANSWERED);
        return overBefore.size() - 1;
    }

    void onReply(int offset, Route.Reply<?> reply) {
        if (reply.isAstray()) return;
        overBefore.set(offset, reply.succeeded() || reply.isRetriable() ? overBefore.size() : REFUSED);
        if (reply.succeeded()) landed = Math.max(landed, offset);
    }

    /** The highest offset known to have been stored, or -1. */
    int landed() {
        return landed;
    }

    /** A lower offset than {@code landedBefore} is right only if its commit could still have been on its way. */
    void onRead(int partition, int offset, int landedBefore) {
        if (offset >= 0 && overBefore.get(offset) == REFUSED)
            throw new Violation("Partition %d shows offset %d, whose commit was refused", partition, offset);
        if (offset < landedBefore && (offset < 0 || overBefore.get(offset) <= landedBefore))
            throw new Violation(
                    "The committed offset of partition %d goes back from %d to %d", partition, landedBefore, offset);
        landed = Math.max(landed, offset);
    }
}
