package io.millrace.coordinator.group.record;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The records of a Streams group, which is spread over many keys as a KIP-848 group is. */
public sealed interface StreamsRecord extends GroupRecord {
    /**
     * Counts the changes that call for a new assignment.
     *
     * @param inputsHash of the topics and settings that an assignment depends on, by which a change to them is noticed
     * @param shutdownBy the member that has asked the whole application to stop
     */
    record Metadata(int epoch, long inputsHash, @Nullable String shutdownBy) {}

    /** Deleting this deletes the group. */
    record Epoch(String groupId, @Nullable Metadata value) implements StreamsRecord {}

    record Topology(String groupId, @Nullable StreamsTopology value) implements StreamsRecord {}

    record Assigned(String groupId, @Nullable TargetEpoch value) implements StreamsRecord {}

    sealed interface OfStreamsMember extends StreamsRecord {
        String memberId();
    }

    /** Deleting this deletes the member. */
    record Profile(
            String groupId, String memberId, @Nullable StreamsMemberMetadata value) implements OfStreamsMember {}

    record Target(String groupId, String memberId, @Nullable Set<Task> value) implements OfStreamsMember {}

    record Held(String groupId, String memberId, @Nullable CurrentAssignment<Task> value) implements OfStreamsMember {}
}
