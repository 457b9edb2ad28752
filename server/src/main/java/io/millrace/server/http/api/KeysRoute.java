package io.millrace.server.http.api;

import static java.util.Objects.requireNonNull;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.acl.ResourceType;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.log.batch.LogRecord;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.LogQueries;
import io.millrace.server.client.TopicAdmin;
import io.millrace.server.client.consumer.FetchResult;
import io.millrace.server.client.search.RecordSearch;
import io.millrace.server.client.search.SearchLimiter;
import io.millrace.server.client.search.SearchRange;
import io.millrace.server.common.Isolation;
import io.millrace.server.http.RouteRequest;
import io.millrace.server.http.json.Fields;
import io.millrace.server.http.json.Value;
import io.millrace.server.http.reply.JsonObject;
import io.millrace.server.http.reply.Response;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** The keys that take most of a partition's latest records. */
record KeysRoute(ClusterClient client, SearchLimiter limiter) {
    private static final int SAMPLE_RECORDS = 10_000;
    private static final int DEFAULT_LIMIT = 10;

    private record Weight(long records, long bytes) {
        Weight plus(Weight other) {
            return new Weight(records + other.records, bytes + other.bytes);
        }
    }

    private static final class Sample implements RecordSearch.Taker {
        final Map<Optional<ByteBuffer>, Weight> byKey = new LinkedHashMap<>();
        int records;

        @Override
        public boolean take(FetchResult.Item match) {
            LogRecord record = match.record();
            long bytes = Stream.of(record.key(), record.value())
                    .filter(Objects::nonNull)
                    .mapToLong(ByteBuffer::remaining)
                    .sum();
            byKey.merge(Optional.ofNullable(record.key()), new Weight(1, bytes), Weight::plus);
            return ++records < SAMPLE_RECORDS;
        }

        JsonObject toJson(ToLongFunction<Weight> measure, int limit) {
            Stream<JsonObject> heaviest = byKey.entrySet().stream()
                    .sorted(Map.Entry.comparingByValue(
                            Comparator.comparingLong(measure).reversed()))
                    .limit(limit)
                    .map(key -> Encoding.UTF8
                            .write(new JsonObject(), "key", key.getKey().orElse(null))
                            .with("records", key.getValue().records())
                            .with("size_bytes", key.getValue().bytes()));
            return JsonObject.of("sampled", records)
                    .with("distinct", byKey.size())
                    .with("keys", heaviest);
        }
    }

    CompletableFuture<Response> heaviest(RouteRequest request) {
        Fields query = request.query("limit", "by");
        int limit = Page.limitOf(query, DEFAULT_LIMIT);
        boolean byBytes = query.oneOf("by", "records", "bytes").equals("bytes");
        var partition = new TopicPartition(
                request.segment("topic"),
                Value.of("partition", request.segment("partition")).integer(0, Integer.MAX_VALUE));
        request.caller().require(Operation.READ, ResourceType.TOPIC, partition.topic());
        var sample = new Sample();
        var search =
                new RecordSearch(client, limiter, RecordSearch.Query.ofAll(RecordSearch.Direction.BACKWARD), sample);
        return new TopicAdmin(client)
                .find(partition, "topic", "partition")
                .thenCompose(exists ->
                        new LogQueries(client).seek(List.of(partition), LogQueries.LATEST, Isolation.READ_COMMITTED))
                .thenCompose(
                        ends -> search.run(List.of(new SearchRange(partition, 0, requireNonNull(ends.get(partition))))))
                .thenApply(step -> {
                    if (sample.records == 0 && !step.failures().isEmpty())
                        throw step.failures().get(0).error();
                    return Response.ok(sample.toJson(byBytes ? Weight::bytes : Weight::records, limit));
                });
    }
}
