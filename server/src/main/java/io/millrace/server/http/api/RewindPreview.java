package io.millrace.server.http.api;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.LogQueries;
import io.millrace.server.client.consumer.GroupOffsets;
import io.millrace.server.client.search.RecordCount;
import io.millrace.server.client.search.SearchLimiter;
import io.millrace.server.client.search.SearchRange;
import io.millrace.server.http.reply.JsonObject;
import io.millrace.server.http.reply.Response;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/** What moving a group to some offsets would have it read again and skip. */
record RewindPreview(ClusterClient client, SearchLimiter limiter) {

    CompletableFuture<Response> of(String groupId, Map<TopicPartition, Long> targets) {
        var logs = new LogQueries(client).bounds(targets.keySet());
        var commits = client.hasGroups()
                ? client.retrying(() -> new GroupOffsets(client).committed(groupId, targets.keySet()))
                : completedFuture(Map.<TopicPartition, Long>of());
        return CompletableFuture.allOf(logs, commits).thenCompose(known -> {
            List<SearchRange> replayed = new ArrayList<>();
            List<SearchRange> skipped = new ArrayList<>();
            targets.forEach((partition, target) -> {
                // As for lag, a group without a commit in the log has yet to read all of it.
                LogQueries.Bounds log = requireNonNull(logs.join().get(partition));
                long committed = commits.join().getOrDefault(partition, 0L);
                long position = Math.min(Math.max(committed, log.startOffset()), log.endOffset());
                replayed.add(new SearchRange(partition, target, position));
                skipped.add(new SearchRange(partition, position, target));
            });
            return RecordCount.of(client, limiter, replayed)
                    .thenCombine(
                            RecordCount.of(client, limiter, skipped),
                            (again, never) -> Response.ok(JsonObject.of("offsets", new TreeMap<>(targets))
                                    .with("committed", new TreeMap<>(commits.join()))
                                    .with("replayed", again.records())
                                    .with("skipped", never.records())
                                    .with("exact", again.exact() && never.exact())));
        });
    }
}
