package io.millrace.coordinator.group.record;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toUnmodifiableMap;

import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.kafka.common.Uuid;

/** Sets of partitions in the shapes that records and replies want. */
public final class PartitionSets {
    private PartitionSets() {}

    /** Topics and their partitions, both in order. */
    public static SortedMap<Uuid, List<Integer>> byTopic(Collection<TopicIdPartition> partitions) {
        return partitions.stream()
                .sorted()
                .collect(groupingBy(
                        TopicIdPartition::topicId, TreeMap::new, mapping(TopicIdPartition::partition, toList())));
    }

    public static <T> Map<T, Integer> heldSince(int epoch, Set<T> partitions) {
        return partitions.stream().collect(toUnmodifiableMap(partition -> partition, partition -> epoch));
    }
}
