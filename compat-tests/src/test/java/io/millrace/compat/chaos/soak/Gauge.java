package io.millrace.compat.chaos.soak;

import java.util.Locale;

/** What the soak watches, and by how much each may differ between two stretches of a broker that does not leak. */
enum Gauge {
    HEAP_KIB(1_024),
    DIRECT_KIB(8_192),
    RSS_KIB(24_576),
    THREADS(2),
    FILES(15);

    final long slack;

    Gauge(long slack) {
        this.slack = slack;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace("_kib", " KiB");
    }
}
