package io.millrace.log.partition;

/** A record found by its time. */
public record TimestampOffset(long timestampMs, long offset, int leaderEpoch) {}
