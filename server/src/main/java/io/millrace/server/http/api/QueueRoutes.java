package io.millrace.server.http.api;

import static io.millrace.coordinator.acl.Operation.ALTER_CONFIGS;
import static io.millrace.coordinator.acl.Operation.DESCRIBE_CONFIGS;
import static io.millrace.coordinator.acl.Operation.READ;
import static io.millrace.coordinator.acl.ResourceType.GROUP;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.ConfigScope;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import io.millrace.server.client.TopicAdmin;
import io.millrace.server.client.admin.GroupAdmin;
import io.millrace.server.client.admin.GroupLag;
import io.millrace.server.client.admin.QueueAdmin;
import io.millrace.server.client.admin.QueueDescription;
import io.millrace.server.client.producer.InternalProducer;
import io.millrace.server.client.queue.Redrive;
import io.millrace.server.common.QueueFigures;
import io.millrace.server.common.Quote;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.QueueSettings;
import io.millrace.server.config.view.QueueConfig;
import io.millrace.server.http.RouteRequest;
import io.millrace.server.http.json.Value;
import io.millrace.server.http.reply.HttpError;
import io.millrace.server.http.reply.JsonObject;
import io.millrace.server.http.reply.Response;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData.AlterConfigsResource;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData.AlterableConfig;
import org.apache.kafka.common.message.IncrementalAlterConfigsResponseData;

/** Looking at queues, changing their settings, and redriving their dead letters. */
record QueueRoutes(ClusterClient client, BrokerConfig config, GroupLag lag, InternalProducer producer) {
    private static final int DEFAULT_LIMIT = 100;
    private static final byte GROUP_RESOURCE = 32;
    private static final byte SET = 0;
    private static final byte DELETE = 1;

    CompletableFuture<Response> list(RouteRequest request) {
        var query = Page.Query.of(request.query("search", "after", "limit"), DEFAULT_LIMIT);
        return new GroupAdmin(client).list(GroupAdmin.QUEUES).thenCompose(listing -> {
            Page<String> page = query.cut(listing.ids(), id -> id);
            return new QueueAdmin(client, lag)
                    .describe(page.items(), /* withDead= */ false)
                    .thenApply(queues -> Response.ok(page.toJson(
                                    "queues",
                                    queues.stream().map(QueueRoutes::summary).toList())
                            .with("complete", listing.complete())));
        });
    }

    CompletableFuture<Response> describe(RouteRequest request) {
        request.query();
        return new QueueAdmin(client, lag).describe(request.segment("group_id")).thenApply(queue -> {
            JsonObject json = summary(queue)
                    .with("partitions", queue.partitions().stream().map(QueueRoutes::toJson));
            return Response.ok(
                    request.caller().access().allows(DESCRIBE_CONFIGS, GROUP, queue.id())
                            ? withSettings(json, queue.id())
                            : json);
        });
    }

    CompletableFuture<Response> configure(RouteRequest request) {
        String groupId = request.segment("group_id");
        var resource =
                new AlterConfigsResource().setResourceType(GROUP_RESOURCE).setResourceName(groupId);
        request.body("config")
                .get("config")
                .entries()
                .forEach((name, value) -> resource.configs()
                        .add(new AlterableConfig()
                                .setName(name)
                                .setConfigOperation(value.isNull() ? DELETE : SET)
                                .setValue(value.isNull() ? null : value.scalar())));
        request.caller().require(ALTER_CONFIGS, GROUP, groupId);
        var change = new IncrementalAlterConfigsRequestData();
        change.resources().add(resource);
        return client.sendHere(change, IncrementalAlterConfigsResponseData.class)
                .thenApply(reply -> {
                    ClusterError.check(
                            reply.responses().get(0).errorCode(),
                            reply.responses().get(0).errorMessage());
                    return Response.ok(withSettings(JsonObject.of("group_id", groupId), groupId));
                });
    }

    CompletableFuture<Response> redrive(RouteRequest request) {
        String groupId = request.segment("group_id");
        long beforeMs = request.body("before")
                .find("before")
                .map(Value::epochMs)
                .orElse(client.loop().nowEpochMs() + 1);
        request.caller().require(READ, GROUP, groupId);
        String letters = QueueConfig.of(config, client.image(), groupId).deadLetterTopic();
        if (letters.isEmpty()) {
            throw new HttpError(
                    409,
                    "no_dead_letter_topic",
                    "group_id",
                    "The queue " + Quote.of(groupId) + " has no " + QueueSettings.DEAD_LETTER_TOPIC.name()
                            + ". Its description has the offsets of its dead jobs, which can be read from the topic.");
        }
        return new TopicAdmin(client)
                .find(letters, "group_id")
                .thenCompose(new Redrive(client, producer, groupId, beforeMs)::run)
                .thenApply(result -> Response.ok(JsonObject.of("redriven", result.redriven())
                        .with("skipped", result.skipped())
                        .with("more", result.hasMore())
                        .with("before", beforeMs)));
    }

    private JsonObject withSettings(JsonObject json, String groupId) {
        MetadataImage image = client.image();
        return json.with("config", new TreeMap<>(image.configs(ConfigScope.group(groupId))))
                .with(
                        "dead_letter_problem",
                        QueueConfig.of(config, image, groupId)
                                .deadLetterFault(config, image)
                                .orElse(null));
    }

    private static JsonObject summary(QueueDescription queue) {
        JsonObject json = JsonObject.of("group_id", queue.id())
                .with("coordinator", queue.coordinator())
                .with("members", queue.members())
                .with(
                        "topics",
                        queue.partitions().stream()
                                .map(row -> row.partition().topic())
                                .distinct());
        return withFigures(json, queue).with("partitions_at_limit", queue.partitionsAtLimit());
    }

    private static JsonObject toJson(QueueDescription.Row row) {
        JsonObject json = JsonObject.of("topic", row.partition().topic())
                .with("partition", row.partition().index());
        QueueFigures figures = row.figures();
        return withFigures(json, new QueueDescription("", -1, 0, List.of(row)))
                .with("oldest_offset", figures.oldestOffset() < 0 ? null : figures.oldestOffset())
                .with("at_limit", figures.isAtLimit())
                .with(
                        "recent_dead",
                        figures.recentDead().stream()
                                .map(range -> JsonObject.of("first_offset", range.first())
                                        .with("last_offset", range.last())
                                        .with("delivery_count", range.value())));
    }

    private static JsonObject withFigures(JsonObject json, QueueDescription queue) {
        return json.with("waiting", queue.total(QueueFigures::waiting))
                .with("in_flight", queue.total(QueueFigures::inFlight))
                .with("retrying", queue.total(QueueFigures::retrying))
                .with("archiving", queue.total(QueueFigures::archiving))
                .with("dead", queue.total(QueueFigures::dead))
                .with("expired", queue.total(QueueFigures::expired))
                .with("oldest_seconds", queue.oldestSeconds());
    }
}
