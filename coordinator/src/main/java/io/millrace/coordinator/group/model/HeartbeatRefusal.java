package io.millrace.coordinator.group.model;

import io.millrace.coordinator.group.record.CurrentAssignment;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Why a group with member epochs refuses a heartbeat, whatever its protocol. */
public record HeartbeatRefusal(Errors error, String message) {
    /** For an error of {@link MemberTable#identify}. */
    public static HeartbeatRefusal unidentified(Errors identity, String groupId, String memberId) {
        return new HeartbeatRefusal(
                identity,
                identity == Errors.FENCED_INSTANCE_ID
                        ? "Another consumer has taken over this group.instance.id."
                        : "Group " + groupId + " has no member " + memberId + ".");
    }

    public static HeartbeatRefusal fenced(int memberEpoch, int sentEpoch) {
        return new HeartbeatRefusal(
                Errors.FENCED_MEMBER_EPOCH,
                "The member is in epoch " + memberEpoch + ", not " + sentEpoch
                        + ". It must give up its partitions and join again.");
    }

    public static HeartbeatRefusal unreleased(String holderId) {
        return new HeartbeatRefusal(
                Errors.UNRELEASED_INSTANCE_ID,
                "Member " + holderId + " has this group.instance.id. Stop it, or wait for its session to end.");
    }

    /** For a group at a limit, of which {@code sizeSetting} is the one on its members. */
    public static HeartbeatRefusal full(Errors error, String groupId, String sizeSetting) {
        String limit = switch (error) {
            case GROUP_MAX_SIZE_REACHED -> sizeSetting;
            case MESSAGE_TOO_LARGE -> "group.max.metadata.bytes";
            default -> "group.max.memory.bytes";
        };
        return new HeartbeatRefusal(error, "Group " + groupId + " is at the broker's " + limit + ".");
    }

    /** What is wrong with the fields that every such heartbeat has. */
    public static Optional<String> malformation(
            String groupId,
            int memberEpoch,
            @Nullable String instanceId,
            @Nullable String rackId,
            @Nullable String... otherIds) {
        if (Stream.of(groupId, instanceId, rackId).anyMatch(id -> id != null && id.isBlank())) {
            return Optional.of("The group id, and any instance id or rack id, must not be empty.");
        }
        if (!Stream.concat(Stream.of(groupId, instanceId, rackId), Stream.of(otherIds))
                .allMatch(GroupNames::fits)) {
            return Optional.of("An id is longer than " + GroupNames.MAX_LENGTH + " characters.");
        }
        if (memberEpoch < CurrentAssignment.AWAY_EPOCH)
            return Optional.of("There is no member epoch " + memberEpoch + ".");
        if (memberEpoch == CurrentAssignment.AWAY_EPOCH && instanceId == null) {
            return Optional.of("Only a member with an instance id can leave and keep its place.");
        }
        return Optional.empty();
    }
}
