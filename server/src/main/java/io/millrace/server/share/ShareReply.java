package io.millrace.server.share;

import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.server.replica.PartitionRefusal;
import java.util.Map;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * The answer to a {@link ShareRequest}.
 *
 * @param refusal of the request as a whole
 */
public record ShareReply(
        @Nullable PartitionRefusal refusal, int lockDurationMs, Map<TopicIdPartition, Partition> partitions) {
    /** One partition's part. A fetch without a session that only waits names those that have records. */
    public static final class Partition {
        public Errors acknowledgeError = Errors.NONE;
        public @Nullable PartitionRefusal refusal;
        public @Nullable Grant grant;
    }

    public static ShareReply refusing(PartitionRefusal refusal) {
        return new ShareReply(refusal, 0, Map.of());
    }

    Partition of(TopicIdPartition partition) {
        return partitions.computeIfAbsent(partition, absent -> new Partition());
    }
}
