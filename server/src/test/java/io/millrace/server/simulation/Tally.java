package io.millrace.server.simulation;

import java.util.Arrays;
import java.util.Locale;
import java.util.stream.Collectors;

/** How much happened, in one run or in many. A check proves little if what it checks never occurs. */
@SuppressWarnings("EnumOrdinal") // an array, since every step counts itself
final class Tally {
    enum Count {
        STEPS,
        SIMULATED_MS,
        FAULTS,
        BITS_FLIPPED,
        LEADER_CHANGES,
        CHANGES_IN_BLOCKS,
        TOPICS_MIGRATED,
        REPLICAS_MOVED_AWAY,
        MOVES_BETWEEN_DISKS,
        COMMITTED_RECORDS,
        PARTITIONS,
        PARTITIONS_PAST_THEIR_BUDGET,
        COMMITTED_TRANSACTIONS,
        ABORTED_TRANSACTIONS,
        ASSIGNMENTS,
        OFFSET_COMMITS,
        JOBS_DELIVERED,
        DEAD_LETTERS,
        COMPACTED_LOGS_READ,

        REMOVED_MARKERS_SEEN,
        MANIFESTS_COMMITTED,
        LATE_BUCKET_WRITES
    }

    private final long[] counts = new long[Count.values().length];

    void add(Count count) {
        add(count, 1);
    }

    void add(Count count, long amount) {
        counts[count.ordinal()] += amount;
    }

    void addAll(Tally other) {
        Arrays.setAll(counts, index -> counts[index] + other.counts[index]);
    }

    long get(Count count) {
        return counts[count.ordinal()];
    }

    @Override
    public String toString() {
        return Arrays.stream(Count.values())
                .map(count ->
                        get(count) + " " + count.name().toLowerCase(Locale.ROOT).replace('_', ' '))
                .collect(Collectors.joining(", "));
    }
}
