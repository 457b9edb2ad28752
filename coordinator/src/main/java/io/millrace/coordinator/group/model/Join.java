package io.millrace.coordinator.group.model;

import io.millrace.coordinator.group.record.Blob;
import io.millrace.coordinator.group.record.Protocol;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * A JoinGroup request, with the differences between its versions worked out.
 *
 * @param memberId empty from a client that has none yet
 * @param protocols in order of preference, each name once
 */
public record Join(
        String groupId,
        String memberId,
        @Nullable String instanceId,
        int sessionTimeoutMs,
        int rebalanceTimeoutMs,
        String protocolType,
        List<Protocol> protocols,
        Caller caller) {

    public static Join of(JoinGroupRequestData request, Caller caller) {
        Map<String, Protocol> protocols = new LinkedHashMap<>();
        request.protocols()
                .forEach(offer ->
                        protocols.putIfAbsent(offer.name(), new Protocol(offer.name(), new Blob(offer.metadata()))));
        return new Join(
                request.groupId(),
                request.memberId(),
                request.groupInstanceId(),
                request.sessionTimeoutMs(),
                caller.version() == 0 ? request.sessionTimeoutMs() : request.rebalanceTimeoutMs(),
                request.protocolType(),
                List.copyOf(protocols.values()),
                caller);
    }

    /** What is wrong with it, whatever the group. */
    public Errors check(GroupSettings.Classic settings) {
        if (!Names.fits(groupId)) {
            return Errors.INVALID_GROUP_ID;
        }
        if (sessionTimeoutMs < settings.minSessionTimeoutMs() || sessionTimeoutMs > settings.maxSessionTimeoutMs()) {
            return Errors.INVALID_SESSION_TIMEOUT;
        }
        boolean namesFit = Names.fits(memberId)
                && Names.fits(instanceId)
                && Names.fits(protocolType)
                && protocols.stream().map(Protocol::name).allMatch(Names::fits);
        return namesFit ? Errors.NONE : Errors.INVALID_REQUEST;
    }

    public boolean offersAProtocol() {
        return !protocolType.isEmpty() && !protocols.isEmpty();
    }

    /** Whether the client must come back with its id first, so that a lost reply leaves no ghost behind (KIP-394). */
    public boolean needsIdFirst() {
        return memberId.isEmpty() && instanceId == null && caller.version() >= 4;
    }

    public String idPrefix() {
        return instanceId != null ? instanceId : caller.clientId();
    }

    /** Whether the client can be its group's leader and yet leave the assignment as it is (KIP-814). */
    public boolean canSkipAssignment() {
        return caller.version() >= 9;
    }

    public JoinGroupResponseData refusal(Errors error) {
        return refusal(error, memberId);
    }

    public static JoinGroupResponseData refusal(Errors error, String memberId) {
        return new JoinGroupResponseData().setErrorCode(error.code()).setMemberId(memberId);
    }
}
