package io.millrace.coordinator.group.model;

import static io.millrace.coordinator.group.model.ConsumerSettings.number;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Settings for Streams groups.
 *
 * @param initialRebalanceDelayMs how long an empty group waits for further members before it first assigns
 * @param rackAwareTags the client tags in which a task's copies should differ
 */
public record StreamsSettings(
        int sessionTimeoutMs,
        int heartbeatIntervalMs,
        int assignmentIntervalMs,
        int initialRebalanceDelayMs,
        int standbyReplicas,
        List<String> rackAwareTags,
        int maxMembers) {
    public static StreamsSettings defaults() {
        return new StreamsSettings(45_000, 5_000, 1_000, 3_000, 0, List.of(), 10_000);
    }

    /** These settings with one group's overrides, which were validated when they were set. */
    public StreamsSettings overriddenBy(Map<String, String> own) {
        String tags = own.get("streams.rack.aware.assignment.tags");
        return new StreamsSettings(
                number(own, "streams.session.timeout.ms", sessionTimeoutMs),
                number(own, "streams.heartbeat.interval.ms", heartbeatIntervalMs),
                number(own, "streams.assignment.interval.ms", assignmentIntervalMs),
                number(own, "streams.initial.rebalance.delay.ms", initialRebalanceDelayMs),
                number(own, "streams.num.standby.replicas", standbyReplicas),
                tags == null
                        ? rackAwareTags
                        : Stream.of(tags.split(","))
                                .map(String::strip)
                                .filter(tag -> !tag.isEmpty())
                                .toList(),
                maxMembers);
    }
}
