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
        return of(new PartitionKey(topic.id(), partition), topic.name());
    }

    static PartitionId of(PartitionKey key, String topicName) {
        return new PartitionId(
                new UUID(key.topicId().getMostSignificantBits(), key.topicId().getLeastSignificantBits()),
                topicName,
                key.partition());
    }

    static PartitionKey key(PartitionId id) {
        return new PartitionKey(
                new Uuid(id.topicId().getMostSignificantBits(), id.topicId().getLeastSignificantBits()),
                id.partition());
    }
}
