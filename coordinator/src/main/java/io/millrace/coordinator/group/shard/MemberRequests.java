package io.millrace.coordinator.group.shard;

import io.millrace.coordinator.group.classic.ClassicGroup;
import io.millrace.coordinator.group.consumer.ConsumerGroup;
import io.millrace.coordinator.group.consumer.ConsumerHeartbeat;
import io.millrace.coordinator.group.model.ClassicMemberHost;
import io.millrace.coordinator.group.model.ClassicProtocol;
import io.millrace.coordinator.group.model.Group;
import io.millrace.coordinator.group.model.GroupContext;
import io.millrace.coordinator.group.model.GroupSettings;
import io.millrace.coordinator.group.model.HeartbeatRefusal;
import io.millrace.coordinator.group.model.JoinRequest;
import io.millrace.coordinator.group.streams.StreamsGroup;
import io.millrace.coordinator.group.streams.StreamsHeartbeat;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.Feature;
import io.millrace.coordinator.runtime.CoordinatorReply;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupRequestData.MemberIdentity;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;

/** Takes a member's request to its group, which a join may first have to create or convert. */
public final class MemberRequests {
    private final GroupTable groups;
    private final GroupLimit limit;
    private final GroupSettings settings;
    private final Supplier<MetadataImage> images;

    MemberRequests(GroupTable groups, GroupLimit limit, GroupContext context) {
        this.groups = groups;
        this.limit = limit;
        this.settings = context.settings();
        this.images = context.images();
    }

    public void join(JoinRequest join, CoordinatorReply<JoinGroupResponseData> reply) {
        Errors refusal = admit(join);
        if (refusal == Errors.NONE && isOfAnotherProtocol(join.groupId())) {
            reply.send(JoinRequest.refusal(Errors.INCONSISTENT_GROUP_PROTOCOL, ""));
        } else if (refusal == Errors.NONE) {
            groups.forClassicJoin(join.groupId()).classicProtocol().join(join, reply);
            groups.reweigh(join.groupId());
            groups.downgradeIfDue(join.groupId());
        } else {
            reply.send(join.refusal(refusal));
        }
    }

    /** Refuses a join that would otherwise create or convert a group and then be refused by it. */
    private Errors admit(JoinRequest join) {
        Errors malformed = join.check(settings.classic());
        if (malformed != Errors.NONE) return malformed;
        Group group = groups.find(join.groupId());
        boolean startsAGroup = group == null || GroupTable.yieldsToClassic(group);

        if (startsAGroup && !join.memberId().isEmpty()) return Errors.UNKNOWN_MEMBER_ID;
        if (!join.offersAProtocol()) return Errors.INCONSISTENT_GROUP_PROTOCOL;
        return group != null || limit.admitsAnother(join.groupId()) ? Errors.NONE : Errors.POLICY_VIOLATION;
    }

    private boolean isOfAnotherProtocol(String groupId) {
        Group group = groups.find(groupId);
        return group != null && !(group instanceof ClassicMemberHost) && !GroupTable.yieldsToClassic(group);
    }

    public void sync(SyncGroupRequestData request, CoordinatorReply<SyncGroupResponseData> reply) {
        classicProtocolOf(request.groupId())
                .ifPresentOrElse(
                        protocol -> protocol.sync(request, reply),
                        () -> reply.send(ClassicProtocol.refuseSync(Errors.UNKNOWN_MEMBER_ID)));
    }

    public Errors heartbeat(HeartbeatRequestData request) {
        return classicProtocolOf(request.groupId())
                .map(protocol -> protocol.heartbeat(request))
                .orElse(Errors.UNKNOWN_MEMBER_ID);
    }

    public GroupResult leave(String groupId, List<MemberIdentity> members) {
        ClassicProtocol protocol = classicProtocolOf(groupId).orElse(null);
        if (protocol == null) return GroupResult.refusal(Errors.UNKNOWN_MEMBER_ID);
        List<Errors> each = new ArrayList<>();
        members.forEach(member -> each.add(protocol.leave(member.memberId(), member.groupInstanceId())));
        groups.downgradeIfDue(groupId);
        return new GroupResult(Errors.NONE, each);
    }

    public ConsumerGroupHeartbeatResponseData heartbeat(ConsumerHeartbeat beat) {
        ConsumerGroupHeartbeatResponseData response =
                beat.check(settings.consumer()).orElseGet(() -> route(beat));
        groups.downgradeIfDue(beat.request().groupId());
        return response;
    }

    /** For a request that has passed its own check. */
    public StreamsHeartbeat.Answer heartbeat(StreamsHeartbeat beat) {
        String groupId = beat.request().groupId();
        Group group = groups.find(groupId);
        if (beat.joins() && (group == null || (group instanceof ClassicGroup && group.isEmpty()))) {
            Optional<HeartbeatRefusal> refusal = refusalToStart(beat);
            if (refusal.isPresent()) return StreamsHeartbeat.refusal(refusal.get());
            group = groups.startAs(groupId, StreamsGroup.TYPE);
        }
        if (!(group instanceof StreamsGroup streams)) {
            return StreamsHeartbeat.refusal(
                    Errors.GROUP_ID_NOT_FOUND,
                    group == null
                            ? "There is no Streams group " + groupId + "."
                            : "Group " + groupId + " is a " + group.type().name()
                                    + " group. Only a classic group can become a Streams group, once its members have left.");
        }
        StreamsHeartbeat.Answer answer = streams.heartbeat(beat);
        groups.reweigh(groupId);
        return answer;
    }

    /** Asked before a group is created or converted: a classic group that is replaced forgets since when its offsets age. */
    private Optional<HeartbeatRefusal> refusalToStart(StreamsHeartbeat join) {
        String groupId = join.request().groupId();
        if (!images.get().isEnabled(Feature.STREAMS_GROUPS)) {
            return Optional.of(
                    new HeartbeatRefusal(
                            Errors.UNSUPPORTED_VERSION,
                            "Streams groups start once every broker is upgraded and streams.version is 1. Until then, set group.protocol=classic."));
        }
        if (join.sizeBytes() > settings.maxMetadataBytes())
            return Optional.of(HeartbeatRefusal.full(Errors.MESSAGE_TOO_LARGE, groupId, "group.streams.max.size"));
        boolean hasRoom = (groups.find(groupId) != null || limit.admitsAnother(groupId))
                && limit.admitsGrowth(join.weightBytes());
        return hasRoom
                ? Optional.empty()
                : Optional.of(new HeartbeatRefusal(Errors.POLICY_VIOLATION, limit.explanation()));
    }

    private Optional<ClassicProtocol> classicProtocolOf(String groupId) {
        return groups.find(groupId, ClassicMemberHost.class).map(ClassicMemberHost::classicProtocol);
    }

    private ConsumerGroupHeartbeatResponseData route(ConsumerHeartbeat beat) {
        String groupId = beat.request().groupId();
        Group group = groups.find(groupId);
        if (group instanceof ConsumerGroup consumers) return consumers.heartbeat(beat);
        if (!beat.joins() || (group != null && !(group instanceof ClassicGroup))) {
            return ConsumerHeartbeat.refusal(Errors.GROUP_ID_NOT_FOUND, "There is no consumer group " + groupId + ".");
        }
        if (group == null && !limit.admitsAnother(groupId)) {
            return ConsumerHeartbeat.refusal(Errors.POLICY_VIOLATION, limit.explanation());
        }
        return groups.forConsumerJoin(groupId)
                .map(joined -> joined.heartbeat(beat))
                .orElseGet(() -> ConsumerHeartbeat.refusal(
                        Errors.GROUP_ID_NOT_FOUND,
                        "Group " + groupId
                                + " has classic members, and cannot change protocol while they run: they are not"
                                + " plain consumers, their assignor keeps data of its own, or the broker's"
                                + " group.consumer.migration.policy forbids it. Stop them first."));
    }
}
