package io.millrace.coordinator.metadata;

import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.util.concurrent.CompletableFuture;

/** Asks the store, and not the image, who leads a partition. */
public final class LeadershipCheck {
    private LeadershipCheck() {}

    /** Whether the partition still had this leader epoch at some time after the call. Fails as {@link MetadataManager#update} does. */
    public static CompletableFuture<Boolean> isCurrent(
            MetadataManager metadata, TopicIdPartition key, int leaderEpoch) {
        return metadata.update(image -> {
            if (image.partition(key)
                    .filter(state -> state.leaderEpoch() == leaderEpoch)
                    .isEmpty()) return UpdateResult.none(false);
            return new MetadataUpdate(image).relyingOnPartition(key).yielding(true);
        });
    }
}
