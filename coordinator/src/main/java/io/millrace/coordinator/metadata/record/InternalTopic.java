package io.millrace.coordinator.metadata.record;

import java.util.Arrays;
import java.util.Optional;

/** The topics in which brokers keep their own state. Their partition counts never change. */
public enum InternalTopic {
    OFFSETS("__consumer_offsets", "compact"),
    TRANSACTIONS("__transaction_state", "compact"),
    IDEMPOTENCY_KEYS("__idempotency_keys", "delete");

    private final String topicName;
    private final String cleanupPolicy;

    InternalTopic(String topicName, String cleanupPolicy) {
        this.topicName = topicName;
        this.cleanupPolicy = cleanupPolicy;
    }

    /** Under any other {@code cleanup.policy} the topic would lose live state, or keep dead state for ever. */
    public String cleanupPolicy() {
        return cleanupPolicy;
    }

    public String topicName() {
        return topicName;
    }

    public static Optional<InternalTopic> named(String name) {
        if (!name.startsWith("__")) return Optional.empty();
        return Arrays.stream(values())
                .filter(topic -> topic.topicName.equals(name))
                .findFirst();
    }

    /** The partition that holds a group or transactional id. It is the one Kafka picks, which tools rely on. */
    public static int partitionOf(String key, int partitionCount) {
        int hash = key.hashCode();
        return hash == Integer.MIN_VALUE ? 0 : Math.abs(hash) % partitionCount;
    }
}
