package io.millrace.server.replica.tier;

import java.io.IOException;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the bucket's description of a topic current, with one write for all of this broker's partitions. Safe for any thread.
 *
 * <p>It goes by positions in the metadata, not by content. Settings may be changed and put back, and the bucket may have the
 * change from another broker, or from a write that seemed to fail.
 */
final class TopicDescriber {
    /** A topic as it was at a position in the metadata. */
    record Description(RemoteTopic topic, long position) {}

    private final TierContext context;

    /** By tier id, the highest position that this broker has written. */
    private final Map<String, AtomicLong> written = new ConcurrentHashMap<>();

    TopicDescriber(TierContext context) {
        this.context = context;
    }

    /** Whether the bucket has this description, or a later one. */
    boolean isWritten(Description description) {
        return writtenOf(description).get() >= description.position();
    }

    /** Blocks. */
    void ensure(Description description, @Nullable UUID token) throws IOException {
        AtomicLong position = writtenOf(description);
        synchronized (position) {
            if (position.get() >= description.position()) return;
            context.catalog().describe(description.topic(), context.owners().require(token), description.position());
            position.set(description.position());
        }
    }

    void keepOnly(Set<String> tierIds) {
        written.keySet().retainAll(tierIds);
    }

    private AtomicLong writtenOf(Description description) {
        return written.computeIfAbsent(description.topic().tierId(), absent -> new AtomicLong(-1));
    }
}
