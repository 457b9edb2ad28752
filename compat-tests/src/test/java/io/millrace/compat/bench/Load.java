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
    FAILOVER;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
