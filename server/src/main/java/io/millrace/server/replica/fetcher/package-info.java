/** Copies partitions from their leaders, with Kafka's Fetch in incremental sessions. */
@NullMarked
package io.millrace.server.replica.fetcher;

import org.jspecify.annotations.NullMarked;
