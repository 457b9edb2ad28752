package io.millrace.compat.bench;

import java.util.concurrent.locks.LockSupport;
import java.util.function.LongConsumer;
import java.util.function.LongPredicate;
import java.util.function.LongSupplier;

/**
 * A timetable of sends that no stall can shift. A send that is late goes at once and keeps the time at which it was due,
 * so a latency taken from that time includes the wait behind earlier sends: there is no coordinated omission.
 */
final class FixedRate {
    private final int perSecond;
    private final LongSupplier clockNs;
    private final LongConsumer sleepNs;

    FixedRate(int perSecond) {
        this(perSecond, System::nanoTime, LockSupport::parkNanos);
    }

    FixedRate(int perSecond, LongSupplier clockNs, LongConsumer sleepNs) {
        this.perSecond = perSecond;
        this.clockNs = clockNs;
        this.sleepNs = sleepNs;
    }

    /** Gives {@code send} each due time from now on, never early, until {@code isWanted} refuses one. */
    void run(LongPredicate isWanted, LongConsumer send) {
        long startNs = clockNs.getAsLong();
        for (long number = 0; ; number++) {
            long dueNs = startNs + number * 1_000_000_000 / perSecond;
            for (long earlyNs; (earlyNs = dueNs - clockNs.getAsLong()) > 0; ) {
                sleepNs.accept(earlyNs);
            }
            if (!isWanted.test(dueNs)) return;
            send.accept(dueNs);
        }
    }
}
