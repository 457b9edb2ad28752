package io.millrace.server.replica;

import io.millrace.log.partition.PartitionLog;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Bounds the producers that all of a broker's partitions remember. Those with the most forget their quietest, as if they
 * had expired, so a flood of producer ids costs only the partitions that it goes to.
 */
public final class ProducerLimit {
    private static final Logger LOG = LoggerFactory.getLogger(ProducerLimit.class);

    /** A log that is opened or truncated reads producers from its files, and those do not count as arrivals. */
    private static final int MAX_CALLS_WITHOUT_COUNTING = 60;

    private final Replicas replicas;
    private final LongSupplier arrivals;
    private final long maxProducers;

    /** Counting visits every partition, so it waits until so many have arrived that the limit could be passed. */
    private long recountAfterArrivals = -1;

    private int callsWithoutCounting;
    private boolean warned;

    public ProducerLimit(Replicas replicas, LongSupplier arrivals, long maxProducers) {
        this.replicas = replicas;
        this.arrivals = arrivals;
        this.maxProducers = maxProducers;
    }

    /** Call it now and then, from one thread. */
    public void enforce() {
        long arrived = arrivals.getAsLong();
        if (arrived <= recountAfterArrivals && ++callsWithoutCounting < MAX_CALLS_WITHOUT_COUNTING) return;
        long count = replicas.all().stream()
                .mapToLong(replica -> replica.log().producerCount())
                .sum();
        callsWithoutCounting = 0;
        recountAfterArrivals = arrived + Math.min(maxProducers - count, Integer.MAX_VALUE);
        if (count > maxProducers) trim();
    }

    private void trim() {
        List<PartitionLog> logs = replicas.all().stream().map(Replica::log).toList();
        int kept = fairShare(logs.stream().mapToInt(PartitionLog::producerCount).toArray(), maxProducers);
        logs.forEach(log -> log.forgetProducersBeyond(kept));
        if (!warned) {
            warned = true;
            LOG.warn(
                    "Partitions remember over {} producers, so each now keeps only its latest {}. Have producers live"
                            + " longer, lower producer.id.expiration.ms, or raise producer.id.max.count",
                    maxProducers,
                    kept);
        }
    }

    /** The largest cap, of at least one, under which the counts add up to no more than {@code total}. */
    static int fairShare(int[] counts, long total) {
        int[] ascending = Arrays.stream(counts).sorted().toArray();
        long left = total;
        for (int i = 0; i < ascending.length; i++) {
            long share = left / (ascending.length - i);
            if (ascending[i] > share) return (int) Math.max(1, share);
            left -= ascending[i];
        }
        return Integer.MAX_VALUE;
    }
}
