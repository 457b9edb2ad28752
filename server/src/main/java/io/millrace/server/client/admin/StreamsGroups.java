package io.millrace.server.client.admin;

import io.millrace.coordinator.group.streams.StreamsGroup;
import io.millrace.coordinator.metadata.record.Feature;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.server.client.ClusterClient;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.common.message.StreamsGroupDescribeRequestData;
import org.apache.kafka.common.message.StreamsGroupDescribeResponseData;
import org.apache.kafka.common.message.StreamsGroupDescribeResponseData.DescribedGroup;
import org.apache.kafka.common.message.StreamsGroupDescribeResponseData.TopicInfo;

/** Describes Streams groups as any other: a member's partitions are those that its active tasks read. */
record StreamsGroups(ClusterClient client) {
    /** A broker of an earlier release does not know the request, and coordinates no such group. */
    CompletableFuture<List<DescribedGroup>> describeAt(int coordinator, List<String> groupIds) {
        if (!client.image().isEnabled(Feature.STREAMS_GROUPS)) return CompletableFuture.completedFuture(List.of());
        return client.send(
                        coordinator,
                        new StreamsGroupDescribeRequestData().setGroupIds(groupIds),
                        StreamsGroupDescribeResponseData.class)
                .thenApply(StreamsGroupDescribeResponseData::groups);
    }

    GroupDescription description(DescribedGroup group, int coordinator, Map<TopicPartition, Long> committed) {
        Map<String, List<Topic>> inputs = new HashMap<>();
        for (var each : group.topology().subtopologies()) {
            inputs.put(
                    each.subtopologyId(),
                    Stream.concat(
                                    each.sourceTopics().stream(),
                                    each.repartitionSourceTopics().stream().map(TopicInfo::name))
                            .flatMap(name -> client.image().topic(name).stream())
                            .toList());
        }
        List<GroupDescription.Member> members = new ArrayList<>();
        for (var member : group.members()) {
            SortedSet<TopicPartition> partitions = new TreeSet<>();
            for (var tasks : member.assignment().activeTasks()) {
                for (Topic topic : inputs.getOrDefault(tasks.subtopologyId(), List.of())) {
                    tasks.partitions().stream()
                            .filter(topic::hasPartition)
                            .forEach(index -> partitions.add(new TopicPartition(topic.name(), index)));
                }
            }
            members.add(
                    new GroupDescription.Member(member.memberId(), member.clientId(), member.clientHost(), partitions));
        }
        return new GroupDescription(
                group.groupId(),
                StreamsGroup.TYPE.name(),
                group.groupState(),
                coordinator,
                group.assignorName(),
                members,
                committed);
    }
}
