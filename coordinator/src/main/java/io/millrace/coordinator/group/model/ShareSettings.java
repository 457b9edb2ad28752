package io.millrace.coordinator.group.model;

import java.util.Map;

/**
 * Settings for the members of share groups.
 *
 * @param assignmentIntervalMs the least time between two assignments
 */
public record ShareSettings(int sessionTimeoutMs, int heartbeatIntervalMs, int assignmentIntervalMs, int maxMembers) {
    public static ShareSettings defaults() {
        return new ShareSettings(45_000, 5_000, 1_000, 200);
    }

    /** These settings with one group's overrides, which were validated when they were set. */
    public ShareSettings overriddenBy(Map<String, String> own) {
        return new ShareSettings(
                ConsumerSettings.number(own, "share.session.timeout.ms", sessionTimeoutMs),
                ConsumerSettings.number(own, "share.heartbeat.interval.ms", heartbeatIntervalMs),
                ConsumerSettings.number(own, "share.assignment.interval.ms", assignmentIntervalMs),
                maxMembers);
    }
}
