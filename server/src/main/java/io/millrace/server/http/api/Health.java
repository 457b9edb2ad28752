package io.millrace.server.http.api;

import io.millrace.coordinator.metadata.Image;
import io.millrace.coordinator.metadata.Topic;
import io.millrace.server.http.reply.JsonObject;

/** Counts partitions by how they are doing. */
final class Health {
    private int partitions;
    private int underReplicated;
    private int offline;

    void add(Image image, Topic topic, int partition) {
        partitions++;
        if (!image.partition(topic, partition).hasLeader()) offline++;
        if (image.isUnderReplicated(topic, partition)) underReplicated++;
    }

    JsonObject addTo(JsonObject json) {
        return json.with("partitions", partitions)
                .with("under_replicated", underReplicated)
                .with("offline", offline);
    }
}
