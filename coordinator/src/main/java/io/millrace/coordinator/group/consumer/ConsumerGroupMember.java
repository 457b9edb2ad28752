package io.millrace.coordinator.group.consumer;

import io.millrace.coordinator.group.record.CurrentAssignment;
import io.millrace.coordinator.group.record.MemberMetadata;
import io.millrace.coordinator.group.record.MemberProtocol;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.util.List;
import java.util.Set;

/** The three records that a member has, together. */
record ConsumerGroupMember(
        String id,
        MemberMetadata metadata,
        Set<TopicIdPartition> target,
        CurrentAssignment<TopicIdPartition> assignment) {
    static ConsumerGroupMember blank(String id) {
        return new ConsumerGroupMember(id, MemberMetadata.BLANK, Set.of(), CurrentAssignment.none());
    }

    int epoch() {
        return assignment.epoch();
    }

    boolean isClassic() {
        return metadata.classic() != null;
    }

    /** Empty unless it is classic. */
    List<MemberProtocol> protocols() {
        return metadata.classic() == null ? List.of() : metadata.classic().protocols();
    }
}
