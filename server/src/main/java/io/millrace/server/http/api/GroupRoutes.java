package io.millrace.server.http.api;

import static io.millrace.coordinator.acl.Operation.READ;
import static io.millrace.coordinator.acl.ResourceType.GROUP;
import static java.util.Objects.requireNonNull;

import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.LogQueries;
import io.millrace.server.client.TopicAdmin;
import io.millrace.server.client.admin.GroupAdmin;
import io.millrace.server.client.admin.GroupDescription;
import io.millrace.server.client.admin.GroupLag;
import io.millrace.server.client.admin.Lag;
import io.millrace.server.client.consumer.GroupConsumers;
import io.millrace.server.client.search.SearchLimiter;
import io.millrace.server.common.Isolation;
import io.millrace.server.http.RouteRequest;
import io.millrace.server.http.json.Fields;
import io.millrace.server.http.json.Value;
import io.millrace.server.http.reply.HttpError;
import io.millrace.server.http.reply.JsonObject;
import io.millrace.server.http.reply.Response;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Looking at groups, rewinding them and deleting them. */
record GroupRoutes(ClusterClient client, GroupLag lag, GroupConsumers groupConsumers, SearchLimiter limiter) {
    private static final int DEFAULT_LIMIT = 100;

    CompletableFuture<Response> list(RouteRequest request) {
        Fields fields = request.query("search", "after", "limit", "sort", "skip");
        var query = Page.Query.of(fields, DEFAULT_LIMIT);
        boolean byLag = fields.oneOf("sort", "name", "lag").equals("lag");
        var groups = new GroupAdmin(client);
        return groups.list().thenCompose(listing -> {
            if (byLag) {
                return groups.describe(query.matching(listing.ids(), id -> id))
                        .thenCompose(this::furthestBehindFirst)
                        .thenCompose(all -> {
                            Page<GroupDescription> page = Page.slice(all, fields, query.limit());
                            return reply(page, page.items(), listing);
                        });
            }
            Page<String> page = Page.isSliced(fields)
                    ? Page.slice(query.matching(listing.ids(), id -> id), fields, query.limit())
                    : query.cut(listing.ids(), id -> id);
            return groups.describe(page.items()).thenCompose(shown -> reply(page, shown, listing));
        });
    }

    /** A lag that is unknown counts as the worst. */
    private CompletableFuture<List<GroupDescription>> furthestBehindFirst(List<GroupDescription> groups) {
        return lag.inRecords(groups)
                .thenApply(lags -> Page.largestFirst(groups, group -> {
                    Lag total = requireNonNull(lags.get(group.id()));
                    return total.records() != null
                            ? total.records()
                            : total.current().orElse(Long.MAX_VALUE);
                }));
    }

    private CompletableFuture<Response> reply(Page<?> page, List<GroupDescription> shown, GroupAdmin.Listing listing) {
        return summaries(shown)
                .thenApply(rows -> Response.ok(page.toJson("groups", rows).with("complete", listing.complete())));
    }

    CompletableFuture<Response> describe(RouteRequest request) {
        request.query();
        return new GroupAdmin(client)
                .describe(request.segment("group_id"))
                .thenCompose(group -> lag.details(group).thenApply(details -> Response.ok(details(group, details))));
    }

    CompletableFuture<Response> delete(RouteRequest request) {
        request.query();
        String groupId = request.segment("group_id");
        return new GroupAdmin(client)
                .delete(groupId)
                .thenApply(deleted -> Response.ok(JsonObject.of("deleted", groupId)));
    }

    static Fields fieldsOfRewind(RouteRequest request) {
        return request.body("group_id", "topic", "to", "timestamp", "offsets", "dry_run");
    }

    CompletableFuture<Response> rewind(RouteRequest request) {
        Fields body = fieldsOfRewind(request);
        String groupId = ConsumerRoutes.groupIdOf(body);
        request.caller().require(READ, GROUP, groupId);
        body.allowOneOf("to", "timestamp", "offsets");
        body.allowOneOf("offsets", "topic");
        boolean dryRun = body.flag("dry_run");
        Optional<Value> given = body.find("offsets");
        var targets = given.isPresent()
                ? OffsetsJson.read(given.get(), client).thenCompose(this::requireInLog)
                : sought(groupId, body);
        return targets.thenCompose(offsets -> {
            if (offsets.isEmpty())
                throw HttpError.invalid(
                        given.isPresent() ? "offsets" : "topic",
                        "must name something to rewind, as the request covers no partition.");
            OffsetsJson.requireReadable(offsets, request.caller());
            return dryRun
                    ? new RewindPreview(client, limiter).of(groupId, offsets)
                    : groupConsumers
                            .rewind(request.caller(), groupId, offsets)
                            .thenApply(rewound -> OffsetsJson.reply(offsets));
        });
    }

    private CompletableFuture<Map<TopicPartition, Long>> sought(String groupId, Fields body) {
        long timeMs = body.find("timestamp")
                .map(Value::epochMs)
                .or(() -> body.find("to")
                        .map(to -> to.oneOf("earliest", "latest").equals("latest")
                                ? LogQueries.LATEST
                                : LogQueries.EARLIEST))
                .orElseThrow(() -> new HttpError(
                        400, "missing_field", "to", "Say where to, with one of to, timestamp and offsets."));
        Optional<Value> topic = body.find("topic");
        CompletableFuture<List<TopicPartition>> partitions = topic.isPresent()
                ? new TopicAdmin(client)
                        .find(topic.get().name(TopicAdmin.MAX_NAME_CHARS), "topic")
                        .thenApply(TopicPartition::allOf)
                : new GroupAdmin(client).describe(groupId).thenApply(group -> List.copyOf(group.partitions()));
        return partitions.thenCompose(all -> new LogQueries(client).seek(all, timeMs, Isolation.READ_COMMITTED));
    }

    /** A consumer resets an out-of-range offset to the start or the end, which the caller did not intend. */
    private CompletableFuture<Map<TopicPartition, Long>> requireInLog(Map<TopicPartition, Long> offsets) {
        return new LogQueries(client).bounds(offsets.keySet()).thenApply(logs -> {
            offsets.forEach((partition, offset) -> {
                LogQueries.Bounds log = requireNonNull(logs.get(partition));
                if (offset < log.startOffset() || offset > log.endOffset()) {
                    throw HttpError.invalid(
                            "offsets." + partition,
                            "must be within the log, from " + log.startOffset() + " to " + log.endOffset() + ", not "
                                    + offset + ".");
                }
            });
            return offsets;
        });
    }

    private static JsonObject heading(GroupDescription group, Lag total) {
        JsonObject json = JsonObject.of("group_id", group.id())
                .with("type", group.type())
                .with("state", group.state())
                .with("coordinator", group.coordinator());
        return withLag(json, total).with("lag_seconds_partial", total.secondsPartial());
    }

    private static JsonObject withLag(JsonObject json, Lag lag) {
        return json.with("lag", lag.records()).with("lag_stale", lag.stale()).with("lag_seconds", lag.seconds());
    }

    private CompletableFuture<List<JsonObject>> summaries(List<GroupDescription> groups) {
        return lag.totals(groups)
                .thenApply(totals -> groups.stream()
                        .map(group -> heading(group, requireNonNull(totals.get(group.id())))
                                .with("members", group.members().size())
                                .with("topics", group.topics()))
                        .toList());
    }

    private static JsonObject details(GroupDescription group, GroupLag.Details lag) {
        Map<TopicPartition, String> readers = new HashMap<>();
        List<JsonObject> members = new ArrayList<>();
        for (GroupDescription.Member member : group.members()) {
            member.partitions().forEach(partition -> readers.put(partition, member.id()));
            members.add(JsonObject.of("member_id", member.id())
                    .with("client_id", member.clientId())
                    .with("host", member.host().replaceFirst("^/", ""))
                    .with("partitions", OffsetsJson.names(member.partitions())));
        }
        List<JsonObject> partitions = lag.rows().stream()
                .map(row -> withLag(
                                JsonObject.of("topic", row.partition().topic())
                                        .with("partition", row.partition().index())
                                        .with("committed", row.committed())
                                        .with("end_offset", row.endOffset()),
                                row.lag())
                        .with("member_id", readers.get(row.partition())))
                .toList();
        return heading(group, lag.total())
                .with("assignor", group.assignor())
                .with("members", members)
                .with("partitions", partitions);
    }
}
