package io.millrace.coordinator.group.share;

import io.millrace.coordinator.group.model.GroupCaller;
import io.millrace.coordinator.group.model.GroupNames;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.kafka.common.message.ShareGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ShareGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** A ShareGroupHeartbeat request. After the first, a member leaves out the fields that have not changed. */
public record ShareHeartbeat(ShareGroupHeartbeatRequestData request, GroupCaller caller) {
    private static final int JOIN_EPOCH = 0;
    private static final int LEAVE_EPOCH = -1;

    public boolean joins() {
        return request.memberEpoch() == JOIN_EPOCH;
    }

    boolean leaves() {
        return request.memberEpoch() == LEAVE_EPOCH;
    }

    ShareMember update(@Nullable ShareMember known) {
        List<String> topics = request.subscribedTopicNames();
        return new ShareMember(
                request.rackId() != null || known == null ? request.rackId() : known.rackId(),
                caller.clientId(),
                caller.host(),
                topics != null
                        ? List.copyOf(new TreeSet<>(topics))
                        : Objects.requireNonNull(known).topics());
    }

    /** What makes the request invalid for any group. */
    public Optional<String> malformation() {
        List<String> ids = Stream.of(request.groupId(), request.memberId(), request.rackId())
                .filter(Objects::nonNull)
                .toList();
        if (ids.stream().anyMatch(id -> id.isBlank() || !GroupNames.fits(id))) {
            return Optional.of("The group id, the member id and any rack id must have 1 to " + GroupNames.MAX_LENGTH
                    + " characters.");
        }
        if (request.memberEpoch() < LEAVE_EPOCH)
            return Optional.of("There is no member epoch " + request.memberEpoch() + ".");
        if (joins()
                && (request.subscribedTopicNames() == null
                        || request.subscribedTopicNames().isEmpty())) {
            return Optional.of("A joining member must subscribe to a topic.");
        }
        return Optional.empty();
    }

    public static ShareGroupHeartbeatResponseData refusal(Errors error, @Nullable String message) {
        return new ShareGroupHeartbeatResponseData().setErrorCode(error.code()).setErrorMessage(message);
    }
}
