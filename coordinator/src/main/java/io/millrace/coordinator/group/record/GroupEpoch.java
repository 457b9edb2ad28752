package io.millrace.coordinator.group.record;

import java.util.Map;
import java.util.SortedMap;
import org.apache.kafka.common.Uuid;

/**
 * Counts the changes that call for a new assignment.
 *
 * @param topicsHash of the subscribed topics' ids and partition counts, by which a change to them is noticed
 */
public record GroupEpoch(int epoch, long topicsHash) {
    private static final long HASH_MULTIPLIER = 0x9E3779B97F4A7C15L;

    /** Stored, so changing the formula costs every group one needless assignment. */
    public static long hashOf(SortedMap<Uuid, Integer> partitionCounts) {
        long hash = 0;
        for (Map.Entry<Uuid, Integer> topic : partitionCounts.entrySet()) {
            hash = mix(hash, topic.getKey().getMostSignificantBits());
            hash = mix(hash, topic.getKey().getLeastSignificantBits());
            hash = mix(hash, topic.getValue());
        }
        return hash;
    }

    public static long mix(long hash, long value) {
        return hash * HASH_MULTIPLIER + value;
    }
}
