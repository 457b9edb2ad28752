package io.millrace.server.http.read;

/** How much one reply may hold. Its first record may be larger than {@code maxBytes}, so that a reader can get past it. */
public record ReadLimits(int maxBytes, int maxRecords) {}
