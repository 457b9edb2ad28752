package io.millrace.server.client.admin;

import io.millrace.coordinator.metadata.record.TopicPartition;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;

/**
 * A group as its coordinator describes it.
 *
 * @param type as ListGroups shows it
 */
public record GroupDescription(
        String id,
        String type,
        String state,
        int coordinator,
        String assignor,
        List<Member> members,
        Map<TopicPartition, Long> committed) {
    public record Member(String id, String clientId, String host, SortedSet<TopicPartition> partitions) {}

    /** Those that it has an offset in, or a member on. */
    public SortedSet<TopicPartition> partitions() {
        SortedSet<TopicPartition> partitions = new TreeSet<>(committed.keySet());
        members.forEach(member -> partitions.addAll(member.partitions()));
        return partitions;
    }

    /** The topics of those partitions. */
    public SortedSet<String> topics() {
        SortedSet<String> topics = new TreeSet<>();
        committed.keySet().forEach(partition -> topics.add(partition.topic()));
        members.forEach(member -> member.partitions().forEach(partition -> topics.add(partition.topic())));
        return topics;
    }
}
