package io.millrace.server.replica;

import io.millrace.coordinator.metadata.PartitionKey;
import io.millrace.coordinator.metadata.Topic;
import io.millrace.log.partition.PartitionId;
import java.util.UUID;
import org.apache.kafka.common.Uuid;

/** Translates between the metadata's name for a partition and the log's, which knows no Kafka class. */
final class PartitionIds {
    private PartitionIds() {}

    static PartitionId of(Topic topic, int partition) {
        return new PartitionId(
                new UUID(topic.id().getMostSignificantBits(), topic.id().getLeastSignificantBits()),
                topic.name(),
                partition);
    }

    static PartitionKey key(PartitionId id) {
        return new PartitionKey(
                new Uuid(id.topicId().getMostSignificantBits(), id.topicId().getLeastSignificantBits()),
                id.partition());
    }
}
