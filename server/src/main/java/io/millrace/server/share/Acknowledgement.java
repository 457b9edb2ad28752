package io.millrace.server.share;

import io.millrace.server.common.AcknowledgeType;

/** A worker's answer for the records from {@code first} to {@code last}. */
public record Acknowledgement(long first, long last, AcknowledgeType type) {}
