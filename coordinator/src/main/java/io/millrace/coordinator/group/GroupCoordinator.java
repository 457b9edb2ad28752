package io.millrace.coordinator.group;

import io.millrace.coordinator.group.classic.ClassicGroup;
import io.millrace.coordinator.group.consumer.ConsumerGroup;
import io.millrace.coordinator.group.consumer.ConsumerHeartbeat;
import io.millrace.coordinator.group.model.ClassicProtocol;
import io.millrace.coordinator.group.model.Group;
import io.millrace.coordinator.group.model.GroupContext;
import io.millrace.coordinator.group.model.GroupSettings;
import io.millrace.coordinator.group.model.GroupType;
import io.millrace.coordinator.group.model.JoinRequest;
import io.millrace.coordinator.group.offset.OffsetCommit;
import io.millrace.coordinator.group.offset.OffsetFetch;
import io.millrace.coordinator.group.record.GroupCodec;
import io.millrace.coordinator.group.record.GroupRecord;
import io.millrace.coordinator.group.shard.GroupLimit;
import io.millrace.coordinator.group.shard.GroupResult;
import io.millrace.coordinator.group.shard.GroupShard;
import io.millrace.coordinator.group.shard.OffsetRequests;
import io.millrace.coordinator.group.share.ShareGroup;
import io.millrace.coordinator.group.streams.StreamsGroup;
import io.millrace.coordinator.group.streams.StreamsHeartbeat;
import io.millrace.coordinator.loop.Loop;
import io.millrace.coordinator.metadata.image.MetadataDelta;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.coordinator.metadata.record.ProducerIdentity;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.coordinator.runtime.CoordinatorLog;
import io.millrace.coordinator.runtime.CoordinatorReply;
import io.millrace.coordinator.runtime.CoordinatorRuntime;
import io.millrace.coordinator.runtime.CoordinatorTopic;
import io.millrace.coordinator.runtime.Staleness;
import io.millrace.log.batch.Marker;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.message.DescribeGroupsResponseData;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupRequestData.MemberIdentity;
import org.apache.kafka.common.message.ListGroupsResponseData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;

/**
 * Coordinates the groups whose partitions of {@code __consumer_offsets} this broker leads. Any thread may call it.
 * Results complete on its loop, once the records that they depend on are committed, and carry an error code rather than
 * fail.
 */
public final class GroupCoordinator implements CoordinatorLog.Listener {
    public static final List<GroupType> TYPES =
            List.of(ClassicGroup.TYPE, ConsumerGroup.TYPE, ShareGroup.TYPE, StreamsGroup.TYPE);

    private static final String TOPIC = InternalTopic.OFFSETS.topicName();

    private final CoordinatorTopic topic;
    private final CoordinatorRuntime<GroupRecord, GroupShard> runtime;
    private volatile GroupSettings settings;

    /** Uses {@code random} on the loop only, for member ids. */
    public GroupCoordinator(
            int nodeId,
            Loop loop,
            Supplier<MetadataImage> images,
            GroupSettings settings,
            List<GroupType> types,
            RandomGenerator random) {
        this.topic = new CoordinatorTopic(InternalTopic.OFFSETS, nodeId, images);
        this.settings = settings;
        var limit = new GroupLimit(loop, settings, this::machines);
        this.runtime = new CoordinatorRuntime<>(
                TOPIC,
                loop,
                codecOf(types),
                term -> new GroupShard(
                        new GroupContext(term, () -> this.settings, images, random, limit::admitsGrowth), limit, types),
                topic::isLedHere);
    }

    public static GroupCodec codecOf(List<GroupType> types) {
        return new GroupCodec(
                types.stream().flatMap(type -> type.records().stream()).toList());
    }

    @Override
    public void onElected(CoordinatorLog log) {
        runtime.onElected(log);
    }

    @Override
    public void onResigned(int partition) {
        runtime.onResigned(partition);
    }

    /** The limits on all groups together stay as they were. */
    public void reconfigure(GroupSettings next) {
        settings = next;
    }

    /** To be told of each image once it is published. */
    public void onMetadata(MetadataDelta delta) {
        if (!delta.topics().isEmpty()) runtime.tellAll(shard -> shard.onTopicsChanged(delta));
    }

    public CompletableFuture<JoinGroupResponseData> join(JoinRequest join) {
        return submitNamed(
                join.groupId(),
                Staleness.TOLERATED,
                join::refusal,
                (shard, reply) -> shard.members().join(join, reply));
    }

    public CompletableFuture<SyncGroupResponseData> sync(SyncGroupRequestData request) {
        return submitNamed(
                request.groupId(),
                Staleness.TOLERATED,
                ClassicProtocol::refuseSync,
                (shard, reply) -> shard.members().sync(request, reply));
    }

    public CompletableFuture<Errors> heartbeat(HeartbeatRequestData request) {
        return submitNamed(
                request.groupId(),
                Staleness.TOLERATED,
                error -> error,
                answering(shard -> shard.members().heartbeat(request)));
    }

    public CompletableFuture<GroupResult> leave(String groupId, List<MemberIdentity> members) {
        return submitNamed(
                groupId,
                Staleness.REFUSED,
                GroupResult::refusal,
                answering(shard -> shard.members().leave(groupId, members)));
    }

    public CompletableFuture<ConsumerGroupHeartbeatResponseData> heartbeat(ConsumerHeartbeat beat) {
        return submit(
                beat.request().groupId(),
                Staleness.TOLERATED,
                error -> new ConsumerGroupHeartbeatResponseData().setErrorCode(error.code()),
                answering(shard -> shard.members().heartbeat(beat)));
    }

    public CompletableFuture<StreamsHeartbeat.Answer> heartbeat(StreamsHeartbeat beat) {
        return beat.check()
                .map(CompletableFuture::completedFuture)
                .orElseGet(() -> submit(
                        beat.request().groupId(),
                        Staleness.TOLERATED,
                        error -> StreamsHeartbeat.refusal(error, null),
                        answering(shard -> shard.members().heartbeat(beat))));
    }

    public CompletableFuture<List<Errors>> commit(OffsetCommit commit) {
        return submit(
                commit.groupId(),
                commit::refusal,
                answering(shard -> shard.offsets().commit(commit)));
    }

    /** Sets the offsets that a link read at its source at that time. */
    public CompletableFuture<List<Errors>> importOffsets(OffsetCommit commit, long readAtMs) {
        return submit(
                commit.groupId(),
                commit::refusal,
                answering(shard -> shard.offsets().importOffsets(commit, readAtMs)));
    }

    /**
     * Writes offsets that count once {@link #completeTransaction} commits them.
     *
     * @param verification asks the transaction's coordinator whether the transaction is open and includes the given
     *     partition of {@code __consumer_offsets}. It runs on the loop and may be repeated. Its NONE is a yes; any other
     *     error is the client's answer.
     */
    @SuppressWarnings("FutureReturnValueIgnored") // both outcomes are handed on
    public CompletableFuture<List<Errors>> commitInTransaction(
            OffsetCommit commit, ProducerIdentity producer, IntFunction<CompletableFuture<Errors>> verification) {
        OffsetRequests.Verifier verifier = onVerdict -> verification
                .apply(topic.partitionOf(commit.groupId()).orElseThrow())
                .whenComplete((verdict, failure) ->
                        onVerdict.accept(failure == null ? verdict : Errors.COORDINATOR_NOT_AVAILABLE));
        return submit(
                commit.groupId(),
                commit::refusal,
                (shard, reply) -> shard.offsets().commitInTransaction(commit, producer, verifier, reply));
    }

    /**
     * Writes a transaction's marker to a partition of {@code __consumer_offsets}, and commits or aborts its pending
     * offsets. It may be fenced with INVALID_PRODUCER_EPOCH or TRANSACTION_COORDINATOR_FENCED; the errors of
     * {@link CoordinatorRuntime} are retriable.
     */
    public CompletableFuture<Errors> completeTransaction(
            int partition, long producerId, short producerEpoch, Marker marker) {
        if (partition < 0 || partition >= topic.partitionCount()) {
            return CompletableFuture.completedFuture(Errors.UNKNOWN_TOPIC_OR_PARTITION);
        }
        var producer = new ProducerIdentity(producerId, producerEpoch);
        return runtime.call(partition, error -> error, shard -> shard.offsets().completeTransaction(producer, marker));
    }

    public CompletableFuture<OffsetFetch.Result> fetch(OffsetFetch fetch) {
        return submit(
                fetch.groupId(),
                OffsetFetch.Result::refusal,
                answering(shard -> shard.offsets().fetch(fetch)));
    }

    public CompletableFuture<GroupResult> deleteOffsets(String groupId, List<TopicPartition> keys) {
        return submitNamed(
                groupId,
                Staleness.REFUSED,
                GroupResult::refusal,
                answering(shard -> shard.offsets().delete(groupId, keys)));
    }

    public CompletableFuture<Errors> delete(String groupId) {
        return submit(groupId, error -> error, answering(shard -> shard.delete(groupId)));
    }

    /** This broker's groups. A partition that has just moved away is left for its new leader to list. */
    public CompletableFuture<ListGroupsResponseData> list() {
        return runtime.callAll(
                        topic.partitionCount(),
                        error -> new ListGroupsResponseData().setErrorCode(error.code()),
                        shard -> new ListGroupsResponseData().setGroups(shard.list()))
                .thenApply(parts -> parts.stream()
                        .filter(part -> part.errorCode() != 0 && part.errorCode() != Errors.NOT_COORDINATOR.code())
                        .findFirst()
                        .orElseGet(ListGroupsResponseData::new)
                        .setGroups(parts.stream()
                                .flatMap(part -> part.groups().stream())
                                .toList()));
    }

    /** GROUP_ID_NOT_FOUND unless there is a classic group of this name. */
    public CompletableFuture<DescribeGroupsResponseData.DescribedGroup> describeClassic(String groupId) {
        Function<Errors, DescribeGroupsResponseData.DescribedGroup> refusal =
                error -> new DescribeGroupsResponseData.DescribedGroup()
                        .setGroupId(groupId)
                        .setErrorCode(error.code());
        return submit(
                groupId,
                refusal,
                answering(shard -> shard.find(groupId, ClassicGroup.class)
                        .map(ClassicGroup::described)
                        .orElseGet(() -> refusal.apply(Errors.GROUP_ID_NOT_FOUND))));
    }

    /** GROUP_ID_NOT_FOUND unless there is a KIP-848 group of this name. */
    public CompletableFuture<ConsumerGroupDescribeResponseData.DescribedGroup> describeConsumer(String groupId) {
        return describe(
                groupId,
                ConsumerGroup.class,
                ConsumerGroup::described,
                error -> new ConsumerGroupDescribeResponseData.DescribedGroup()
                        .setGroupId(groupId)
                        .setErrorCode(error.code()));
    }

    /** GROUP_ID_NOT_FOUND unless there is a group of this name and kind. {@code description} runs on the loop. */
    public <G extends Group, T> CompletableFuture<T> describe(
            String groupId, Class<G> kind, Function<G, T> description, Function<Errors, T> refusal) {
        return submitNamed(
                groupId,
                Staleness.REFUSED,
                refusal,
                answering(shard -> shard.find(groupId, kind)
                        .map(description)
                        .orElseGet(() -> refusal.apply(Errors.GROUP_ID_NOT_FOUND))));
    }

    /** The empty group id can keep offsets, as old clients do, but have no members. */
    <T> CompletableFuture<T> submitNamed(
            String groupId,
            Staleness staleness,
            Function<Errors, T> refusal,
            BiConsumer<GroupShard, CoordinatorReply<T>> handler) {
        return groupId.isEmpty()
                ? CompletableFuture.completedFuture(refusal.apply(Errors.INVALID_GROUP_ID))
                : submit(groupId, staleness, refusal, handler);
    }

    private <T> CompletableFuture<T> submit(
            String groupId, Function<Errors, T> refusal, BiConsumer<GroupShard, CoordinatorReply<T>> handler) {
        return submit(groupId, Staleness.REFUSED, refusal, handler);
    }

    <T> CompletableFuture<T> submit(
            String groupId,
            Staleness staleness,
            Function<Errors, T> refusal,
            BiConsumer<GroupShard, CoordinatorReply<T>> handler) {
        return topic.partitionOf(groupId)
                .map(partition -> runtime.submit(partition, staleness, refusal, handler))
                .orElseGet(() -> CompletableFuture.completedFuture(refusal.apply(Errors.NOT_COORDINATOR)));
    }

    static <T> BiConsumer<GroupShard, CoordinatorReply<T>> answering(Function<GroupShard, T> handler) {
        return (shard, reply) -> reply.send(handler.apply(shard));
    }

    void tellAll(Consumer<GroupShard> task) {
        runtime.tellAll(task);
    }

    private List<GroupShard> machines() {
        return runtime.machines();
    }
}
