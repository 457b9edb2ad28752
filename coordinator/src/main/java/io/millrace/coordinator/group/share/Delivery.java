package io.millrace.coordinator.group.share;

/** What is stored of one record in a share group. {@code count} is how often it has been handed out. */
public record Delivery(RecordState state, int count) {}
