package io.millrace.coordinator.metadata.image;

import io.millrace.coordinator.metadata.record.BucketClaim;
import io.millrace.coordinator.metadata.record.Keys;
import io.millrace.coordinator.metadata.record.TierPointer;
import io.millrace.coordinator.metadata.record.TieredTopic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;

/** The part of an image that is about remote storage. */
public record TiersImage(MetadataImage image) {
    public Optional<TieredTopic> of(Uuid topicId) {
        return image.entry(Keys.TIERED_TOPICS + topicId).map(TieredTopic::decode);
    }

    /** Empty until the partition's leader has committed something. */
    public Optional<TierPointer> pointer(TopicIdPartition key) {
        return image.entry(Keys.of(Keys.TIER_POINTERS, key)).map(TierPointer::decode);
    }

    public Optional<BucketClaim> claim() {
        return image.entry(Keys.BUCKET_CLAIM).map(BucketClaim::decode);
    }

    /** Whether the cluster depends on anything that is in its bucket. */
    public boolean usesBucket() {
        return image.under(Keys.TIER_POINTERS).stream()
                        .anyMatch(entry ->
                                !TierPointer.decode(entry).stored().manifest().isEmpty())
                || topics().anyMatch(topic -> topic.inheritedPartitions() > 0);
    }

    public boolean isLive(String tierId) {
        return topics().anyMatch(topic -> topic.tierId().equals(tierId));
    }

    /** The tier ids whose objects are yet to be removed. */
    public List<String> deletions() {
        return image.under(Keys.TIER_DELETIONS).stream()
                .map(entry -> entry.key().substring(Keys.TIER_DELETIONS.length()))
                .toList();
    }

    private Stream<TieredTopic> topics() {
        return image.under(Keys.TIERED_TOPICS).stream().map(TieredTopic::decode);
    }
}
