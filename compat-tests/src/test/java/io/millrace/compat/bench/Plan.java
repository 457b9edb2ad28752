package io.millrace.compat.bench;

import java.time.Duration;
import java.util.Set;

/** What the command line asked for. A run ends after {@code runTime} or {@code runBytes}, whichever comes first. */
record Plan(Set<Load> loads, int runs, Duration runTime, Duration warmUp, long runBytes, int partitions) {
    /** For a load on brokers that another has warmed. */
    Duration laterWarmUp() {
        return warmUp.dividedBy(5);
    }
}
