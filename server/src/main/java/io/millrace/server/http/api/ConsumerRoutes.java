package io.millrace.server.http.api;

import static io.millrace.coordinator.acl.Operation.READ;
import static io.millrace.coordinator.acl.ResourceType.GROUP;
import static io.millrace.coordinator.acl.ResourceType.TOPIC;
import static java.util.stream.Collectors.toCollection;

import io.millrace.coordinator.group.model.GroupNames;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.TopicAdmin;
import io.millrace.server.client.admin.GroupAdmin;
import io.millrace.server.client.consumer.GroupConsumer;
import io.millrace.server.client.consumer.GroupConsumers;
import io.millrace.server.client.consumer.PollCursors;
import io.millrace.server.common.Futures;
import io.millrace.server.http.RouteRequest;
import io.millrace.server.http.json.Fields;
import io.millrace.server.http.json.Value;
import io.millrace.server.http.reply.HttpError;
import io.millrace.server.http.reply.JsonObject;
import io.millrace.server.http.reply.Response;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;

/** Reading as a member of a group. */
record ConsumerRoutes(ClusterClient client, GroupConsumers groupConsumers) {
    private static final int DEFAULT_WAIT_MS = 2000;
    private static final int DEFAULT_IDLE_MS = 30_000;
    private static final int MIN_IDLE_MS = 1000;
    private static final int MAX_IDLE_MS = 3_600_000;

    CompletableFuture<Response> subscribe(RouteRequest request) {
        Fields body = request.body("group_id", "topics", "auto_offset_reset", "isolation", "idle_timeout_ms");
        String groupId = groupIdOf(body);
        List<Value> topics = body.get("topics").items();
        if (topics.isEmpty()) throw HttpError.invalid("topics", "is empty. Name at least one topic.");
        var options = new GroupConsumer.Options(
                groupId,
                topics.stream()
                        .map(topic -> topic.name(TopicAdmin.MAX_NAME_CHARS))
                        .collect(toCollection(TreeSet::new)),
                body.oneOf("auto_offset_reset", "earliest", "latest").equals("latest"),
                ReadOptions.isolationOf(body),
                Duration.ofMillis(body.integer("idle_timeout_ms", MIN_IDLE_MS, MAX_IDLE_MS, DEFAULT_IDLE_MS)));
        requireReadable(options);
        return Futures.inTurn(topics, topic -> new TopicAdmin(client).find(topic.text(), topic.path()))
                .thenCompose(exist -> groupConsumers.subscribe(request.caller(), options))
                .thenApply(member -> Response.ok(JsonObject.of("consumer_id", member.id())
                        .with("group_id", groupId)
                        .with("partitions", OffsetsJson.names(member.partitions()))));
    }

    CompletableFuture<Response> poll(RouteRequest request) {
        Fields query = fieldsOfPoll(request);
        ReadOptions options = ReadOptions.of(query, DEFAULT_WAIT_MS);
        String cursor = query.find("cursor").map(ConsumerRoutes::cursorOf).orElse("");
        String groupId = groupIdOf(query);
        request.caller().require(READ, GROUP, groupId);
        GroupConsumer member = groupConsumers.get(request.caller(), groupId, consumerIdOf(query));
        requireReadable(member.options());
        return Futures.startOn(member.loop(), () -> pollOnItsLoop(request, member, cursor, options));
    }

    private static CompletableFuture<Response> pollOnItsLoop(
            RouteRequest request, GroupConsumer member, String cursor, ReadOptions options) {
        GroupConsumer.Poll poll = member.poll(cursor, options.limits(), options.maxWait());
        request.onLost(member.loop(), poll::abandon);
        poll.abandonIfReplacedWhile(request::isInputShutdown);
        return poll.start()
                .thenApply(reply -> Response.ok(options.toJson(reply.items())
                        .with("cursor", reply.cursor())
                        .with("errors", reply.failures().stream().map(ConsumerRoutes::toJson))));
    }

    static JsonObject toJson(GroupConsumer.Failure failure) {
        HttpError error = HttpError.of(failure.error());
        return error.toJson()
                .with("status", error.status())
                .withAny("topic", failure.topic())
                .withAny("partition", failure.partition());
    }

    CompletableFuture<Response> commit(RouteRequest request) {
        Fields body = fieldsOfCommit(request);
        String groupId = groupIdOf(body);
        request.caller().require(READ, GROUP, groupId);
        return OffsetsJson.read(body.get("offsets"), client)
                .thenApply(offsets -> {
                    OffsetsJson.requireReadable(offsets, request.caller());
                    return offsets;
                })
                .thenCompose(offsets -> groupConsumers
                        .find(request.caller(), groupId, consumerIdOf(body))
                        .map(member -> member.commit(offsets).thenAccept(ConsumerRoutes::requireNone))
                        .orElseGet(() -> new GroupAdmin(client)
                                .describe(groupId)
                                .thenCompose(
                                        exists -> groupConsumers.commitAsOutsider(request.caller(), groupId, offsets)))
                        .thenApply(committed -> OffsetsJson.reply(offsets)));
    }

    CompletableFuture<Response> leave(RouteRequest request) {
        Fields body = fieldsOfLeave(request);
        GroupConsumer member = groupConsumers.get(request.caller(), groupIdOf(body), consumerIdOf(body));
        return groupConsumers.leave(member).thenApply(left -> Response.ok(JsonObject.of("left", member.id())));
    }

    static Fields fieldsOfPoll(RouteRequest request) {
        return request.query("group_id", "consumer_id", "cursor", "max_bytes", "max_records", "wait_ms", "encoding");
    }

    static Fields fieldsOfCommit(RouteRequest request) {
        return request.body("group_id", "consumer_id", "offsets");
    }

    static Fields fieldsOfLeave(RouteRequest request) {
        return request.body("group_id", "consumer_id");
    }

    private void requireReadable(GroupConsumer.Options options) {
        client.caller().require(READ, GROUP, options.groupId());
        options.topics().forEach(topic -> client.caller().require(READ, TOPIC, topic));
    }

    private static String cursorOf(Value cursor) {
        if (!PollCursors.isWellFormed(cursor.text())) throw cursor.mustBe("the cursor of a poll's reply, as it came");
        return cursor.text();
    }

    static String groupIdOf(Fields fields) {
        return fields.get("group_id").name(GroupNames.MAX_LENGTH);
    }

    static Optional<String> consumerIdOf(Fields fields) {
        return fields.find("consumer_id").map(value -> value.name(GroupNames.MAX_LENGTH));
    }

    private static void requireNone(GroupConsumer.Refusals refusals) {
        requireNone(
                refusals.notAssigned(),
                "not_assigned",
                named -> "This consumer does not hold " + named
                        + ", so whoever does will read on from the last commit.");
        requireNone(
                refusals.rewound(),
                "rewound",
                named -> "The group was rewound in " + named + ", and no poll has reached this offset since.");
    }

    private static void requireNone(SortedSet<TopicPartition> refused, String code, UnaryOperator<String> cause) {
        if (refused.isEmpty()) return;
        String named = refused.first() + (refused.size() > 1 ? " and " + (refused.size() - 1) + " more" : "");
        throw new HttpError(
                409,
                code,
                "offsets." + refused.first(),
                cause.apply(named) + " Any other offsets were committed. Carry on polling.");
    }
}
