package io.millrace.server.replica.fetcher;

import java.time.Duration;

/** How followers fetch. */
public record FetcherSettings(
        String listenerName, int fetchersPerLeader, Duration maxWait, int maxPartitionBytes, int maxReplyBytes) {}
