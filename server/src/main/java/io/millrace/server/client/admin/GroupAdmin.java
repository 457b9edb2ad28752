package io.millrace.server.client.admin;

import static io.millrace.coordinator.acl.Operation.DELETE;
import static io.millrace.coordinator.acl.Operation.DESCRIBE;
import static io.millrace.coordinator.acl.ResourceType.GROUP;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toCollection;

import io.millrace.coordinator.group.model.ConsumerProtocol;
import io.millrace.coordinator.group.record.OpaqueBytes;
import io.millrace.coordinator.group.share.ShareGroup;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.server.client.ClientException;
import io.millrace.server.client.ClientException.Kind;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import io.millrace.server.client.TopicAdmin;
import io.millrace.server.client.consumer.GroupOffsets;
import io.millrace.server.common.Futures;
import io.millrace.server.common.Quote;
import io.millrace.server.security.access.Access;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.kafka.common.message.ConsumerGroupDescribeRequestData;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.DeleteGroupsResponseData;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.DescribeGroupsResponseData;
import org.apache.kafka.common.message.DescribeGroupsResponseData.DescribedGroupMember;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.ListGroupsResponseData;
import org.apache.kafka.common.message.ListGroupsResponseData.ListedGroup;
import org.apache.kafka.common.protocol.Errors;

/** Lists, describes and deletes groups, with a few requests to each coordinator however many groups there are. */
public record GroupAdmin(ClusterClient client) {
    // Types of group
    public static final Predicate<String> QUEUES = ShareGroup.TYPE.name()::equals;
    public static final Predicate<String> COMMITTING = QUEUES.negate();

    public static ClientException unknown(String groupId) {
        return new ClientException(
                Kind.NOT_FOUND,
                "unknown_group",
                "group_id",
                "The group " + Quote.of(groupId) + " does not exist. Check the name, or subscribe to start it.");
    }

    private static ClientException isQueue(String groupId) {
        return new ClientException(
                Kind.NOT_FOUND,
                "unknown_group",
                "group_id",
                "The group " + Quote.of(groupId)
                        + " is a queue, not a consumer group. Use `millrace queue describe`, or GET /queues/GROUP.");
    }

    /**
     * The groups of the whole cluster that the caller may describe.
     *
     * @param complete false if some groups have no coordinator just now, and so are missing
     */
    public record Listing(SortedSet<String> ids, boolean complete) {}

    public CompletableFuture<Listing> list() {
        return list(COMMITTING);
    }

    public CompletableFuture<Listing> list(Predicate<String> types) {
        return client.retrying(() -> {
            MetadataImage image = client.image();
            return Futures.forEach(image.brokers().reachable(), broker -> listingAt(broker.nodeId(), types))
                    .thenApply(parts -> new Listing(
                            parts.stream()
                                    .flatMap(part -> part.ids().stream())
                                    .filter(id -> client.caller().access().allows(DESCRIBE, GROUP, id))
                                    .collect(toCollection(TreeSet::new)),
                            parts.stream().allMatch(Listing::complete)
                                    && allHaveCoordinators(image)
                                    && allHaveCoordinators(client.image())));
        });
    }

    /** The broker has already waited for a partition that is loading, and one that is damaged never will load. */
    private CompletableFuture<Listing> listingAt(int brokerId, Predicate<String> types) {
        return client.send(brokerId, new ListGroupsRequestData(), ListGroupsResponseData.class)
                .thenApply(reply -> {
                    boolean isLoading = reply.errorCode() == Errors.COORDINATOR_LOAD_IN_PROGRESS.code();
                    if (!isLoading) ClusterError.check(reply.errorCode());
                    return new Listing(
                            reply.groups().stream()
                                    .filter(group -> types.test(group.groupType()))
                                    .map(ListedGroup::groupId)
                                    .collect(toCollection(TreeSet::new)),
                            !isLoading);
                });
    }

    public static boolean allHaveCoordinators(MetadataImage image) {
        return image.topic(InternalTopic.OFFSETS.topicName()).stream()
                .flatMap(Topic::partitionKeys)
                .flatMap(key -> image.partition(key).stream())
                .allMatch(state -> image.brokers().registration(state.leader()).isPresent());
    }

    /** All that one broker coordinates. */
    public CompletableFuture<List<String>> idsAt(int brokerId, Predicate<String> types) {
        return listingAt(brokerId, types).thenApply(listing -> {
            if (!listing.complete()) throw new ClusterError(Errors.COORDINATOR_LOAD_IN_PROGRESS, null);
            return List.copyOf(listing.ids());
        });
    }

    public CompletableFuture<GroupDescription> describe(String groupId) {
        client.caller().require(DESCRIBE, GROUP, groupId);
        return offsetsTopic()
                .thenCompose(current -> describe(List.of(groupId)))
                // OffsetFetch has this answer only for a queue.
                .exceptionallyCompose(failure -> failedFuture(
                        ClusterError.errorOf(failure) == Errors.GROUP_ID_NOT_FOUND ? isQueue(groupId) : failure))
                .thenApply(found -> found.stream().findFirst().orElseThrow(() -> unknownOrHidden(groupId)));
    }

    /** Those of them that exist, in order of id. */
    public CompletableFuture<List<GroupDescription>> describe(Collection<String> groupIds) {
        if (!client.hasGroups()) return completedFuture(List.of());
        return client.retrying(() ->
                        Futures.forEach(groupIds.stream().collect(groupingBy(client::coordinatorOf)), this::describeAt))
                .thenApply(lists -> lists.stream()
                        .flatMap(List::stream)
                        .sorted(Comparator.comparing(GroupDescription::id))
                        .toList());
    }

    public CompletableFuture<Void> delete(String groupId) {
        client.caller().require(DELETE, GROUP, groupId);
        return offsetsTopic()
                .thenCompose(
                        topic -> topic.isPresent() ? deleteAtCoordinator(groupId) : failedFuture(unknown(groupId)));
    }

    /** The cluster's first group creates it, perhaps just now and through another broker. */
    private CompletableFuture<Optional<Topic>> offsetsTopic() {
        return new TopicAdmin(client).lookUp(InternalTopic.OFFSETS.topicName(), 0);
    }

    private CompletableFuture<Void> deleteAtCoordinator(String groupId) {
        var request = new DeleteGroupsRequestData().setGroupsNames(List.of(groupId));
        return client.retrying(() -> client.sendToCoordinator(groupId, request, DeleteGroupsResponseData.class)
                .thenAccept(reply -> {
                    short error = reply.results().iterator().next().errorCode();
                    if (error == Errors.GROUP_ID_NOT_FOUND.code()) throw unknown(groupId);
                    ClusterError.check(
                            error,
                            error == Errors.NON_EMPTY_GROUP.code()
                                    ? "The group still has members. Stop them first."
                                    : null);
                }));
    }

    /** Each kind of group has a request of its own, which says of the other kinds that they do not exist. */
    CompletableFuture<List<GroupDescription>> describeAt(int coordinator, List<String> groupIds) {
        var classic = client.send(
                coordinator, new DescribeGroupsRequestData().setGroups(groupIds), DescribeGroupsResponseData.class);
        var consumer = client.send(
                coordinator,
                new ConsumerGroupDescribeRequestData().setGroupIds(groupIds),
                ConsumerGroupDescribeResponseData.class);
        var streams = new StreamsGroups(client).describeAt(coordinator, groupIds);
        var offsets = new GroupOffsets(client).allAt(coordinator, groupIds);
        return CompletableFuture.allOf(classic, consumer, streams, offsets).thenApply(answered -> {
            List<GroupDescription> groups = new ArrayList<>();
            Function<String, Map<TopicPartition, Long>> committed =
                    id -> offsets.join().getOrDefault(id, Map.of());
            for (var group : classic.join().groups()) {
                if (!exists(group.errorCode())) continue;
                List<GroupDescription.Member> members = group.members().stream()
                        .map(member -> classicMember(group.protocolType(), member))
                        .toList();
                groups.add(new GroupDescription(
                        group.groupId(),
                        "classic",
                        group.groupState(),
                        coordinator,
                        group.protocolData(),
                        members,
                        committed.apply(group.groupId())));
            }
            for (var group : consumer.join().groups()) {
                if (!exists(group.errorCode())) continue;
                List<GroupDescription.Member> members =
                        group.members().stream().map(GroupAdmin::consumerMember).toList();
                groups.add(new GroupDescription(
                        group.groupId(),
                        "consumer",
                        group.groupState(),
                        coordinator,
                        group.assignorName(),
                        members,
                        committed.apply(group.groupId())));
            }
            for (var group : streams.join()) {
                if (exists(group.errorCode()))
                    groups.add(new StreamsGroups(client)
                            .description(group, coordinator, committed.apply(group.groupId())));
            }
            return groups;
        });
    }

    private ClientException unknownOrHidden(String groupId) {
        if (client.caller().access().equals(Access.UNLIMITED)) return unknown(groupId);
        return new ClientException(
                Kind.NOT_FOUND,
                "unknown_group",
                "group_id",
                "The group " + Quote.of(groupId) + " does not exist, or its members read a topic that "
                        + client.caller().principal() + " may not describe.");
    }

    static boolean exists(short errorCode) {
        if (errorCode == Errors.TOPIC_AUTHORIZATION_FAILED.code()) return false;
        if (errorCode == Errors.GROUP_ID_NOT_FOUND.code() || errorCode == Errors.INVALID_GROUP_ID.code()) return false;
        ClusterError.check(errorCode);
        return true;
    }

    private GroupDescription.Member classicMember(String protocolType, DescribedGroupMember member) {
        MetadataImage image = client.image();
        Set<TopicIdPartition> keys = ConsumerProtocol.assignment(new OpaqueBytes(member.memberAssignment()), image)
                .filter(assignment -> protocolType.equals(ConsumerProtocol.TYPE))
                .map(ConsumerProtocol.Assignment::partitions)
                .orElse(Set.of());
        // To the coordinator an assignment is only bytes, so no guard has looked into it.
        SortedSet<TopicPartition> partitions = new TreeSet<>(image.named(keys));
        partitions.removeIf(partition -> !client.caller().access().mayDescribeTopic(partition.topic()));
        return new GroupDescription.Member(member.memberId(), member.clientId(), member.clientHost(), partitions);
    }

    private static GroupDescription.Member consumerMember(ConsumerGroupDescribeResponseData.Member member) {
        SortedSet<TopicPartition> partitions = new TreeSet<>();
        for (var topic : member.assignment().topicPartitions()) {
            topic.partitions().forEach(index -> partitions.add(new TopicPartition(topic.topicName(), index)));
        }
        return new GroupDescription.Member(member.memberId(), member.clientId(), member.clientHost(), partitions);
    }
}
