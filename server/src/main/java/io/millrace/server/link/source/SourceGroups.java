package io.millrace.server.link.source;

import static java.util.Objects.requireNonNullElse;

import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.coordinator.metadata.record.LinkFinding;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.server.common.Futures;
import io.millrace.server.common.Quote;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.ListGroupsResponseData;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * The committed offsets of a source's groups, at one moment.
 *
 * @param offsets by group id, of the groups that have any in the topics asked for
 * @param active those of them that have members
 * @param unstable the offsets that were left out because a transaction is about to move them
 * @param findings what could not be read
 */
public record SourceGroups(
        SortedMap<String, Map<TopicPartition, Commit>> offsets,
        Set<String> active,
        Set<LinkFinding> unstable,
        List<LinkFinding> findings) {
    private static final int GROUPS_PER_REQUEST = 100;
    private static final short FIRST_BATCHED_FETCH = 8;

    public record Commit(long offset, String metadata) {}

    /** Asks every broker for the groups that it coordinates. Fails if one does not answer. */
    public static CompletableFuture<SourceGroups> read(
            SourceCluster source, SourceMetadata metadata, Predicate<String> isWanted, Set<String> topics) {
        var groups = new SourceGroups(new TreeMap<>(), new TreeSet<>(), new LinkedHashSet<>(), new ArrayList<>());
        SourceTopic offsetsTopic = metadata.topics().get(InternalTopic.OFFSETS.topicName());
        if (offsetsTopic != null
                && offsetsTopic.partitionKeys().stream()
                        .anyMatch(key -> metadata.leaderOf(key).isEmpty()))
            groups.findings.add(LinkFinding.problem(
                    "Some of the source's groups have no coordinator, so their offsets cannot be read."));
        return Futures.forEach(
                        metadata.brokers().values(),
                        broker -> groups.readAt(source.connection(broker), isWanted, topics))
                .thenApply(done -> {
                    groups.active.retainAll(groups.offsets.keySet());
                    return groups;
                });
    }

    private CompletableFuture<Void> readAt(SourceConnection broker, Predicate<String> isWanted, Set<String> topics) {
        return broker.send(new ListGroupsRequestData(), ListGroupsResponseData.class)
                .thenCompose(listing -> {
                    SourceException.check(listing.errorCode(), "list its groups", "Describe on the groups");
                    List<String> ids = new ArrayList<>();
                    for (var group : listing.groups()) {
                        if (!isWanted.test(group.groupId())) continue;
                        if (group.groupType().equalsIgnoreCase("share")) {
                            findings.add(
                                    LinkFinding.note("The share group " + Quote.of(group.groupId()) + " is not copied.")
                                            .ofGroup(group.groupId()));
                            continue;
                        }
                        ids.add(group.groupId());
                        if (!group.groupState().equals("Empty")) active.add(group.groupId());
                    }
                    return broker.versionOf(ApiKeys.OFFSET_FETCH)
                            .thenCompose(version -> version >= FIRST_BATCHED_FETCH
                                    ? Futures.inChunks(ids, GROUPS_PER_REQUEST, some -> fetchMany(broker, some, topics))
                                    : Futures.inChunks(ids, 1, one -> fetchOne(broker, one.get(0), topics)));
                });
    }

    private CompletableFuture<Void> fetchMany(SourceConnection broker, List<String> ids, Set<String> topics) {
        var request = new OffsetFetchRequestData()
                .setRequireStable(true)
                .setGroups(ids.stream()
                        .map(id -> new OffsetFetchRequestGroup().setGroupId(id).setTopics(null))
                        .toList());
        return broker.send(request, OffsetFetchResponseData.class).thenAccept(reply -> {
            for (var group : reply.groups()) {
                noteError(group.groupId(), "", group.errorCode());
                for (var topic : group.topics()) {
                    if (!topics.contains(topic.name())) continue;
                    topic.partitions()
                            .forEach(each -> add(
                                    group.groupId(),
                                    new TopicPartition(topic.name(), each.partitionIndex()),
                                    each.errorCode(),
                                    each.committedOffset(),
                                    each.metadata()));
                }
            }
        });
    }

    private CompletableFuture<Void> fetchOne(SourceConnection broker, String id, Set<String> topics) {
        var request = new OffsetFetchRequestData()
                .setRequireStable(true)
                .setGroupId(id)
                .setTopics(null);
        return broker.send(request, OffsetFetchResponseData.class).thenAccept(reply -> {
            noteError(id, "", reply.errorCode());
            for (var topic : reply.topics()) {
                if (!topics.contains(topic.name())) continue;
                topic.partitions()
                        .forEach(each -> add(
                                id,
                                new TopicPartition(topic.name(), each.partitionIndex()),
                                each.errorCode(),
                                each.committedOffset(),
                                each.metadata()));
            }
        });
    }

    private void add(String id, TopicPartition partition, short errorCode, long offset, @Nullable String metadata) {
        noteError(id, partition.topic(), errorCode);
        if (errorCode != Errors.NONE.code() || offset < 0) return;
        offsets.computeIfAbsent(id, first -> new TreeMap<>())
                .put(partition, new Commit(offset, requireNonNullElse(metadata, "")));
    }

    private void noteError(String id, String topic, short errorCode) {
        Errors error = Errors.forCode(errorCode);
        if (error == Errors.NONE || error == Errors.GROUP_ID_NOT_FOUND) return;
        String group = "the group " + Quote.of(id);
        if (error == Errors.UNSTABLE_OFFSET_COMMIT)
            unstable.add(LinkFinding.problem(
                            topic, "An open transaction on the source is about to move the offsets of " + group + ".")
                    .ofGroup(id));
        else
            findings.add(LinkFinding.problem(
                            topic, SourceException.describe(error, "give the offsets of " + group, "Describe on it"))
                    .ofGroup(id));
    }
}
