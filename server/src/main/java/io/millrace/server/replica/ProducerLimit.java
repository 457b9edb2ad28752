package io.millrace.server.replica;

import io.millrace.log.partition.PartitionLog;
import java.util.Arrays;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Bounds the producers that all of a broker's partitions remember. Those with the most forget their quietest, as if they
 * had expired, so a flood of producer ids costs only the partitions that it goes to.
 */
public final class ProducerLimit {
    private static final Logger LOG = LoggerFactory.getLogger(ProducerLimit.class);

    private final Replicas replicas;
    private final long maxProducers;
    private boolean warned;

    public ProducerLimit(Replicas replicas, long maxProducers) {
        this.replicas = replicas;
        this.maxProducers = maxProducers;
    }

    /** Call it now and then, from one thread. */
    public void enforce() {
        if (replicas.all().stream()
                        .mapToLong(replica -> replica.log().producerCount())
                        .sum()
                <= maxProducers) return;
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
