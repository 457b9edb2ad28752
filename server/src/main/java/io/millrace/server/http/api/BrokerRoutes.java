package io.millrace.server.http.api;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.metadata.Brokers;
import io.millrace.coordinator.metadata.Image;
import io.millrace.coordinator.metadata.Incarnation;
import io.millrace.coordinator.metadata.PartitionState;
import io.millrace.coordinator.metadata.Topic;
import io.millrace.server.http.Request;
import io.millrace.server.http.Response;
import io.millrace.server.http.cluster.ClusterClient;
import io.millrace.server.http.json.JsonObject;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/** The cluster as this broker's image shows it. */
record BrokerRoutes(ClusterClient client) {
    CompletableFuture<Response> list(Request request) {
        request.query();
        Image image = client.image();
        var health = new Health();
        Map<Integer, Integer> leaders = new HashMap<>();
        Map<Integer, Integer> replicas = new HashMap<>();
        for (Topic topic : image.topics()) {
            for (int index = 0; index < topic.partitionCount(); index++) {
                PartitionState state = image.partition(topic, index);
                health.add(image, topic, index);
                leaders.merge(state.leader(), 1, Integer::sum);
                state.replicas().forEach(id -> replicas.merge(id, 1, Integer::sum));
            }
        }
        Map<Integer, Incarnation> known = new TreeMap<>();
        image.brokers().admitted().forEach(broker -> known.put(broker.nodeId(), broker));
        image.brokers().registered().forEach(broker -> known.put(broker.nodeId(), broker.incarnation()));
        List<JsonObject> brokers = known.values().stream()
                .map(broker -> describe(broker, image.brokers())
                        .with("leaders", leaders.getOrDefault(broker.nodeId(), 0))
                        .with("replicas", replicas.getOrDefault(broker.nodeId(), 0)))
                .toList();
        JsonObject cluster = JsonObject.of("cluster_id", image.clusterId().orElse(null))
                .with("node_id", client.nodeId())
                .with(
                        "controller",
                        image.controllerId().isPresent() ? image.controllerId().getAsInt() : null)
                .with("topics", image.topics().size());
        return completedFuture(Response.ok(health.addTo(cluster).with("brokers", brokers)));
    }

    private static JsonObject describe(Incarnation broker, Brokers brokers) {
        var listeners = new JsonObject();
        broker.endpoints().forEach(endpoint -> listeners.with(endpoint.listenerName(), endpoint.address()));
        return JsonObject.of("id", broker.nodeId())
                .with("state", stateOf(broker, brokers))
                .with("rack", broker.rack())
                .with("listeners", listeners);
    }

    private static String stateOf(Incarnation broker, Brokers brokers) {
        if (brokers.registration(broker.nodeId()).isEmpty()) return "down";
        if (!brokers.isAdmitted(broker)) return "joining";
        return brokers.isLive(broker.nodeId()) ? "live" : "leaving";
    }
}
