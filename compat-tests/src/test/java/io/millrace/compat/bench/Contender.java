package io.millrace.compat.bench;

import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Product;
import io.millrace.compat.harness.Tuning;
import java.util.Locale;

/** What is put through the loads: a column of the report. */
enum Contender {
    MILLRACE,
    KAFKA;

    boolean takes(Load load) {
        return switch (this) {
            case MILLRACE -> true;
            case KAFKA -> load.rivals != Load.Rivals.NONE;
        };
    }

    Product product() {
        return this == MILLRACE ? Product.MILLRACE : Product.KAFKA;
    }

    Cluster.Builder cluster(int size) {
        return Cluster.ofSize(size).product(product()).tuning(Tuning.AS_SHIPPED);
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
