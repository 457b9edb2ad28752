package io.millrace.coordinator.metadata;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.Keys;
import io.millrace.coordinator.metadata.record.PartitionBlock;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.store.StoreEntry;
import io.millrace.coordinator.store.StoreTransaction;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/** Independent changes decided from one image, packed into as few transactions as the store allows. */
public final class WriteRound {
    /** Leaves room in a transaction for the topic's name and the guards. */
    private static final int MAX_REWRITE_BYTES = StoreTransaction.MAX_BYTES - 1024;
    /** Enough to keep the store busy. More would only queue there, ahead of other brokers' calls, and be sent again. */
    private static final int MAX_IN_FLIGHT = 16;

    /** About what a watch is sent for a partition's own key. A block is written whole, and only if that costs no more. */
    private static final int BLOCK_BYTES_PER_CHANGE = 80;

    private final MetadataImage image;
    private final UnaryOperator<MetadataUpdate> commonGuards;
    private final List<MetadataUpdate> drafts = new ArrayList<>();
    private int sent;
    private int settled;

    public WriteRound(MetadataImage image, UnaryOperator<MetadataUpdate> commonGuards) {
        this.image = image;
        this.commonGuards = commonGuards;
    }

    /** An update with room for one more change, which the caller must then make. */
    public MetadataUpdate update() {
        return update(last -> !last.isFull());
    }

    /**
     * Writes new states for partitions of one block, given by number, each relying on its leader. None may add a replica. Call
     * it at most once for each block.
     */
    public void putPartitions(Topic topic, Map<Integer, PartitionState> changes) {
        if (changes.isEmpty() || (image.takesBlocks(topic) && putAsBlock(topic, changes))) return;
        changes.forEach((partition, state) -> putPartition(new TopicIdPartition(topic.id(), partition), state));
    }

    /** Writes the partition's own key, relying on its leader. */
    public void putPartition(TopicIdPartition key, PartitionState state) {
        update().putPartition(key, state).relyingOnLeader(state);
    }

    /**
     * Writes the keys of topics again, unchanged, so that they {@linkplain MetadataImage#takesBlocks take blocks}, until
     * they add up to this many partitions. A topic that nearly fills a transaction goes on without blocks.
     */
    public void rewriteTopics(int maxPartitions) {
        int partitions = 0;
        for (Topic topic : image.topics()) {
            if (image.takesBlocks(topic)) continue;
            StoreEntry stored = Objects.requireNonNull(image.entries.get(Keys.TOPICS + topic.name()));
            int sizeBytes = stored.value().remaining();
            if (sizeBytes > MAX_REWRITE_BYTES) continue;
            update(last -> last.hasRoomFor(1, sizeBytes)).rewrite(stored);
            partitions += topic.partitionCount();
            if (partitions >= maxPartitions) return;
        }
    }

    public boolean isEmpty() {
        return drafts.isEmpty();
    }

    /** Sends a round that is not empty, and runs {@code next} on the metadata loop when all of it is settled. */
    public void settle(MetadataManager metadata, Runnable next) {
        while (sent < Math.min(drafts.size(), MAX_IN_FLIGHT)) sendOne(metadata, next);
    }

    private boolean putAsBlock(Topic topic, Map<Integer, PartitionState> changes) {
        var first = new TopicIdPartition(
                topic.id(), PartitionBlock.firstOf(changes.keySet().iterator().next()));
        ByteBuffer block = image.partitions.nextBlock(first, changes).encode();
        if (block.remaining() > BLOCK_BYTES_PER_CHANGE * changes.size()) return false;
        // The guards are the topic, the block and the leaders.
        MetadataUpdate update = update(last -> last.hasRoomFor(2 + changes.size(), block.remaining()));
        update.putBlock(topic, first, block);
        changes.values().forEach(update::relyingOnLeader);
        return true;
    }

    private MetadataUpdate update(Predicate<MetadataUpdate> hasRoom) {
        if (drafts.isEmpty() || !hasRoom.test(drafts.get(drafts.size() - 1)))
            drafts.add(commonGuards.apply(new MetadataUpdate(image)));
        return drafts.get(drafts.size() - 1);
    }

    private void sendOne(MetadataManager metadata, Runnable next) {
        metadata.settle(drafts.get(sent++).transaction(), () -> {
            if (++settled == drafts.size()) next.run();
            else if (sent < drafts.size()) sendOne(metadata, next);
        });
    }
}
