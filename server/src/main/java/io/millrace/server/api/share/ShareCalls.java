package io.millrace.server.api.share;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.acl.ResourceType;
import io.millrace.coordinator.group.model.GroupNames;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.server.common.AcknowledgeType;
import io.millrace.server.common.LeaderHints;
import io.millrace.server.common.TopicRef;
import io.millrace.server.replica.PartitionRefusal;
import io.millrace.server.security.access.Access;
import io.millrace.server.share.Acknowledgement;
import io.millrace.server.share.ShareRequest;
import io.millrace.server.share.ShareService;
import io.millrace.wire.api.RequestContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** What ShareFetch and ShareAcknowledge read in the same way, although their message classes share no type. */
final class ShareCalls {
    /** One batch of acknowledgements, with one type for all its offsets or one for each. */
    record Batch(long first, long last, List<Byte> types) {}

    private ShareCalls() {}

    /** Throws if the request may not be served at all. */
    static ShareRequest request(
            @Nullable String groupId,
            @Nullable String memberId,
            int sessionEpoch,
            Map<TopicIdPartition, List<Acknowledgement>> acknowledgements,
            Access access,
            RequestContext context,
            ShareService service)
            throws PartitionRefusal {
        if (groupId == null || groupId.isEmpty() || !GroupNames.fits(groupId)) throw invalid("group id");
        Errors denial = access.check(Operation.READ, ResourceType.GROUP, groupId);
        if (denial != Errors.NONE) throw new PartitionRefusal(denial);
        if (memberId == null || memberId.isEmpty() || !GroupNames.fits(memberId)) throw invalid("member id");
        return new ShareRequest(
                groupId, memberId, sessionEpoch, acknowledgements, access, connectionOf(context, service));
    }

    /** For a request that another broker will serve. */
    static Errors check(String groupId, Stream<Uuid> topicIds, Access access) {
        return Stream.concat(
                        Stream.of(access.check(Operation.READ, ResourceType.GROUP, groupId)),
                        topicIds.map(id -> access.check(Operation.READ, id)))
                .filter(error -> error != Errors.NONE)
                .findFirst()
                .orElse(Errors.NONE);
    }

    /** The sessions that a connection used last end with it. */
    private static ShareRequest.Connection connectionOf(RequestContext context, ShareService service) {
        return context.client().attachment(ShareRequest.Connection.class, () -> {
            var connection = new ShareRequest.Connection();
            context.client().onClosed(() -> service.onDisconnect(connection));
            return connection;
        });
    }

    /** With neighbours of one type joined. Empty if any batch is malformed, or out of order. */
    static List<Acknowledgement> parse(List<Batch> batches, boolean mayRenew) {
        List<Acknowledgement> parsed = new ArrayList<>();
        long floor = 0;
        for (Batch batch : batches) {
            List<Byte> types = batch.types();
            boolean isUniform = types.size() == 1;
            if (batch.first() < floor || batch.last() < batch.first() || batch.last() == Long.MAX_VALUE)
                return List.of();
            if (!isUniform && types.size() - 1 != batch.last() - batch.first()) return List.of();
            for (int from = 0, to = 1; from < types.size(); from = to++) {
                while (to < types.size() && types.get(to).equals(types.get(from))) to++;
                AcknowledgeType type = AcknowledgeType.withCode(types.get(from));
                if (type == null || type == AcknowledgeType.RETURN || (type == AcknowledgeType.RENEW && !mayRenew))
                    return List.of();
                parsed.add(new Acknowledgement(
                        batch.first() + from, isUniform ? batch.last() : batch.first() + to - 1, type));
            }
            floor = batch.last() + 1;
        }
        return parsed;
    }

    static @Nullable String messageOf(Errors acknowledgeError) {
        return switch (acknowledgeError) {
            case NONE -> null;
            case INVALID_RECORD_STATE ->
                "This member does not hold the lock on every record, or the group allows no renewal. A lock ends after share.record.lock.duration.ms, and in a failover.";
            default -> acknowledgeError.message();
        };
    }

    static Optional<LeaderHints.Hint> hint(LeaderHints hints, TopicIdPartition key, Errors error) {
        return hints.after(error, new TopicRef("", key.topicId()), key.partition());
    }

    private static PartitionRefusal invalid(String what) {
        return new PartitionRefusal(
                Errors.INVALID_REQUEST, "The " + what + " must have 1 to " + GroupNames.MAX_LENGTH + " characters.");
    }
}
