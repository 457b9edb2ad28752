package io.millrace.server.http.api;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.acl.ResourceType;
import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.Incarnation;
import io.millrace.coordinator.metadata.record.LoadReport;
import io.millrace.coordinator.metadata.record.Reassignment;
import io.millrace.coordinator.metadata.record.ReplicaLoad;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.store.StoreHealth;
import io.millrace.coordinator.store.StoreTransaction;
import io.millrace.server.client.TopicAdmin;
import io.millrace.server.common.Quote;
import io.millrace.server.http.RouteRequest;
import io.millrace.server.http.reply.HttpError;
import io.millrace.server.http.reply.JsonObject;
import io.millrace.server.http.reply.Response;
import io.millrace.server.security.access.Access;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Shows how evenly the brokers are loaded, and controls the balancer. */
record BalanceRoutes(MetadataManager metadata, MoveProgress progress) {
    CompletableFuture<Response> show(RouteRequest request, StoreHealth store) {
        int limit = Page.limitOf(request.query("limit"), 100);
        MetadataImage image = metadata.image();
        var counts = new ReplicaCounts(image, image.topics(), store);
        Predicate<Topic> isShown = topic -> request.caller().access().mayDescribeTopic(topic.name());
        Map<TopicIdPartition, Reassignment> moves = image.reassignments();
        List<JsonObject> brokers = image.brokers().admitted().stream()
                .map(broker -> describe(broker, counts, image))
                .toList();
        Map<TopicIdPartition, Reassignment> shownMoves = new LinkedHashMap<>();
        moves.entrySet().stream()
                .filter(move ->
                        image.topic(move.getKey().topicId()).filter(isShown).isPresent())
                .limit(limit)
                .forEach(move -> shownMoves.put(move.getKey(), move.getValue()));
        List<String> pinned = image.topics().stream()
                .filter(image::isPinned)
                .filter(isShown)
                .limit(limit)
                .map(Topic::name)
                .toList();
        return progress.describe(shownMoves, image)
                .thenApply(described -> Response.ok(JsonObject.of("brokers", brokers)
                        .with("moving", moves.size())
                        .with("moves", described)
                        .with("pinned", pinned)));
    }

    CompletableFuture<Response> drain(RouteRequest request) {
        return change(request, JsonObject.of("draining", true), (image, update) -> {
            int nodeId = brokerOf(request, image, update);
            // Or two drains at once could each count on the other's broker.
            brokersToRemain(nodeId, image, request.caller().access()).forEach(update::relyingOnDrain);
            return update.drain(nodeId);
        });
    }

    CompletableFuture<Response> undrain(RouteRequest request) {
        return change(
                request,
                JsonObject.of("draining", false),
                (image, update) -> update.undrain(brokerOf(request, image, update)));
    }

    CompletableFuture<Response> pin(RouteRequest request) {
        return change(
                request, JsonObject.of("pinned", true), (image, update) -> update.pin(topicOf(request, image, update)));
    }

    CompletableFuture<Response> unpin(RouteRequest request) {
        return change(
                request,
                JsonObject.of("pinned", false),
                (image, update) -> update.unpin(topicOf(request, image, update)));
    }

    private CompletableFuture<Response> change(
            RouteRequest request, JsonObject reply, BiFunction<MetadataImage, MetadataUpdate, MetadataUpdate> edit) {
        request.query();
        return metadata.update(image -> {
            var update = new MetadataUpdate(image);
            try {
                return edit.apply(image, update).yielding(Response.ok(reply));
            } catch (HttpError refusal) {
                // The store confirms what the refusal relies on, so an old image cannot cause it.
                return update.yielding(refusal.toResponse());
            }
        });
    }

    /** Enough other brokers for every topic. Refuses the drain if there are too few. */
    private static List<Integer> brokersToRemain(int nodeId, MetadataImage image, Access access) {
        List<Integer> others = image.brokers().admitted().stream()
                .map(Incarnation::nodeId)
                .filter(other -> other != nodeId && !image.brokers().isDraining(other))
                .toList();
        if (others.isEmpty()) throw tooFew("No other broker would be left. Add one first.");
        int needed = 1;
        for (Topic topic : image.topics()) {
            int factor = IntStream.range(0, topic.partitionCount())
                    .map(partition -> image.replicationFactor(topic, partition))
                    .max()
                    .orElseThrow();
            if (factor > others.size() && !topic.isInternal()) {
                String named = access.mayDescribeTopic(topic.name())
                        ? "The topic " + topic.name()
                        : "A topic that you may not describe";
                throw tooFew(named + " has " + factor + " replicas, and " + others.size()
                        + " broker(s) would be left. Add a broker, or lower the topic's replication factor first.");
            }
            needed = Math.max(needed, factor);
        }
        return others.stream()
                .limit(Math.min(needed, StoreTransaction.MAX_OPERATIONS - 1))
                .toList();
    }

    private static HttpError tooFew(String message) {
        return new HttpError(409, "too_few_brokers", message);
    }

    private static int brokerOf(RouteRequest request, MetadataImage image, MetadataUpdate update) {
        String id = request.segment("id");
        if (id.matches("0|[1-9]\\d{0,9}") && Long.parseLong(id) <= Integer.MAX_VALUE) {
            int nodeId = Integer.parseInt(id);
            if (image.brokers().admission(nodeId).isPresent()) return nodeId;
            update.relyingOnAdmission(nodeId);
        }
        throw new HttpError(
                404,
                "unknown_broker",
                "id",
                "The cluster has no broker " + Quote.of(id) + ". GET /brokers lists them.");
    }

    private static Topic topicOf(RouteRequest request, MetadataImage image, MetadataUpdate update) {
        String name = request.segment("topic");
        request.caller().require(Operation.DESCRIBE, ResourceType.TOPIC, name);
        update.relyingOnTopic(name);
        return image.topic(name).orElseThrow(() -> HttpError.of(TopicAdmin.unknown(name)));
    }

    private static JsonObject describe(Incarnation broker, ReplicaCounts counts, MetadataImage image) {
        int nodeId = broker.nodeId();
        // A broker's last report stays in the image after it has gone, and its first has measured no replica yet.
        Optional<ReplicaLoad> load = image.brokers()
                .registration(nodeId)
                .flatMap(running -> image.loadReport(nodeId))
                .filter(report -> report.replicasFingerprint() != 0 || counts.replicasOn(nodeId) == 0)
                .map(LoadReport::total);
        return counts.describe(broker)
                .with("stranded", counts.strandedOn(nodeId))
                .with("disk_bytes", load.map(ReplicaLoad::diskBytes).orElse(null))
                .with("bytes_per_second", load.map(ReplicaLoad::bytesPerSecond).orElse(null));
    }
}
