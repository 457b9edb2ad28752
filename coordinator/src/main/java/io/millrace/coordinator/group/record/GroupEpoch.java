package io.millrace.coordinator.group.record;

/**
 * Counts the changes that call for a new assignment.
 *
 * @param topicsHash of the subscribed topics' ids and partition counts, by which a change to them is noticed
 */
public record GroupEpoch(int epoch, long topicsHash) {}
