package io.millrace.coordinator.group.record;

import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.metadata.record.TopicPartition;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The latest value of one key. A null {@code value} deletes the key. */
public interface GroupRecord {
    String groupId();

    @Nullable
    Object value();

    record Offset(
            String groupId, TopicPartition key, @Nullable CommittedOffset value) implements GroupRecord {}

    record Classic(String groupId, @Nullable ClassicSnapshot value) implements GroupRecord {}

    /** A KIP-848 group is spread over many keys, so that a change to one member rewrites no other. */
    sealed interface OfConsumerGroup extends GroupRecord {}

    /** Deleting this deletes the group. */
    record Epoch(String groupId, @Nullable GroupEpoch value) implements OfConsumerGroup {}

    record Assigned(String groupId, @Nullable TargetEpoch value) implements OfConsumerGroup {}

    sealed interface OfMember extends OfConsumerGroup {
        String memberId();
    }

    /** Deleting this deletes the member. */
    record Profile(
            String groupId, String memberId, @Nullable MemberMetadata value) implements OfMember {}

    record Target(String groupId, String memberId, @Nullable Set<TopicIdPartition> value) implements OfMember {}

    record Held(String groupId, String memberId, @Nullable CurrentAssignment<TopicIdPartition> value)
            implements OfMember {}
}
