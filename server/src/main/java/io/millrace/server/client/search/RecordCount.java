package io.millrace.server.client.search;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.acl.ResourceType;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.consumer.UnreadableRecord;
import io.millrace.server.common.Isolation;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * How many records some offsets hold. Markers, aborted records and compaction leave offsets without one.
 *
 * @param exact false if there were too many to read, so that {@code records} is only an upper bound
 */
public record RecordCount(long records, boolean exact) {

    public static CompletableFuture<RecordCount> of(
            ClusterClient client, SearchLimiter limiter, List<SearchRange> ranges) {
        if (!ranges.stream()
                .allMatch(range -> client.caller()
                        .access()
                        .allows(
                                Operation.READ,
                                ResourceType.TOPIC,
                                range.partition().topic())))
            return completedFuture(new RecordCount(SearchRange.sizeOf(ranges), SearchRange.sizeOf(ranges) == 0));
        var query = new RecordSearch.Query(
                RecordSearch.Direction.FORWARD, Isolation.READ_COMMITTED, record -> false, Integer.MAX_VALUE);
        return new RecordSearch(client, limiter, query, none -> true)
                .run(ranges)
                .thenApply(step -> {
                    // What could not be read may hold records too.
                    if (step.failures().stream().anyMatch(failure -> failure.error() instanceof UnreadableRecord))
                        return new RecordCount(SearchRange.sizeOf(ranges), /* exact= */ false);
                    long unread = SearchRange.sizeOf(step.left());
                    return new RecordCount(step.searched() + unread, unread == 0);
                });
    }
}
