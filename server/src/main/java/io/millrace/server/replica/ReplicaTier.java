package io.millrace.server.replica;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.TierPointer;
import io.millrace.coordinator.metadata.record.TieredTopic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.log.model.ManifestSummary;
import io.millrace.log.model.ProducerStatus;
import io.millrace.log.partition.PartitionLog;
import org.jspecify.annotations.Nullable;

/**
 * What the metadata says of a partition's remote storage.
 *
 * @param pointer null until its leader has committed one
 */
public record ReplicaTier(
        TieredTopic topic, int partition, @Nullable TierPointer pointer) {
    /** Null if the topic has no remote storage. */
    public static @Nullable ReplicaTier of(MetadataImage image, TopicIdPartition key) {
        return image.tiers()
                .of(key.topicId())
                .map(topic -> new ReplicaTier(
                        topic, key.partition(), image.tiers().pointer(key).orElse(null)))
                .orElse(null);
    }

    public boolean isInherited() {
        return partition < topic.inheritedPartitions();
    }

    /** Whether only the bucket can say what it holds. */
    public boolean isUnknown() {
        return pointer == null && isInherited();
    }

    public ManifestSummary stored() {
        return pointer == null ? ManifestSummary.NONE : pointer.stored();
    }

    public boolean hasRecords() {
        return pointer != null && pointer.hasRecords();
    }

    public long startOffset() {
        return pointer == null ? 0 : pointer.startOffset();
    }

    public long endOffset() {
        return pointer == null ? 0 : pointer.endOffset();
    }

    /** Whether the last remote segment was written by the cluster that the topic was restored from. */
    public boolean endsInOtherCluster() {
        return topic.isRestored() && isInherited() && stored().lastEpoch() < topic.epochFloor();
    }

    /** Whether a leader with this log may start as it is. Only an unclean election, a recovery or a restore says no. */
    public boolean fits(PartitionLog log) {
        return !isUnknown() && isContinuedBy(log) && log.producers().stream().noneMatch(this::hasLostItsMarker);
    }

    /** Whether the log reaches the end of the remote segments, and agrees with them there. */
    public boolean isContinuedBy(PartitionLog log) {
        long endOffset = endOffset();
        if (log.endOffset() < endOffset) return false;
        if (!hasRecords() || log.startOffset() > endOffset) return true;
        int epoch = log.epochAt(endOffset - 1);
        return epoch == stored().lastEpoch() || (epoch < 0 && log.endOffset() > endOffset);
    }

    /** A transaction is uploaded only once its marker is committed, so a log in which it is still open has lost that. */
    public boolean hasLostItsMarker(ProducerStatus producer) {
        return startOffset() <= producer.transactionFirstOffset() && producer.transactionFirstOffset() < endOffset();
    }
}
