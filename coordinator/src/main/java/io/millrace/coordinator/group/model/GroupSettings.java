package io.millrace.coordinator.group.model;

import java.time.Duration;

/**
 * A broker's settings for groups. docs/reference/limits.md gives their names and the answer at each limit.
 *
 * @param maxGroups on this broker, over all the partitions that it coordinates
 * @param maxMetadataBytes of one group's subscriptions together, and again of its assignments
 * @param maxMemoryBytes of all groups, members and offsets on this broker, by estimate
 */
public record GroupSettings(
        int maxGroups,
        int maxMetadataBytes,
        long maxMemoryBytes,
        Classic classic,
        ConsumerSettings consumer,
        ShareSettings share,
        StreamsSettings streams,
        Offsets offsets) {

    /**
     * Settings for classic groups.
     *
     * @param maxMembers counting those that were given an id and have not come back with it
     */
    public record Classic(
            int minSessionTimeoutMs, int maxSessionTimeoutMs, int initialRebalanceDelayMs, int maxMembers) {}

    public record Offsets(int maxMetadataLength, Duration retention, Duration retentionCheckInterval) {}

    public static GroupSettings defaults() {
        return new GroupSettings(
                100_000,
                8 << 20,
                1L << 30,
                new Classic(6_000, 1_800_000, 250, 10_000),
                ConsumerSettings.defaults(),
                ShareSettings.defaults(),
                StreamsSettings.defaults(),
                new Offsets(4_096, Duration.ofDays(7), Duration.ofMinutes(10)));
    }
}
