package io.millrace.coordinator.group.share;

import io.millrace.coordinator.group.model.GroupContext;
import io.millrace.coordinator.group.record.HeapEstimates;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * The stored state of every partition that one share group reads. A partition's leader decides what happens to its
 * records. This stores those decisions, and takes them only from the leader that opened the partition last.
 */
final class SharePartitions {
    private static final ShareStateCall.Result FENCED = ShareStateCall.Result.of(Errors.FENCED_STATE_EPOCH);

    private final String groupId;
    private final GroupContext context;
    private final SortedMap<Uuid, SortedMap<Integer, StoredPartition>> topics = new TreeMap<>();
    private long weightBytes;

    SharePartitions(String groupId, GroupContext context) {
        this.groupId = groupId;
        this.context = context;
    }

    void apply(ShareRecord.State record) {
        TopicIdPartition key = record.partition();
        ShareRecord.Stored value = record.value();
        if (value == null && record.slot() > 0) return;
        var partitions = topics.computeIfAbsent(key.topicId(), absent -> new TreeMap<>());
        StoredPartition stored = partitions.remove(key.partition());
        if (stored != null) weightBytes -= stored.weightBytes();
        if (value != null) {
            if (stored == null) stored = new StoredPartition();
            stored.apply(record.slot(), value);
            partitions.put(key.partition(), stored);
            weightBytes += stored.weightBytes();
        }
        if (partitions.isEmpty()) topics.remove(key.topicId());
    }

    /**
     * Gives each of the topic's partitions a state, unless groups are out of memory. A partition that was added to a topic
     * which the group already reads starts at its first record, whatever {@code start} says.
     */
    boolean cover(Topic topic, long start) {
        int covered =
                topics.getOrDefault(topic.id(), Collections.emptySortedMap()).size();
        int missing = topic.partitionCount() - covered;
        if (missing <= 0) return true;
        if (!context.hasRoomFor((long) missing * HeapEstimates.SHARE_PARTITION)) return false;
        var state = ShareState.startingAt(covered > 0 ? ShareState.EARLIEST : start);
        topic.partitionKeys().filter(key -> find(key) == null).forEach(key -> replace(key, state));
        return true;
    }

    ShareStateCall.Result open(ShareStateCall.Open open) {
        MetadataImage image = context.image();
        TopicIdPartition key = open.partition();
        PartitionState leadership = image.partition(key).orElse(null);
        if (leadership == null) return ShareStateCall.Result.of(Errors.UNKNOWN_TOPIC_OR_PARTITION);
        // A replaced leader could do no harm, but would take the partition from its successor.
        if (open.leaderEpoch() < leadership.leaderEpoch()) return ShareStateCall.Result.of(Errors.FENCED_LEADER_EPOCH);
        if (open.mayCreate() && !cover(image.topic(key.topicId()).orElseThrow(), open.start())) {
            return ShareStateCall.Result.of(Errors.POLICY_VIOLATION);
        }
        StoredPartition stored = find(key);
        return stored == null ? FENCED : success(replace(key, stored.state()));
    }

    ShareStateCall.Result write(TopicIdPartition key, ShareState change) {
        StoredPartition stored = find(key);
        if (stored == null || stored.header().stateEpoch() != change.stateEpoch()) return FENCED;
        long ahead = change.sequence() - stored.header().sequence();
        // An unclean election has cost the coordinator's log a change. The leader must start from what is left.
        if (ahead > 1) return FENCED;
        if (ahead == 1) context.write(stored.recordOf(groupId, key, change));
        return success(null);
    }

    void reset(TopicIdPartition key, long offset) {
        replace(key, ShareState.startingAt(offset));
    }

    /** Returns whether the group had any state for the topic. */
    boolean delete(Uuid topicId) {
        SortedMap<Integer, StoredPartition> partitions = topics.get(topicId);
        if (partitions == null) return false;
        new TreeMap<>(partitions).forEach((index, stored) -> {
            for (int slot = stored.highestSlot(); slot >= 0; slot--) {
                context.write(new ShareRecord.State(groupId, new TopicIdPartition(topicId, index), slot, null));
            }
        });
        return true;
    }

    void deleteAll() {
        List.copyOf(topics.keySet()).forEach(this::delete);
    }

    void forgetDeletedTopics() {
        MetadataImage image = context.image();
        topics.entrySet().stream()
                .filter(topic -> image.topic(topic.getKey()).isEmpty()
                        && topic.getValue().values().stream()
                                .allMatch(stored -> stored.metadataPosition() < image.position()))
                .map(Map.Entry::getKey)
                .toList()
                .forEach(this::delete);
    }

    SortedMap<TopicIdPartition, ShareState> states() {
        SortedMap<TopicIdPartition, ShareState> states = new TreeMap<>();
        topics.forEach((id, partitions) ->
                partitions.forEach((index, stored) -> states.put(new TopicIdPartition(id, index), stored.state())));
        return states;
    }

    List<TopicIdPartition> withDeadLettersToWrite() {
        List<TopicIdPartition> found = new ArrayList<>();
        topics.forEach((id, partitions) -> partitions.forEach((index, stored) -> {
            if (stored.hasDeadLettersToWrite()) found.add(new TopicIdPartition(id, index));
        }));
        return found;
    }

    boolean isEmpty() {
        return topics.isEmpty();
    }

    long weightBytes() {
        return weightBytes;
    }

    private ShareStateCall.Result success(@Nullable ShareState state) {
        return new ShareStateCall.Result(Errors.NONE, state, !context.hasRoomFor(1));
    }

    /** Stores the state in a new state epoch. Epochs are random, so that none comes back after a group is deleted. */
    private ShareState replace(TopicIdPartition key, ShareState state) {
        ShareState next = state.inEpoch(context.random().nextLong(1, Long.MAX_VALUE));
        context.write(new ShareRecord.State(
                groupId, key, 0, new ShareRecord.Stored(context.image().position(), next)));
        return next;
    }

    private @Nullable StoredPartition find(TopicIdPartition key) {
        SortedMap<Integer, StoredPartition> partitions = topics.get(key.topicId());
        return partitions == null ? null : partitions.get(key.partition());
    }
}
