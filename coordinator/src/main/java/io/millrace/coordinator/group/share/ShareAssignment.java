package io.millrace.coordinator.group.share;

import io.millrace.coordinator.group.record.PartitionSets;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.stream.Collectors;
import org.apache.kafka.common.Uuid;

/**
 * Which partitions each member of a share group fetches from. It follows from the members and their topics alone, so
 * every coordinator works out the same.
 */
record ShareAssignment(
        int epoch, long madeAtNs, Map<Uuid, Integer> partitionCounts, Map<String, List<TopicIdPartition>> byMember) {
    static final String ASSIGNOR = "simple";

    /** Each of a topic's partitions gets as many members as it takes for every subscriber to have one. */
    static ShareAssignment of(int epoch, long nowNs, SortedMap<String, ShareMember> members, List<Topic> topics) {
        Map<String, List<String>> subscribers = new HashMap<>();
        members.forEach((id, member) -> member.topics()
                .forEach(topic -> subscribers
                        .computeIfAbsent(topic, absent -> new ArrayList<>())
                        .add(id)));
        Map<String, List<TopicIdPartition>> byMember = new HashMap<>();
        int turn = 0;
        for (Topic topic : topics) {
            List<String> ids = Objects.requireNonNull(subscribers.get(topic.name()));
            int sharing = (ids.size() + topic.partitionCount() - 1) / topic.partitionCount();
            for (int place = 0; place < sharing * topic.partitionCount(); place++) {
                byMember.computeIfAbsent(ids.get(turn++ % ids.size()), absent -> new ArrayList<>())
                        .add(new TopicIdPartition(topic.id(), place / sharing));
            }
        }
        return new ShareAssignment(epoch, nowNs, partitionCountsOf(topics), byMember);
    }

    static Map<Uuid, Integer> partitionCountsOf(List<Topic> topics) {
        return topics.stream().collect(Collectors.toMap(Topic::id, Topic::partitionCount));
    }

    SortedMap<Uuid, List<Integer>> of(String memberId) {
        return PartitionSets.byTopic(byMember.getOrDefault(memberId, List.of()));
    }
}
