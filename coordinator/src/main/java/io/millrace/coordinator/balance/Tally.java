package io.millrace.coordinator.balance;

import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.Uuid;

/** A count of partitions, in all and by topic. */
final class Tally {
    private final Map<Uuid, Integer> byTopic = new HashMap<>();
    private int total;

    int total() {
        return total;
    }

    int ofTopic(Share share) {
        return byTopic.getOrDefault(share.topic.id(), 0);
    }

    void add(Share share, int amount) {
        byTopic.merge(share.topic.id(), amount, Integer::sum);
        total += amount;
    }

    /**
     * Whether one partition should go from here to {@code other}. A gap of one cannot be closed, so every step that this
     * allows lowers the sum of squared counts, and steps cannot go round in a circle.
     */
    boolean outweighs(Tally other) {
        return total - other.total > Math.max(1, total / 25);
    }
}
