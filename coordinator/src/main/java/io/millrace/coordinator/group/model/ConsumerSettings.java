package io.millrace.coordinator.group.model;

import java.util.List;
import java.util.Map;

/**
 * Settings for KIP-848 groups.
 *
 * @param assignmentIntervalMs the least time between two assignments, so that members that start together share one
 * @param assignors the names of those on offer, the default first
 */
public record ConsumerSettings(
        int sessionTimeoutMs,
        int heartbeatIntervalMs,
        int assignmentIntervalMs,
        int maxMembers,
        List<String> assignors,
        MigrationPolicy migrationPolicy) {

    /** Which ways a group that has members may change its protocol. An empty one always may. */
    public enum MigrationPolicy {
        BIDIRECTIONAL,
        UPGRADE,
        DOWNGRADE,
        DISABLED;

        public boolean allowsUpgrade() {
            return this == BIDIRECTIONAL || this == UPGRADE;
        }

        public boolean allowsDowngrade() {
            return this == BIDIRECTIONAL || this == DOWNGRADE;
        }
    }

    public static ConsumerSettings defaults() {
        return new ConsumerSettings(
                45_000, 5_000, 1_000, 10_000, List.of("uniform", "range"), MigrationPolicy.BIDIRECTIONAL);
    }

    /** These settings with one group's overrides, which were validated when they were set. */
    public ConsumerSettings overriddenBy(Map<String, String> own) {
        return new ConsumerSettings(
                number(own, "consumer.session.timeout.ms", sessionTimeoutMs),
                number(own, "consumer.heartbeat.interval.ms", heartbeatIntervalMs),
                number(own, "consumer.assignment.interval.ms", assignmentIntervalMs),
                maxMembers,
                assignors,
                migrationPolicy);
    }

    static int number(Map<String, String> own, String name, int otherwise) {
        String value = own.get(name);
        return value == null ? otherwise : Integer.parseInt(value.strip());
    }
}
