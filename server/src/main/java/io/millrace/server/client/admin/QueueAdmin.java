package io.millrace.server.client.admin;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.acl.ResourceType;
import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.server.client.ClientException;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.TopicAdmin;
import io.millrace.server.client.admin.RecordTimes.Place;
import io.millrace.server.common.Futures;
import io.millrace.server.common.QueueFigures;
import io.millrace.server.common.Quote;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsRequestData.DescribeShareGroupOffsetsRequestGroup;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsResponseData;
import org.apache.kafka.common.message.ShareGroupDescribeRequestData;
import org.apache.kafka.common.message.ShareGroupDescribeResponseData;
import org.jspecify.annotations.Nullable;

/** Counts the jobs of share groups, with two requests to each coordinator however many groups there are. */
public record QueueAdmin(ClusterClient client, GroupLag lag) {
    private record Counted(String id, int coordinator, int members, Map<TopicPartition, QueueFigures> figures) {}

    public CompletableFuture<QueueDescription> describe(String groupId) {
        client.caller().require(Operation.DESCRIBE, ResourceType.GROUP, groupId);
        return new TopicAdmin(client)
                .lookUp(InternalTopic.OFFSETS.topicName(), 0)
                .thenCompose(current -> describe(List.of(groupId), /* withDead= */ true))
                .thenApply(found -> found.stream()
                        .findFirst()
                        .orElseThrow(() -> new ClientException(
                                ClientException.Kind.NOT_FOUND,
                                "unknown_group",
                                "group_id",
                                "There is no queue " + Quote.of(groupId)
                                        + " that you may see. Check the name, or start a worker.")));
    }

    /** Those of them that exist and that the caller may see, in order of id. */
    public CompletableFuture<List<QueueDescription>> describe(Collection<String> groupIds, boolean withDead) {
        if (!client.hasGroups()) return completedFuture(List.of());
        return client.retrying(() -> Futures.forEach(
                        groupIds.stream().collect(Collectors.groupingBy(client::coordinatorOf)),
                        (coordinator, ids) -> countAt(coordinator, ids, withDead)))
                .thenCompose(lists -> withAges(lists.stream()
                        .flatMap(List::stream)
                        .sorted(Comparator.comparing(Counted::id))
                        .toList()));
    }

    /** The first that this broker coordinates, so that asking every broker counts each once. */
    CompletableFuture<List<QueueDescription>> describeOwn(int limit, Predicate<String> isShown) {
        return new GroupAdmin(client)
                .idsAt(client.nodeId(), GroupAdmin.QUEUES)
                .thenCompose(ids -> countAt(
                        client.nodeId(),
                        ids.stream().filter(isShown).limit(limit).toList(),
                        /* withDead= */ false))
                .thenCompose(this::withAges);
    }

    private CompletableFuture<List<Counted>> countAt(int coordinator, List<String> groupIds, boolean withDead) {
        if (groupIds.isEmpty()) return completedFuture(List.of());
        var request = new DescribeShareGroupOffsetsRequestData()
                .setGroups(groupIds.stream()
                        .map(id -> new DescribeShareGroupOffsetsRequestGroup()
                                .setGroupId(id)
                                .setTopics(null))
                        .toList());
        request.unknownTaggedFields().add(QueueFigures.askedFor(withDead));
        return client.send(
                        coordinator,
                        new ShareGroupDescribeRequestData().setGroupIds(groupIds),
                        ShareGroupDescribeResponseData.class)
                .thenCombine(
                        client.send(coordinator, request, DescribeShareGroupOffsetsResponseData.class),
                        (described, offsets) -> {
                            Map<String, Integer> members = new HashMap<>();
                            for (var group : described.groups()) {
                                if (GroupAdmin.exists(group.errorCode()))
                                    members.put(group.groupId(), group.members().size());
                            }
                            List<Counted> counted = new ArrayList<>();
                            for (var group : offsets.groups()) {
                                Integer size = members.get(group.groupId());
                                if (size == null || !GroupAdmin.exists(group.errorCode())) continue;
                                Map<TopicPartition, QueueFigures> figures = new TreeMap<>();
                                group.topics()
                                        .forEach(topic -> topic.partitions()
                                                .forEach(partition -> QueueFigures.among(
                                                                partition.unknownTaggedFields())
                                                        .ifPresent(found -> figures.put(
                                                                new TopicPartition(
                                                                        topic.topicName(), partition.partitionIndex()),
                                                                found))));
                                counted.add(new Counted(group.groupId(), coordinator, size, figures));
                            }
                            return counted;
                        });
    }

    private CompletableFuture<List<QueueDescription>> withAges(List<Counted> queues) {
        Set<Place> places = queues.stream()
                .flatMap(queue -> queue.figures().entrySet().stream())
                .filter(each -> each.getValue().oldestOffset() >= 0)
                .map(each -> new Place(each.getKey(), each.getValue().oldestOffset()))
                .collect(Collectors.toSet());
        return lag.times()
                .at(places)
                .thenApply(timesMs -> queues.stream()
                        .map(queue -> new QueueDescription(
                                queue.id(),
                                queue.coordinator(),
                                queue.members(),
                                queue.figures().entrySet().stream()
                                        .map(each -> new QueueDescription.Row(
                                                each.getKey(),
                                                each.getValue(),
                                                ageOf(each.getKey(), each.getValue(), timesMs)))
                                        .toList()))
                        .toList());
    }

    private @Nullable Double ageOf(TopicPartition partition, QueueFigures figures, Map<Place, Long> timesMs) {
        if (figures.oldestOffset() < 0) return figures.waiting() == QueueFigures.UNKNOWN ? null : Double.valueOf(0);
        Long timeMs = timesMs.get(new Place(partition, figures.oldestOffset()));
        return timeMs == null ? null : Math.max(0, client.loop().nowEpochMs() - timeMs) / 1000.0;
    }
}
