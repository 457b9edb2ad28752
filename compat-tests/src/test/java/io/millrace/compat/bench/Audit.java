package io.millrace.compat.bench;

import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Topic;

/** Fails a load whose counts disagree, so that a wrong answer cannot look fast. */
final class Audit {
    private Audit() {}

    static void checkStored(Cluster cluster, Topic topic, long acknowledged) {
        long stored = cluster.clients().endOffsets(topic).values().stream()
                .mapToLong(Long::longValue)
                .sum();
        check("the number of records stored", stored, acknowledged);
    }

    static void check(String what, long actual, long expected) {
        if (actual != expected) {
            throw new IllegalStateException(what + " is " + actual + " in place of " + expected);
        }
    }
}
