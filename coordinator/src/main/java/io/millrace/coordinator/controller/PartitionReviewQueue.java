package io.millrace.coordinator.controller;

import io.millrace.coordinator.metadata.image.BrokersImage;
import io.millrace.coordinator.metadata.image.MetadataDelta;
import io.millrace.coordinator.metadata.image.MetadataDelta.Area;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.coordinator.metadata.record.PartitionBlock;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.Uuid;

/**
 * The partitions that the controller has yet to review. Every other is in the state that {@link PartitionReview}
 * computes, so a change to any input of a review must add the partition here: its records, its topic, its replicas'
 * brokers, the cluster's settings and, for an internal topic, which may grow, any broker.
 */
final class PartitionReviewQueue {
    /** The partitions of one block that are due, by number. They are reviewed together, so that one write can change them all. */
    record Batch(Uuid topicId, List<Integer> partitions) {}

    private final ReplicaIndex index;

    /** For the first partition of a block, the positions in it. */
    private final Map<TopicIdPartition, BitSet> due = new LinkedHashMap<>();

    private int dueCount;

    /** A walk over all partitions, few of which will need anything. It waits for those that are due. */
    private Iterator<TopicIdPartition> sweep;

    /** For a new controller: every partition, beginning with those that have a replica on a broker that is not live. */
    PartitionReviewQueue(MetadataImage image) {
        index = new ReplicaIndex(image);
        sweep = allPartitions(image);
        addThoseNotLive(image.brokers());
    }

    void follow(MetadataDelta delta) {
        MetadataImage image = delta.after();
        index.follow(delta);
        delta.touchedPartitions().forEach(this::add);
        delta.brokers().forEach(nodeId -> index.of(nodeId).forEach(this::add));
        if (delta.touches(Area.BROKERS)) {
            for (InternalTopic internal : InternalTopic.values())
                image.topic(internal.topicName()).stream()
                        .flatMap(Topic::partitionKeys)
                        .forEach(this::add);
        }
        if (delta.touches(Area.BROKER_CONFIGS)) sweep = allPartitions(image);
    }

    void addThoseNotLive(BrokersImage brokers) {
        for (int nodeId : index.brokers()) {
            if (!brokers.isLive(nodeId)) index.of(nodeId).forEach(this::add);
        }
    }

    void add(TopicIdPartition key) {
        BitSet positions = due.computeIfAbsent(PartitionBlock.firstOf(key), first -> new BitSet(PartitionBlock.SIZE));
        int position = key.partition() % PartitionBlock.SIZE;
        if (!positions.get(position)) dueCount++;
        positions.set(position);
    }

    /** Removes and returns about this many partitions, with no block twice. */
    List<Batch> take(int count) {
        while (dueCount < count && sweep.hasNext()) add(sweep.next());
        int left = dueCount - count;
        List<Batch> taken = new ArrayList<>();
        for (var blocks = due.entrySet().iterator(); dueCount > left && blocks.hasNext(); blocks.remove()) {
            Map.Entry<TopicIdPartition, BitSet> block = blocks.next();
            TopicIdPartition first = block.getKey();
            List<Integer> partitions = block.getValue().stream()
                    .mapToObj(position -> first.partition() + position)
                    .toList();
            taken.add(new Batch(first.topicId(), partitions));
            dueCount -= partitions.size();
        }
        return taken;
    }

    boolean isEmpty() {
        return due.isEmpty() && !sweep.hasNext();
    }

    private static Iterator<TopicIdPartition> allPartitions(MetadataImage image) {
        return image.topics().stream().flatMap(Topic::partitionKeys).iterator();
    }
}
