package io.millrace.coordinator.group.shard;

import io.millrace.coordinator.group.model.Group;
import io.millrace.coordinator.group.model.GroupContext;
import io.millrace.coordinator.group.model.GroupNames;
import io.millrace.coordinator.group.share.ShareGroup;
import io.millrace.coordinator.group.share.ShareHeartbeat;
import io.millrace.coordinator.group.share.ShareStateCall;
import io.millrace.coordinator.metadata.record.Feature;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ShareGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.Errors;

/** Takes a request to its share group, which it may first have to create. */
public final class ShareRequests {
    private final GroupTable groups;
    private final GroupLimit limit;
    private final GroupContext context;

    ShareRequests(GroupTable groups, GroupLimit limit, GroupContext context) {
        this.groups = groups;
        this.limit = limit;
        this.context = context;
    }

    public ShareGroupHeartbeatResponseData heartbeat(ShareHeartbeat beat) {
        Optional<String> fault = beat.malformation();
        if (fault.isPresent()) return ShareHeartbeat.refusal(Errors.INVALID_REQUEST, fault.get());
        String groupId = beat.request().groupId();
        Errors refusal = admit(groupId, beat.joins());
        return switch (refusal) {
            case NONE -> get(groupId).heartbeat(beat);
            case POLICY_VIOLATION -> ShareHeartbeat.refusal(refusal, limit.explanation());
            case UNSUPPORTED_VERSION ->
                ShareHeartbeat.refusal(refusal, "Share groups work once every broker is upgraded.");
            default ->
                ShareHeartbeat.refusal(
                        refusal,
                        groups.find(groupId) == null
                                ? "There is no share group " + groupId + "."
                                : "Group " + groupId + " is not a share group. Delete it, or choose another group.id.");
        };
    }

    public List<ShareStateCall.Result> serve(String groupId, List<ShareStateCall> calls) {
        Errors refusal = admit(groupId, calls.stream().anyMatch(ShareStateCall::mayCreate));
        List<ShareStateCall.Result> results = new ArrayList<>();
        for (ShareStateCall call : calls) {
            if (refusal == Errors.NONE) results.add(get(groupId).serve(call));
            else results.add(ShareStateCall.Result.of(call.mayCreate() ? refusal : Errors.FENCED_STATE_EPOCH));
        }
        return results;
    }

    public GroupResult reset(String groupId, List<Map.Entry<TopicIdPartition, Long>> offsets) {
        return whileEmpty(
                groupId,
                admit(groupId, true),
                offsets,
                (group, offset) -> group.reset(offset.getKey(), offset.getValue()));
    }

    public GroupResult deleteOffsets(String groupId, List<Uuid> topicIds) {
        return whileEmpty(groupId, admit(groupId, false), topicIds, ShareGroup::deleteOffsets);
    }

    public void forEachGroup(Consumer<ShareGroup> action) {
        for (Group group : groups.all()) if (group instanceof ShareGroup share) action.accept(share);
    }

    private <T> GroupResult whileEmpty(
            String groupId, Errors refusal, List<T> items, BiFunction<ShareGroup, T, Errors> change) {
        if (refusal != Errors.NONE) return GroupResult.refusal(refusal);
        ShareGroup group = get(groupId);
        if (!group.isEmpty()) return GroupResult.refusal(Errors.NON_EMPTY_GROUP);
        return new GroupResult(
                Errors.NONE,
                items.stream().map(item -> change.apply(group, item)).toList());
    }

    /** NONE if there is a share group of this name, if need be a new one. */
    private Errors admit(String groupId, boolean creates) {
        Group group = groups.find(groupId);
        if (group instanceof ShareGroup) return Errors.NONE;
        if (group != null || !creates) return Errors.GROUP_ID_NOT_FOUND;
        if (!GroupNames.fits(groupId)) return Errors.INVALID_GROUP_ID;
        if (!context.image().isEnabled(Feature.SHARE_GROUPS)) return Errors.UNSUPPORTED_VERSION;
        if (!limit.admitsAnother(groupId)) return Errors.POLICY_VIOLATION;
        context.write(ShareGroup.firstRecord(groupId));
        return Errors.NONE;
    }

    private ShareGroup get(String groupId) {
        return groups.find(groupId, ShareGroup.class).orElseThrow();
    }
}
