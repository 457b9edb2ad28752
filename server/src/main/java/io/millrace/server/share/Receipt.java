package io.millrace.server.share;

/** Names one delivery of one record, so that it can settle no other. */
public record Receipt(long stateEpoch, long offset, int deliveryCount) {}
