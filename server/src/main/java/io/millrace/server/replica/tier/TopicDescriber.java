package io.millrace.server.replica.tier;

import io.millrace.coordinator.metadata.image.MetadataImage;
import java.io.IOException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Keeps the bucket's description of a topic current, with one write for all of this broker's partitions. Safe for any thread. */
final class TopicDescriber {
    private final TierContext context;
    private final Map<String, AtomicReference<@Nullable RemoteTopic>> written = new ConcurrentHashMap<>();

    TopicDescriber(TierContext context) {
        this.context = context;
    }

    boolean isCurrent(RemoteTopic topic) {
        return topic.equals(slotOf(topic).get());
    }

    /** Blocks. {@code image} is the one that the description was taken from. */
    void ensure(RemoteTopic topic, MetadataImage image) throws IOException {
        AtomicReference<@Nullable RemoteTopic> slot = slotOf(topic);
        synchronized (slot) {
            if (topic.equals(slot.get())) return;
            context.catalog().describe(topic, context.owners().require(TierContext.tokenIn(image)), image.position());
            slot.set(topic);
        }
    }

    void keepOnly(Set<String> tierIds) {
        written.keySet().retainAll(tierIds);
    }

    private AtomicReference<@Nullable RemoteTopic> slotOf(RemoteTopic topic) {
        return written.computeIfAbsent(topic.tierId(), absent -> new AtomicReference<>());
    }
}
