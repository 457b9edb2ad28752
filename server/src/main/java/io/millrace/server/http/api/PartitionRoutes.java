package io.millrace.server.http.api;

import static java.util.Objects.requireNonNull;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.acl.ResourceType;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import io.millrace.server.client.LogQueries;
import io.millrace.server.client.search.RecordCount;
import io.millrace.server.client.search.SearchLimiter;
import io.millrace.server.client.search.SearchRange;
import io.millrace.server.common.Futures;
import io.millrace.server.common.Isolation;
import io.millrace.server.config.view.TopicDefaults;
import io.millrace.server.http.RouteRequest;
import io.millrace.server.http.json.Fields;
import io.millrace.server.http.json.Value;
import io.millrace.server.http.reply.HttpError;
import io.millrace.server.http.reply.JsonObject;
import io.millrace.server.http.reply.Response;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.apache.kafka.common.message.CreatePartitionsRequestData;
import org.apache.kafka.common.message.CreatePartitionsRequestData.CreatePartitionsTopic;
import org.apache.kafka.common.message.CreatePartitionsResponseData;
import org.apache.kafka.common.message.DeleteRecordsRequestData;
import org.apache.kafka.common.message.DeleteRecordsRequestData.DeleteRecordsPartition;
import org.apache.kafka.common.message.DeleteRecordsRequestData.DeleteRecordsTopic;
import org.apache.kafka.common.message.DeleteRecordsResponseData;

/** Adding partitions to a topic, and deleting records from them. */
record PartitionRoutes(ClusterClient client, SearchLimiter limiter, TopicDefaults defaults) {
    private static final int DELETE_TIMEOUT_MS = 10_000;

    CompletableFuture<Response> add(RouteRequest request) {
        String name = request.segment("topic");
        request.caller().require(Operation.ALTER, ResourceType.TOPIC, name);
        Fields body = request.body("count", "topic_id");
        int count = body.get("count").integer(1, Topic.MAX_PARTITIONS);
        var grow = new CreatePartitionsRequestData();
        grow.topics()
                .add(new CreatePartitionsTopic().setName(name).setCount(count).setAssignments(null));
        return TopicRoutes.find(client, name, body)
                .thenCompose(topic -> client.sendHere(grow, CreatePartitionsResponseData.class))
                .thenApply(reply -> {
                    var result = reply.results().get(0);
                    ClusterError.check(result.errorCode(), result.errorMessage());
                    return Response.ok(JsonObject.of("partitions", count));
                });
    }

    CompletableFuture<Response> deleteRecords(RouteRequest request) {
        String name = request.segment("topic");
        request.caller().require(Operation.DELETE, ResourceType.TOPIC, name);
        Fields body = request.body("before", "partition", "offsets", "dry_run", "topic_id");
        body.allowOneOf("offsets", "before");
        body.allowOneOf("offsets", "partition");
        boolean dryRun = body.flag("dry_run");
        return TopicRoutes.find(client, name, body).thenCompose(topic -> {
            requireDeletable(topic);
            return newStarts(topic, body)
                    .thenCompose(offsets -> rangesBefore(offsets)
                            .thenCompose(ranges -> dryRun
                                    ? preview(offsets, ranges)
                                    : delete(offsets).thenApply(deleted -> OffsetsJson.reply(offsets))));
        });
    }

    private void requireDeletable(Topic topic) {
        if (defaults.logConfig(client.image(), topic).deletes()) return;
        throw new HttpError(
                409,
                "not_deletable",
                "Records can be deleted only from a topic whose cleanup.policy has delete, and that no link is copying."
                        + " To remove a key from a compacted topic, send it with a null value.");
    }

    private CompletableFuture<Map<TopicPartition, Long>> newStarts(Topic topic, Fields body) {
        Optional<Value> offsets = body.find("offsets");
        if (offsets.isPresent()) {
            offsets.get().entries().forEach((partition, offset) -> {
                if (!partition.matches(Pattern.quote(topic.name()) + "-\\d+"))
                    throw offset.invalid("is not a partition of " + topic.name() + ".");
            });
            return OffsetsJson.read(offsets.get(), client);
        }
        Value before = body.get("before");
        return new LogQueries(client)
                .seek(
                        TopicRoutes.partitionsOf(topic, body),
                        before.text().equals("latest") ? LogQueries.LATEST : before.epochMs(),
                        Isolation.READ_UNCOMMITTED);
    }

    /** Refuses an offset past the end before any partition has been touched. */
    private CompletableFuture<List<SearchRange>> rangesBefore(Map<TopicPartition, Long> offsets) {
        return new LogQueries(client).bounds(offsets.keySet()).thenApply(logs -> {
            List<SearchRange> ranges = new ArrayList<>();
            offsets.forEach((partition, offset) -> {
                LogQueries.Bounds log = requireNonNull(logs.get(partition));
                if (offset > log.endOffset())
                    throw HttpError.invalid(
                            "offsets." + partition,
                            "must be at most the log's end, " + log.endOffset() + ", not " + offset + ".");
                ranges.add(new SearchRange(partition, log.startOffset(), offset));
            });
            return ranges;
        });
    }

    private CompletableFuture<Response> preview(Map<TopicPartition, Long> offsets, List<SearchRange> ranges) {
        return RecordCount.of(client, limiter, ranges)
                .thenApply(count -> Response.ok(JsonObject.of("offsets", new TreeMap<>(offsets))
                        .with("records", count.records())
                        .with("exact", count.exact())));
    }

    private CompletableFuture<?> delete(Map<TopicPartition, Long> offsets) {
        return client.retrying(() -> Futures.forEach(client.byLeader(offsets.keySet()), (leader, led) -> {
            var request = new DeleteRecordsRequestData().setTimeoutMs(DELETE_TIMEOUT_MS);
            request.topics()
                    .addAll(TopicPartition.nest(
                            led,
                            partition -> new DeleteRecordsPartition()
                                    .setPartitionIndex(partition.index())
                                    .setOffset(requireNonNull(offsets.get(partition))),
                            (topic, partitions) ->
                                    new DeleteRecordsTopic().setName(topic).setPartitions(partitions)));
            return client.send(leader, request, DeleteRecordsResponseData.class)
                    .thenAccept(reply -> reply.topics()
                            .forEach(topic ->
                                    topic.partitions().forEach(result -> ClusterError.check(result.errorCode()))));
        }));
    }
}
