package io.millrace.coordinator.group.offset;

import io.millrace.coordinator.group.model.Committer;
import io.millrace.coordinator.metadata.PartitionKey;
import io.millrace.coordinator.metadata.Topic;
import java.util.Collections;
import java.util.List;
import org.apache.kafka.common.protocol.Errors;

/**
 * Offsets to commit, for partitions that exist. It is answered with one error for each entry, in order.
 *
 * @param retentionMs how long to keep them, or {@link #DEFAULT_RETENTION}
 */
public record OffsetCommit(String groupId, Committer committer, long retentionMs, List<Entry> entries) {
    public static final long DEFAULT_RETENTION = -1;

    /**
     * One partition's offset.
     *
     * @param offset the next to read
     */
    public record Entry(Topic topic, int partition, long offset, int leaderEpoch, String metadata) {}

    public List<PartitionKey> partitions() {
        return entries.stream()
                .map(entry -> new PartitionKey(entry.topic().id(), entry.partition()))
                .toList();
    }

    public List<Errors> refusal(Errors error) {
        return Collections.nCopies(entries.size(), error);
    }
}
