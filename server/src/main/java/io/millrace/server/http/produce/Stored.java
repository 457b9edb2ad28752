package io.millrace.server.http.produce;

/** Where a record was written. */
public record Stored(int partition, long offset) {}
