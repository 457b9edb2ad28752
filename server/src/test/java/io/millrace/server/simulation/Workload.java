package io.millrace.server.simulation;

import java.util.Locale;

/** What a run can have going on. Each but the last three has a topic of its own, named after it. */
enum Workload {
    /** Three replicas and a minimum of two. */
    STEADY,
    /** {@code flush.messages=1}. */
    SYNCED,
    /** DeleteRecords. */
    TRIMMED,
    /** Its minimum changes, and it gains a partition. */
    RETUNED,
    /** Deleted and created again. */
    PASSING,
    UNCLEAN,
    /** Retention by size or by time. */
    EXPIRING,
    COMPACTED,
    GROUPS,
    TRANSACTIONS,
    /** A share group, which also has a dead-letter topic. */
    QUEUES,
    /** Reassignments, cancellations, drains and the balancer, on the topics of the others. */
    MOVES,
    /** Flipped bits in the files of the others. Never with moves, which may leave a damaged copy the only one. */
    DAMAGE,
    /** Remote storage, on the topics of the others that are not compacted. */
    TIERED;

    boolean hasTopic() {
        return compareTo(MOVES) < 0;
    }

    String topicName() {
        return name().toLowerCase(Locale.ROOT);
    }
}
