package io.millrace.compat.bench;

import java.util.Locale;

/** The standard loads, in the order they run. */
enum Load {
    STARTUP,
    SMALL,
    SINGLE,
    BULK,
    FSYNC,
    HTTP,
    TLS,
    REPLICATED,
    FAILOVER,
    PARTITIONS,
    DENSE,
    WIDE_FAILOVER,
    TENFOLD;

    /** Whether Kafka is put through it too. */
    boolean isCompared() {
        return this != HTTP && this != DENSE && this != WIDE_FAILOVER && this != TENFOLD;
    }

    /** Whether it writes enough for the state of the page cache to matter. */
    boolean writesMuch() {
        return this != STARTUP && compareTo(FAILOVER) < 0;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
