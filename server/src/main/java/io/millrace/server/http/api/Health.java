package io.millrace.server.http.api;

import io.millrace.coordinator.metadata.PartitionState;
import io.millrace.server.http.json.JsonObject;

/** Counts partitions by how they are doing. */
final class Health {
    private int partitions;
    private int underReplicated;
    private int offline;

    void add(PartitionState state) {
        partitions++;
        if (!state.hasLeader()) offline++;
        else if (state.isr().size() < state.replicas().size()) underReplicated++;
    }

    JsonObject addTo(JsonObject json) {
        return json.with("partitions", partitions)
                .with("under_replicated", underReplicated)
                .with("offline", offline);
    }
}
