package io.millrace.compat.bench;

import static io.millrace.compat.bench.Comparison.DEFAULTS;
import static io.millrace.compat.bench.Comparison.SYNCED;
import static io.millrace.compat.bench.Comparison.TUNED;
import static io.millrace.compat.bench.Comparison.UNSYNCED;

import java.util.List;
import java.util.Locale;

/** The loads, in the order they run. Neighbours that need the same number of brokers share them. */
@SuppressWarnings("ImmutableEnumChecker") // List.of
enum Load {
    STARTUP(DEFAULTS),
    EMBEDDED(DEFAULTS),
    COLD_START(DEFAULTS, UNSYNCED),
    PERF_TOOLS(DEFAULTS),
    SMALL(DEFAULTS, UNSYNCED, SYNCED, TUNED),
    SINGLE(DEFAULTS, UNSYNCED, SYNCED, TUNED),
    CONTENDED(DEFAULTS, UNSYNCED, TUNED),
    BULK(DEFAULTS, UNSYNCED, SYNCED, TUNED),
    CATCH_UP(DEFAULTS, TUNED),
    FSYNC(SYNCED),
    JAVA_32(DEFAULTS, UNSYNCED, TUNED),
    JAVA_1000(DEFAULTS, UNSYNCED, TUNED),
    LATENCY_1(DEFAULTS, UNSYNCED, TUNED),
    GROUPS(DEFAULTS, TUNED),
    REPLAY(DEFAULTS, TUNED),
    TRANSACTIONS(DEFAULTS, UNSYNCED, SYNCED, TUNED),
    COMMITS(DEFAULTS, TUNED),
    QUEUE(DEFAULTS),
    HTTP,
    TLS(DEFAULTS, UNSYNCED, TUNED),
    REPLICATED(DEFAULTS, UNSYNCED, SYNCED, TUNED),
    LATENCY_3(DEFAULTS, TUNED),
    FAILOVER(DEFAULTS),
    PARTITIONS(DEFAULTS),
    LINK,
    TIER(DEFAULTS),
    TIER_S3,
    DENSE,
    WIDE_FAILOVER,
    TENFOLD,
    LINK_WIDE;

    private final List<Comparison> comparisons;

    /** With no comparison, Millrace runs alone. */
    Load(Comparison... comparisons) {
        this.comparisons = List.of(comparisons);
    }

    boolean isIn(Comparison comparison) {
        return comparisons.contains(comparison) || (comparisons.isEmpty() && comparison == DEFAULTS);
    }

    boolean runsOn(Contender contender) {
        return switch (contender) {
            case MILLRACE -> true;
            case LIMIT -> this == SMALL || this == BULK || this == FSYNC;
            case MILLRACE_UNSYNCED, KAFKA, KAFKA_SYNCED, KAFKA_TUNED ->
                comparisons.stream().anyMatch(pair -> pair.millrace == contender || pair.kafka == contender);
        };
    }

    boolean runsByDefault() {
        return compareTo(DENSE) < 0;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
