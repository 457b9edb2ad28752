package io.millrace.compat.bench;

import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Product;
import io.millrace.compat.harness.Tuning;
import java.util.Locale;

/** What is put through the loads: a column of the report. */
enum Contender {
    MILLRACE(Load.Rivals.NONE),
    /** No broker, but a {@link PlainServer}. */
    LIMIT(Load.Rivals.ALL),
    KAFKA(Load.Rivals.DEFAULT_KAFKA),
    KAFKA_TUNED(Load.Rivals.BOTH_KAFKAS);

    /** Leaves a socket's buffer to the kernel, which grows it as needed. A stated size is fixed, and capped by rmem_max. */
    private static final int AUTOTUNED = -1;

    private final Load.Rivals firstAmong;

    Contender(Load.Rivals firstAmong) {
        this.firstAmong = firstAmong;
    }

    boolean takes(Load load) {
        return load.rivals.compareTo(firstAmong) >= 0;
    }

    Product product() {
        return switch (this) {
            case MILLRACE -> Product.MILLRACE;
            case KAFKA, KAFKA_TUNED -> Product.KAFKA;
            case LIMIT -> throw new IllegalStateException("the limit has no brokers");
        };
    }

    Cluster.Builder cluster(int size) {
        Cluster.Builder shipped = Cluster.ofSize(size).product(product()).tuning(Tuning.AS_SHIPPED);
        return this == KAFKA_TUNED ? tuned(shipped, Runtime.getRuntime().availableProcessors()) : shipped;
    }

    private static Cluster.Builder tuned(Cluster.Builder kafka, int cores) {
        return kafka.set("socket.send.buffer.bytes", AUTOTUNED)
                .set("socket.receive.buffer.bytes", AUTOTUNED)
                .set("replica.socket.receive.buffer.bytes", AUTOTUNED)
                .set("num.network.threads", cores)
                // These wait for the disk, so each connection of the fsync load needs one.
                .set("num.io.threads", Math.max(2 * cores, Shape.FSYNC.connections()))
                .set("num.replica.fetchers", Math.max(1, cores / 2));
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
