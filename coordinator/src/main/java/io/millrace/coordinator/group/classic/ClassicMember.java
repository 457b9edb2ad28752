package io.millrace.coordinator.group.classic;

import io.millrace.coordinator.group.model.Join;
import io.millrace.coordinator.group.record.Blob;
import io.millrace.coordinator.group.record.ClassicSnapshot;
import io.millrace.coordinator.group.record.Protocol;
import io.millrace.coordinator.group.record.Weights;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A member, as of its last join.
 *
 * @param protocols after a reload, only the one that the group chose
 * @param assignment the last that it was given, which it may still be working on during a rebalance
 */
record ClassicMember(
        String id,
        @Nullable String instanceId,
        String clientId,
        String clientHost,
        int rebalanceTimeoutMs,
        int sessionTimeoutMs,
        List<Protocol> protocols,
        Blob assignment) {

    static ClassicMember of(String id, @Nullable String instanceId, Join join, Blob assignment) {
        return new ClassicMember(
                id,
                instanceId,
                join.caller().clientId(),
                join.caller().host(),
                join.rebalanceTimeoutMs(),
                join.sessionTimeoutMs(),
                join.protocols(),
                assignment);
    }

    static ClassicMember restored(ClassicSnapshot.Member stored, List<Protocol> protocols) {
        return new ClassicMember(
                stored.id(),
                stored.instanceId(),
                stored.clientId(),
                stored.clientHost(),
                stored.rebalanceTimeoutMs(),
                stored.sessionTimeoutMs(),
                protocols,
                stored.assignment());
    }

    ClassicSnapshot.Member stored(String protocolName, Blob assigned) {
        return new ClassicSnapshot.Member(
                id,
                instanceId,
                clientId,
                clientHost,
                rebalanceTimeoutMs,
                sessionTimeoutMs,
                metadata(protocolName),
                assigned);
    }

    Blob metadata(String protocolName) {
        return Protocol.metadataOf(protocols, protocolName);
    }

    /** An estimate of its memory. */
    long weightBytes() {
        return Weights.MEMBER + (long) Weights.NAME * protocols.size() + sizeBytes() + assignment.sizeBytes();
    }

    /** What counts against the group's limit on metadata. */
    long sizeBytes() {
        long names = id.length() + clientId.length() + (instanceId == null ? 0L : instanceId.length());
        return names + Protocol.sizeBytes(protocols);
    }
}
