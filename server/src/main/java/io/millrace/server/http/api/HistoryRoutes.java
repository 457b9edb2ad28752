package io.millrace.server.http.api;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.acl.ResourceType;
import io.millrace.server.client.Caller;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.TopicAdmin;
import io.millrace.server.client.admin.GroupAdmin;
import io.millrace.server.http.RouteRequest;
import io.millrace.server.http.json.Fields;
import io.millrace.server.http.json.Value;
import io.millrace.server.http.reply.JsonObject;
import io.millrace.server.http.reply.Response;
import io.millrace.server.node.history.ClusterEvent;
import io.millrace.server.node.history.ClusterHistory;
import io.millrace.server.node.history.HistorySample;
import io.millrace.server.node.history.Traffic;
import io.millrace.server.security.access.Access;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** The last hour of the cluster, of a topic or of a group, and recent events. */
record HistoryRoutes(ClusterClient client, ClusterHistory history) {
    private static final int DEFAULT_EVENTS = 200;

    CompletableFuture<Response> samples(RouteRequest request) {
        Fields query = request.query("topic", "group_id", "after");
        query.allowOneOf("topic", "group_id");
        long afterMs = query.find("after").map(Value::epochMs).orElse(0L);
        return figuresOf(query)
                .thenApply(figures -> Response.ok(JsonObject.of("period_ms", ClusterHistory.PERIOD.toMillis())
                        .with("now", client.loop().nowEpochMs())
                        .with(
                                "samples",
                                history.samples(afterMs)
                                        .map(sample ->
                                                figures.apply(JsonObject.of("time", sample.timeMs()), sample)))));
    }

    CompletableFuture<Response> events(RouteRequest request) {
        Fields query = request.query("topic", "limit");
        Optional<String> topic = query.find("topic").map(Value::text);
        topic.ifPresent(name -> request.caller().require(Operation.DESCRIBE, ResourceType.TOPIC, name));
        Access access = request.caller().access();
        Stream<ClusterEvent> shown = history.events().stream()
                .filter(event -> topic.isEmpty() || topic.get().equals(event.topic()))
                .filter(event -> event.topic() == null
                        ? access.allowsOnCluster(Operation.DESCRIBE)
                        : access.mayDescribeTopic(event.topic()))
                .limit(Page.limitOf(query, DEFAULT_EVENTS));
        return completedFuture(Response.ok(JsonObject.of("events", shown.map(HistoryRoutes::toJson))));
    }

    static JsonObject withTraffic(JsonObject json, Optional<Traffic> traffic) {
        return json.with(
                        "records_in_per_second", traffic.map(Traffic::recordsIn).orElse(null))
                .with("bytes_in_per_second", traffic.map(Traffic::bytesIn).orElse(null))
                .with("bytes_out_per_second", traffic.map(Traffic::bytesOut).orElse(null));
    }

    private CompletableFuture<BiFunction<JsonObject, HistorySample, JsonObject>> figuresOf(Fields query) {
        if (query.find("topic").isPresent()) {
            return new TopicAdmin(client)
                    .find(query.get("topic").name(TopicAdmin.MAX_NAME_CHARS), "topic")
                    .thenApply(topic -> (json, sample) -> withTraffic(json, sample.traffic(topic.id())));
        }
        if (query.find("group_id").isPresent()) {
            String groupId = ConsumerRoutes.groupIdOf(query);
            return seesWholeLagOf(groupId)
                    .thenApply(sees -> (json, sample) -> json.with(
                            "lag", sample.lag(groupId).filter(lag -> sees).orElse(null)));
        }
        client.caller().require(Operation.DESCRIBE, ResourceType.CLUSTER, ResourceType.CLUSTER_NAME);
        return completedFuture((json, sample) -> withTraffic(json, sample.traffic())
                .with("lag", sample.lag().orElse(null))
                .with(
                        "live_brokers",
                        sample.health().map(HistorySample.Health::liveBrokers).orElse(null))
                .with(
                        "under_replicated",
                        sample.health()
                                .map(HistorySample.Health::underReplicated)
                                .orElse(null))
                .with(
                        "offline",
                        sample.health().map(HistorySample.Health::offline).orElse(null)));
    }

    /** A group's history is one sum over all its topics, so it is only for those who may describe them all, or the cluster. */
    private CompletableFuture<Boolean> seesWholeLagOf(String groupId) {
        client.caller().require(Operation.DESCRIBE, ResourceType.GROUP, groupId);
        Access access = client.caller().access();
        if (access.allowsOnCluster(Operation.DESCRIBE)) return completedFuture(true);
        return new GroupAdmin(client.as(Caller.BROKER))
                .describe(List.of(groupId))
                .thenApply(found ->
                        !found.isEmpty() && found.get(0).topics().stream().allMatch(access::mayDescribeTopic));
    }

    private static JsonObject toJson(ClusterEvent event) {
        return JsonObject.of("time", event.timeMs())
                .with("kind", event.kind().name().toLowerCase(Locale.ROOT))
                .with("change", event.change())
                .with("reason", event.reason())
                .with("topic", event.topic())
                .with("partitions", event.partitions())
                .with("partition_count", event.partitionCount());
    }
}
