package io.millrace.compat.bench;

import java.util.Locale;

/** The loads, in the order they run. Neighbours that need the same number of brokers share them. */
enum Load {
    STARTUP(Rivals.DEFAULT_KAFKA),
    SMALL(Rivals.ALL),
    SINGLE(Rivals.BOTH_KAFKAS),
    CONTENDED(Rivals.BOTH_KAFKAS),
    BULK(Rivals.ALL),
    FSYNC(Rivals.ALL),
    JAVA_32(Rivals.BOTH_KAFKAS),
    JAVA_1000(Rivals.BOTH_KAFKAS),
    LATENCY_1(Rivals.BOTH_KAFKAS),
    GROUPS(Rivals.BOTH_KAFKAS),
    REPLAY(Rivals.BOTH_KAFKAS),
    TRANSACTIONS(Rivals.BOTH_KAFKAS),
    COMMITS(Rivals.BOTH_KAFKAS),
    HTTP(Rivals.NONE),
    TLS(Rivals.BOTH_KAFKAS),
    REPLICATED(Rivals.BOTH_KAFKAS),
    LATENCY_3(Rivals.BOTH_KAFKAS),
    FAILOVER(Rivals.DEFAULT_KAFKA),
    PARTITIONS(Rivals.DEFAULT_KAFKA),
    DENSE(Rivals.NONE),
    WIDE_FAILOVER(Rivals.NONE),
    TENFOLD(Rivals.NONE);

    /** Who is put through a load besides Millrace. Each takes in the one before. */
    enum Rivals {
        NONE,
        /** For a load that socket buffers and thread counts have no bearing on. */
        DEFAULT_KAFKA,
        BOTH_KAFKAS,
        /** The socket-to-file limit too. */
        ALL
    }

    final Rivals rivals;

    Load(Rivals rivals) {
        this.rivals = rivals;
    }

    boolean runsByDefault() {
        return compareTo(DENSE) < 0;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
