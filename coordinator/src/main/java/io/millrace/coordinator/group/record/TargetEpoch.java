package io.millrace.coordinator.group.record;

/** The group epoch for which the members' targets were worked out, and when. */
public record TargetEpoch(int epoch, long assignedEpochMs) {}
