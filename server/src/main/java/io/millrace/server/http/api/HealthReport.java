package io.millrace.server.http.api;

import io.millrace.coordinator.metadata.image.BrokersImage;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.Incarnation;
import io.millrace.coordinator.store.StoreHealth;
import io.millrace.server.http.reply.JsonObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Whether the cluster is healthy, and if not, why. The command line and the console both show it.
 *
 * @param problems one sentence for each; the cluster is healthy if there are none
 * @param warnings what needs an operator, though it harms no partition yet
 */
record HealthReport(List<String> problems, List<String> warnings) {
    /** @param seesCluster whether the caller may learn the store's addresses and size, and the bucket's name */
    static HealthReport of(
            MetadataImage image,
            ReplicaCounts counts,
            StoreHealth store,
            Optional<String> bucketProblem,
            boolean seesCluster) {
        List<String> problems = new ArrayList<>();
        List<String> warnings = new ArrayList<>();
        if (store.isFailing()) {
            String cause = seesCluster ? store.failure() : "the metadata store takes no writes";
            problems.add("Nothing can fail over, and the state of partitions is unknown, because " + cause + ".");
        }
        if (seesCluster) store.warning().ifPresent(warning -> warnings.add(warning + "."));
        bucketProblem
                .map(cause -> "Remote storage cannot be used" + (seesCluster ? ": " + cause : "."))
                .ifPresent((image.tiers().usesBucket() ? problems : warnings)::add);
        if (image.controllerId().isEmpty()) problems.add("No broker is the controller.");
        BrokersImage brokers = image.brokers();
        for (Incarnation broker : brokers.admitted()) {
            int nodeId = broker.nodeId();
            if (brokers.registration(nodeId).isPresent()) continue;
            if (counts.replicasOn(nodeId) > 0) problems.add("Broker " + nodeId + " is down.");
            else if (!brokers.isDraining(nodeId)) warnings.add("Broker " + nodeId + " is down.");
        }
        if (!store.isFailing()) problems.addAll(counts.health().problems());
        return new HealthReport(problems, warnings);
    }

    JsonObject addTo(JsonObject json) {
        return json.with("healthy", problems.isEmpty())
                .with("problems", problems)
                .with("warnings", warnings);
    }
}
