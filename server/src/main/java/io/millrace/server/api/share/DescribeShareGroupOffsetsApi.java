package io.millrace.server.api.share;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.acl.ResourceType;
import io.millrace.coordinator.group.ShareCoordinator;
import io.millrace.coordinator.group.share.ShareState;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.admin.LogRanges;
import io.millrace.server.common.Futures;
import io.millrace.server.common.QueueFigures;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.view.QueueConfig;
import io.millrace.server.security.access.Access;
import io.millrace.server.security.access.ApiGuard;
import io.millrace.server.security.access.GuardedApi;
import io.millrace.server.security.access.RequestItems;
import io.millrace.server.security.access.RequiredAcl;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.RequestContext;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsRequestData.DescribeShareGroupOffsetsRequestGroup;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsResponseData;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsResponseData.DescribeShareGroupOffsetsResponseGroup;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsResponseData.DescribeShareGroupOffsetsResponsePartition;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsResponseData.DescribeShareGroupOffsetsResponseTopic;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.types.RawTaggedField;

/**
 * DescribeShareGroupOffsets. v1 adds the lag. A request may also ask for {@link QueueFigures}.
 *
 * @param logs owned by the loop of {@code client}
 */
record DescribeShareGroupOffsetsApi(
        ShareCoordinator coordinator, BrokerConfig config, ClusterClient client, LogRanges logs)
        implements GuardedApi<DescribeShareGroupOffsetsRequestData, DescribeShareGroupOffsetsResponseData> {
    @Override
    public ApiSpec spec() {
        return new ApiSpec(ApiKeys.DESCRIBE_SHARE_GROUP_OFFSETS, 0, 1);
    }

    @Override
    public ApiGuard<DescribeShareGroupOffsetsRequestData, DescribeShareGroupOffsetsResponseData> guard() {
        return new RequestItems<
                        DescribeShareGroupOffsetsRequestData,
                        DescribeShareGroupOffsetsRequestGroup,
                        DescribeShareGroupOffsetsResponseData>(
                        DescribeShareGroupOffsetsRequestData::groups,
                        (group, error, reply) -> reply.groups().add(blank(group.groupId(), error)))
                .eachNeeds(RequiredAcl.group(Operation.DESCRIBE, DescribeShareGroupOffsetsRequestGroup::groupId))
                .then((request, version, access, handler) -> handler.apply(request)
                        .thenApply(reply -> {
                            Map<String, DescribeShareGroupOffsetsRequestGroup> asked = byId(request);
                            reply.groups()
                                    .forEach(group -> hideTopics(
                                            group,
                                            Objects.requireNonNull(asked.get(group.groupId()))
                                                            .topics()
                                                    != null,
                                            access));
                            return reply;
                        }));
    }

    @Override
    public CompletableFuture<DescribeShareGroupOffsetsResponseData> handle(
            DescribeShareGroupOffsetsRequestData request, RequestContext context) {
        List<DescribeShareGroupOffsetsRequestGroup> groups =
                List.copyOf(byId(request).values());
        return Futures.forEach(groups, group -> coordinator.states(group.groupId()))
                .thenComposeAsync(
                        states -> {
                            MetadataImage image = client.image();
                            List<Topic> topics = states.stream()
                                    .flatMap(each -> each.byPartition().keySet().stream())
                                    .map(TopicIdPartition::topicId)
                                    .distinct()
                                    .flatMap(id -> image.topic(id).stream())
                                    .toList();
                            return logs.of(topics)
                                    .thenApply(ranges -> IntStream.range(0, groups.size())
                                            .mapToObj(i -> describe(
                                                    groups.get(i),
                                                    states.get(i),
                                                    new Reading(image, ranges, request.unknownTaggedFields())))
                                            .toList());
                        },
                        client.loop())
                .thenApply(new DescribeShareGroupOffsetsResponseData()::setGroups);
    }

    private record Reading(
            MetadataImage image, Map<TopicPartition, LogRanges.Range> ranges, List<RawTaggedField> askedFor) {}

    private DescribeShareGroupOffsetsResponseGroup describe(
            DescribeShareGroupOffsetsRequestGroup asked, ShareCoordinator.States states, Reading reading) {
        DescribeShareGroupOffsetsResponseGroup group = blank(asked.groupId(), states.error());
        if (states.error() != Errors.NONE) return group;
        MetadataImage image = reading.image();
        QueueConfig queue = QueueConfig.of(config, image, asked.groupId());
        Collection<TopicPartition> wanted = asked.topics() == null
                ? image.named(states.byPartition().keySet())
                : asked.topics().stream()
                        .flatMap(topic ->
                                topic.partitions().stream().map(index -> new TopicPartition(topic.topicName(), index)))
                        .distinct()
                        .toList();
        return group.setTopics(TopicPartition.nest(
                wanted,
                partition -> describe(partition, states, queue, reading),
                (name, partitions) -> new DescribeShareGroupOffsetsResponseTopic()
                        .setTopicName(name)
                        .setTopicId(image.topic(name).map(Topic::id).orElse(Uuid.ZERO_UUID))
                        .setPartitions(partitions)));
    }

    private static DescribeShareGroupOffsetsResponsePartition describe(
            TopicPartition partition, ShareCoordinator.States states, QueueConfig queue, Reading reading) {
        var answer = new DescribeShareGroupOffsetsResponsePartition()
                .setPartitionIndex(partition.index())
                .setStartOffset(-1);
        Topic topic = reading.image()
                .topic(partition.topic())
                .filter(found -> found.hasPartition(partition.index()))
                .orElse(null);
        ShareState state =
                topic == null ? null : states.byPartition().get(new TopicIdPartition(topic.id(), partition.index()));
        if (topic == null || state == null) return answer;
        LogRanges.Range log = reading.ranges().get(partition);
        var progress = new ShareProgress(
                state,
                log == null || log.stale() ? null : log,
                reading.image().partition(topic, partition.index()).leaderEpoch(),
                queue);
        if (reading.askedFor().contains(QueueFigures.askedFor(/* withDead= */ true))) {
            answer.unknownTaggedFields().add(progress.figures().toField());
        } else if (reading.askedFor().contains(QueueFigures.askedFor(/* withDead= */ false))) {
            answer.unknownTaggedFields()
                    .add(progress.figures().withoutRecentDead().toField());
        }
        return answer.setStartOffset(progress.startOffset())
                .setLeaderEpoch(Math.max(0, state.leaderEpoch()))
                .setLag(progress.lag());
    }

    /** A topic that was asked for by name is refused. Any other is left out. */
    private static void hideTopics(DescribeShareGroupOffsetsResponseGroup group, boolean wereNamed, Access access) {
        group.setTopics(group.topics().stream()
                .filter(topic -> wereNamed || access.mayDescribeTopic(topic.topicName()))
                .toList());
        for (DescribeShareGroupOffsetsResponseTopic topic : group.topics()) {
            Errors denial = access.check(Operation.DESCRIBE, ResourceType.TOPIC, topic.topicName());
            if (denial == Errors.NONE) continue;
            topic.setTopicId(Uuid.ZERO_UUID)
                    .setPartitions(topic.partitions().stream()
                            .map(partition -> new DescribeShareGroupOffsetsResponsePartition()
                                    .setPartitionIndex(partition.partitionIndex())
                                    .setStartOffset(-1)
                                    .setErrorCode(denial.code()))
                            .toList());
        }
    }

    /** Each group is answered once, so that a small request cannot ask for the same large answer many times. */
    private static Map<String, DescribeShareGroupOffsetsRequestGroup> byId(
            DescribeShareGroupOffsetsRequestData request) {
        Map<String, DescribeShareGroupOffsetsRequestGroup> groups = new LinkedHashMap<>();
        request.groups().forEach(group -> groups.putIfAbsent(group.groupId(), group));
        return groups;
    }

    private static DescribeShareGroupOffsetsResponseGroup blank(String groupId, Errors error) {
        return new DescribeShareGroupOffsetsResponseGroup().setGroupId(groupId).setErrorCode(error.code());
    }
}
