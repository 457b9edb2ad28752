package io.millrace.server.client.search;

import io.millrace.coordinator.metadata.record.TopicPartition;
import java.util.Collection;

/**
 * The offsets of one partition that are yet to be searched.
 *
 * @param rank orders the partitions by whose next record comes first; {@link #UNREAD} until one has been read
 */
public record SearchRange(TopicPartition partition, long startOffset, long endOffsetExclusive, long rank) {
    static final long UNREAD = Long.MIN_VALUE;

    public SearchRange(TopicPartition partition, long startOffset, long endOffsetExclusive) {
        this(partition, startOffset, endOffsetExclusive, UNREAD);
    }

    public long size() {
        return Math.max(0, endOffsetExclusive - startOffset);
    }

    public static long sizeOf(Collection<SearchRange> ranges) {
        return ranges.stream().mapToLong(SearchRange::size).sum();
    }
}
