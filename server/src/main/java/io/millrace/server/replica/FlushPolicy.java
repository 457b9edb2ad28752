package io.millrace.server.replica;

import io.millrace.log.partition.PartitionLog;

/** Says how much of a log may be counted, given the topic's {@code flush.messages}. Guarded by the replica's lock. */
final class FlushPolicy {
    private final PartitionLog log;
    private long mustSyncTo;

    FlushPolicy(PartitionLog log) {
        this.log = log;
    }

    /** Takes account of whatever has happened to the log's end or its settings, and says whether to sync now. */
    boolean needsSync() {
        long endOffset = log.endOffset();
        long syncedOffset = log.syncedOffset();
        boolean due =
                endOffset - Math.max(syncedOffset, mustSyncTo) >= log.config().flushMessages();
        mustSyncTo = due ? endOffset : Math.min(mustSyncTo, endOffset);
        return syncedOffset < mustSyncTo;
    }

    /** The end of what is as durable as the topic asks. */
    long countableEnd() {
        boolean behind = needsSync();
        return behind ? log.syncedOffset() : log.endOffset();
    }
}
