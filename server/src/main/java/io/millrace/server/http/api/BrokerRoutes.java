package io.millrace.server.http.api;

import static io.millrace.coordinator.acl.Operation.DESCRIBE;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.Incarnation;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.store.StoreHealth;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.TopicAdmin;
import io.millrace.server.http.RouteRequest;
import io.millrace.server.http.reply.JsonObject;
import io.millrace.server.http.reply.Response;
import io.millrace.server.replica.tier.TierManager;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/** The cluster as this broker's image shows it. One who may not describe the cluster gets counts of their own topics. */
record BrokerRoutes(ClusterClient client, TierManager tiers) {
    CompletableFuture<Response> list(RouteRequest request, StoreHealth store) {
        request.query();
        MetadataImage image = client.image();
        boolean seesAll = client.caller().access().allowsOnCluster(DESCRIBE);
        Collection<Topic> topics = seesAll ? image.topics() : new TopicAdmin(client).visibleIn(image);
        var counts = new ReplicaCounts(image, topics, store);
        Map<Integer, Incarnation> known = new TreeMap<>();
        image.brokers().admitted().forEach(broker -> known.put(broker.nodeId(), broker));
        image.brokers().registered().forEach(broker -> known.put(broker.nodeId(), broker.incarnation()));
        List<JsonObject> brokers = known.values().stream()
                .map(broker ->
                        counts.describe(broker).with("listeners", seesAll ? listenersOf(broker) : new JsonObject()))
                .toList();
        JsonObject cluster = JsonObject.of("cluster_id", image.clusterId().orElse(null))
                .with("node_id", client.nodeId())
                .with(
                        "controller",
                        image.controllerId().isPresent() ? image.controllerId().getAsInt() : null)
                .with("stale_seconds", store.isFailing() ? store.failingFor().toSeconds() : null)
                .with("topics", topics.size());
        counts.health().addTo(cluster, store);
        HealthReport.of(image, counts, store, tiers.problem(), seesAll).addTo(cluster);
        return completedFuture(Response.ok(cluster.with("brokers", brokers)));
    }

    private static JsonObject listenersOf(Incarnation broker) {
        var listeners = new JsonObject();
        broker.endpoints().forEach(endpoint -> listeners.with(endpoint.listenerName(), endpoint.address()));
        return listeners;
    }
}
