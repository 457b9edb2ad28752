package io.millrace.server.http.api;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.toMap;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.acl.ResourceType;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.log.batch.LogRecord;
import io.millrace.server.client.ClientException;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import io.millrace.server.client.LogQueries;
import io.millrace.server.client.TopicAdmin;
import io.millrace.server.client.consumer.FetchResult;
import io.millrace.server.client.consumer.GroupConsumer;
import io.millrace.server.client.search.RecordSearch;
import io.millrace.server.client.search.SearchLimiter;
import io.millrace.server.client.search.SearchRange;
import io.millrace.server.common.Isolation;
import io.millrace.server.http.RouteRequest;
import io.millrace.server.http.json.Fields;
import io.millrace.server.http.json.Value;
import io.millrace.server.http.reply.Response;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.common.protocol.Errors;

/** One step of a search of a whole topic, or of following it. */
final class SearchRoute {
    private static final int DEFAULT_LIMIT = 100;
    private static final int MAX_REPLY_BYTES = 1 << 20;
    private static final Duration FOLLOW_PERIOD = Duration.ofMillis(250);

    private final ClusterClient client;
    private final LogQueries logs;
    private final Fields body;
    private final Isolation isolation;
    private final Encoding encoding;
    private final boolean follows;
    private final int limit;
    private final long deadlineNs;
    private final RecordSearch search;

    private final List<FetchResult.Item> matches = new ArrayList<>();
    private final List<GroupConsumer.Failure> failures = new ArrayList<>();
    private long matchedBytes;
    private boolean abandoned;

    private SearchRoute(ClusterClient client, SearchLimiter limiter, RouteRequest request) {
        this.client = client;
        logs = new LogQueries(client);
        body = request.body(
                "key",
                "key_encoding",
                "contains",
                "in",
                "from",
                "to",
                "partition",
                "offset",
                "order",
                "cursor",
                "limit",
                "wait_ms",
                "encoding",
                "isolation");
        isolation = ReadOptions.isolationOf(body);
        encoding = Encoding.of(body, "encoding", Encoding.UTF8);
        limit = Page.limitOf(body, DEFAULT_LIMIT);
        deadlineNs = client.loop().nowNs() + ReadOptions.waitOf(body, 0).toNanos();
        String order = body.oneOf("order", "oldest", "newest", "live");
        follows = order.equals("live");
        if (follows && body.find("offset").isPresent())
            throw body.get("offset").invalid("cannot go with the order live, which starts at the end. Keep one.");
        Optional<Predicate<LogRecord>> filter = SearchFilter.of(body);
        var query = new RecordSearch.Query(
                order.equals("newest") ? RecordSearch.Direction.BACKWARD : RecordSearch.Direction.FORWARD,
                isolation,
                filter.orElse(record -> true),
                filter.isPresent() ? Page.MAX_ITEMS : limit);
        search = new RecordSearch(client, limiter, query, this::take);
        request.onLost(() -> {
            abandoned = true;
            search.abandon();
        });
    }

    static CompletableFuture<Response> search(ClusterClient client, SearchLimiter limiter, RouteRequest request) {
        String name = request.segment("topic");
        request.caller().require(Operation.READ, ResourceType.TOPIC, name);
        var route = new SearchRoute(client, limiter, request);
        return new TopicAdmin(client).find(name, "topic").thenCompose(route::step);
    }

    private CompletableFuture<Response> step(Topic topic) {
        List<TopicPartition> partitions = TopicRoutes.partitionsOf(topic, body);
        Optional<SearchCursor> given = body.find("cursor").map(text -> SearchCursor.decode(text, topic));
        CompletableFuture<SearchCursor> cursor = follows
                ? awaitRecords(partitions, given)
                : given.map(CompletableFuture::completedFuture).orElseGet(() -> start(partitions));
        return cursor.thenCompose(from -> search.run(from.ranges()).thenApply(step -> reply(topic, from, step)));
    }

    private boolean take(FetchResult.Item match) {
        matches.add(match);
        matchedBytes += RecordSearch.sizeOf(match.record());
        return matches.size() < limit && matchedBytes < MAX_REPLY_BYTES;
    }

    /** Timestamps need not rise, so {@code to} cuts nothing off: a record within the times may follow one after them. */
    private CompletableFuture<SearchCursor> start(List<TopicPartition> partitions) {
        long fromMs = body.find("from").map(Value::epochMs).orElse(LogQueries.EARLIEST);
        long fromOffset = body.find("offset")
                .map(offset -> offset.number(0, Long.MAX_VALUE))
                .orElse(0L);
        if (body.find("offset").isPresent() && body.find("partition").isEmpty())
            throw body.get("offset").invalid("belongs to one partition. Give that too.");
        return logs.offsets(partitions, LogQueries.LATEST, isolation)
                .thenCompose(ends -> logs.offsets(partitions, fromMs, isolation).thenApply(starts -> {
                    List<SearchRange> ranges = new ArrayList<>();
                    for (TopicPartition partition : partitions) {
                        Long start = starts.get(partition);
                        Long end = ends.get(partition);
                        if (start == null || end == null) leaveOut(partition);
                        else if (start >= 0) ranges.add(new SearchRange(partition, Math.max(start, fromOffset), end));
                    }
                    return SearchCursor.startingWith(ranges);
                }));
    }

    /** Extends the cursor to the logs' ends, once they have grown or the wait is over. */
    private CompletableFuture<SearchCursor> awaitRecords(
            List<TopicPartition> partitions, Optional<SearchCursor> given) {
        Map<TopicPartition, SearchRange> known = given.stream()
                .flatMap(cursor -> cursor.ranges().stream())
                .collect(toMap(SearchRange::partition, range -> range));
        // Following begins only where every end is known. So a partition that a cursor lacks has been added since.
        var ends = given.isEmpty()
                ? logs.seek(partitions, LogQueries.LATEST, isolation)
                : logs.offsets(partitions, LogQueries.LATEST, isolation);
        return ends.thenCompose(found -> {
            failures.clear();
            List<SearchRange> ranges = new ArrayList<>();
            for (TopicPartition partition : partitions) {
                SearchRange range = known.getOrDefault(partition, new SearchRange(partition, 0, 0));
                Long end = found.get(partition);
                if (end == null)
                    fail(partition, ClusterError.ofRead(Errors.LEADER_NOT_AVAILABLE, partition, "its end"));
                ranges.add(
                        end == null
                                ? range
                                : new SearchRange(
                                        partition, given.isEmpty() ? end : range.startOffset(), end, range.rank()));
            }
            var cursor = SearchCursor.startingWith(ranges);
            if (cursor.totalOffsets() > 0 || abandoned || client.loop().nowNs() - deadlineNs >= 0)
                return completedFuture(cursor);
            return client.pause(FOLLOW_PERIOD).thenCompose(paused -> awaitRecords(partitions, Optional.of(cursor)));
        });
    }

    private void leaveOut(TopicPartition partition) {
        fail(
                partition,
                new ClientException(
                        ClientException.Kind.NOT_ATTEMPTED,
                        "partition_left_out",
                        null,
                        partition
                                + " has no leader that answers, and is left out of this search. Search again once it has."));
    }

    private void fail(TopicPartition partition, ClientException error) {
        failures.add(new GroupConsumer.Failure(partition.topic(), partition.index(), error));
    }

    private Response reply(Topic topic, SearchCursor from, RecordSearch.Step step) {
        List<SearchRange> left = step.left().stream()
                .filter(range -> follows || range.size() > 0)
                .toList();
        return Response.ok(ReadOptions.toJson(matches, encoding)
                .with("searched", step.searched())
                .with("total_offsets", from.totalOffsets())
                .with("remaining_offsets", SearchRange.sizeOf(left))
                .with("cursor", left.isEmpty() ? null : new SearchCursor(from.totalOffsets(), left).encode(topic))
                .with(
                        "errors",
                        Stream.concat(failures.stream(), step.failures().stream())
                                .map(ConsumerRoutes::toJson)));
    }
}
