package io.millrace.coordinator.group;

import static io.millrace.coordinator.group.GroupCoordinator.answering;

import io.millrace.coordinator.group.shard.GroupResult;
import io.millrace.coordinator.group.shard.GroupShard;
import io.millrace.coordinator.group.share.ShareGroup;
import io.millrace.coordinator.group.share.ShareHeartbeat;
import io.millrace.coordinator.group.share.ShareState;
import io.millrace.coordinator.group.share.ShareStateCall;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.runtime.Staleness;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ShareGroupDescribeResponseData.DescribedGroup;
import org.apache.kafka.common.message.ShareGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.Errors;

/** The requests of share groups, under the same terms as the others of a {@link GroupCoordinator}. */
public record ShareCoordinator(GroupCoordinator groups) {
    /** A group that does not exist has no states. */
    public record States(Errors error, Map<TopicIdPartition, ShareState> byPartition) {}

    public CompletableFuture<ShareGroupHeartbeatResponseData> heartbeat(ShareHeartbeat beat) {
        return groups.submit(
                beat.request().groupId(),
                Staleness.TOLERATED,
                error -> ShareHeartbeat.refusal(error, null),
                answering(shard -> shard.shares().heartbeat(beat)));
    }

    /** GROUP_ID_NOT_FOUND unless there is a share group of this name. */
    public CompletableFuture<DescribedGroup> describe(String groupId) {
        Function<Errors, DescribedGroup> refusal =
                error -> new DescribedGroup().setGroupId(groupId).setErrorCode(error.code());
        return call(
                groupId,
                refusal,
                shard -> shard.find(groupId, ShareGroup.class)
                        .map(ShareGroup::described)
                        .orElseGet(() -> refusal.apply(Errors.GROUP_ID_NOT_FOUND)));
    }

    public CompletableFuture<List<ShareStateCall.Result>> serve(String groupId, List<ShareStateCall> calls) {
        return call(
                groupId,
                error -> Collections.nCopies(calls.size(), ShareStateCall.Result.of(error)),
                shard -> shard.shares().serve(groupId, calls));
    }

    public CompletableFuture<States> states(String groupId) {
        return call(
                groupId,
                error -> new States(error, Map.of()),
                shard -> new States(
                        Errors.NONE,
                        shard.find(groupId, ShareGroup.class)
                                .map(ShareGroup::states)
                                .orElseGet(TreeMap::new)));
    }

    public CompletableFuture<GroupResult> reset(String groupId, List<Map.Entry<TopicIdPartition, Long>> offsets) {
        return call(groupId, GroupResult::refusal, shard -> shard.shares().reset(groupId, offsets));
    }

    public CompletableFuture<GroupResult> deleteOffsets(String groupId, List<Uuid> topicIds) {
        return call(groupId, GroupResult::refusal, shard -> shard.shares().deleteOffsets(groupId, topicIds));
    }

    /** Tells {@code action}, on the coordinator's loop, of each partition of this broker's groups whose dead letters wait. */
    public void forEachWithDeadLetters(BiConsumer<String, TopicIdPartition> action) {
        groups.tellAll(shard -> shard.shares()
                .forEachGroup(group -> group.withDeadLettersToWrite().forEach(key -> action.accept(group.id(), key))));
    }

    private <T> CompletableFuture<T> call(
            String groupId, Function<Errors, T> refusal, Function<GroupShard, T> handler) {
        return groups.submitNamed(groupId, Staleness.REFUSED, refusal, answering(handler));
    }
}
