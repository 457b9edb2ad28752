package io.millrace.server.share;

import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** What all share partitions and sessions on this broker may take of the heap. docs/reference/limits.md has the figures. */
final class ShareMemory {
    /** A partition may have this many unsettled records whatever the others have, so that none is starved. */
    private static final int RESERVED_RECORDS = 32;

    private static final int RECORD_BYTES = 256;
    private static final int PARTITION_BYTES = 12 << 10;
    private static final int SESSION_PARTITION_BYTES = 128;
    private static final long MAX_CACHE_BYTES = 64 << 20;

    private final long quarterBytes;
    /** Each with what removes it from its partition, the least recently used first. */
    private final Map<ShareBatch, Runnable> cached = new LinkedHashMap<>(16, 0.75f, true);

    private final Set<Runnable> awaitingRoom = new LinkedHashSet<>();
    private long cachedBytes;
    private long unsettledRecords;
    private long replyBytes;

    ShareMemory(long totalBytes) {
        quarterBytes = totalBytes / 4;
    }

    long maxPartitions() {
        return 2 * quarterBytes / PARTITION_BYTES;
    }

    long maxSessionPartitions() {
        return quarterBytes / SESSION_PARTITION_BYTES;
    }

    /** How many more unsettled records a partition may have that has this many. */
    long roomBeside(long ownRecords, boolean isCoordinatorFull) {
        long sharedRoom = isCoordinatorFull ? 0 : quarterBytes / RECORD_BYTES - unsettledRecords;
        return Math.max(RESERVED_RECORDS - ownRecords, sharedRoom);
    }

    void addUnsettled(long records) {
        unsettledRecords += records;
    }

    /** If there is none, {@code onRoom} runs once there is. */
    boolean hasRoomForReplies(Runnable onRoom) {
        boolean hasRoom = replyBytes < quarterBytes;
        if (!hasRoom) awaitingRoom.add(onRoom);
        return hasRoom;
    }

    /** Counts the batches of replies that wait for their locks to be stored. */
    void addReplies(long bytes) {
        replyBytes += bytes;
        if (replyBytes >= quarterBytes) return;
        List<Runnable> woken = List.copyOf(awaitingRoom);
        awaitingRoom.clear();
        woken.forEach(Runnable::run);
    }

    /** Call it before adding a read's batches, so that they are there to be used even if they are over the limit. */
    void trimCache() {
        while (cachedBytes > Math.min(quarterBytes, MAX_CACHE_BYTES))
            cached.values().iterator().next().run();
    }

    /** @param evict must call {@link #uncache} */
    void cache(ShareBatch batch, Runnable evict) {
        cached.put(batch, evict);
        cachedBytes += batch.weightBytes();
    }

    void touch(ShareBatch batch) {
        Objects.requireNonNull(cached.get(batch));
    }

    void uncache(ShareBatch batch) {
        cached.remove(batch);
        cachedBytes -= batch.weightBytes();
    }
}
