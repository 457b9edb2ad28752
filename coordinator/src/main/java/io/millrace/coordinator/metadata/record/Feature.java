package io.millrace.coordinator.metadata.record;

/**
 * A stored format, or an exchange between brokers, that an earlier release does not know. Use one only while
 * {@code MetadataImage.isEnabled} says so. It may turn on while a broker runs, and never turns off.
 *
 * <p>Each constant is one level of a named feature. A later version of the same thing keeps the name and takes the next
 * level. Names and levels are stored.
 */
public enum Feature {
    /** Brokers prove to each other that they are brokers, and refuse to others what only brokers may do. */
    BROKER_AUTHENTICATION("millrace.broker.authentication.version", 1),

    /** Each log directory has a journal, which may hold the only synced copy of a record. */
    SYNC_JOURNAL("millrace.sync.journal.version", 1),

    /** A batch may carry an idempotency key in place of a producer, and a log's producer state holds those keys. */
    IDEMPOTENCY_KEYS("millrace.idempotency.keys.version", 1),

    /** Brokers apply stored limits, thread counts and TLS settings, and the quotas on mutations and on addresses. */
    DYNAMIC_SETTINGS("millrace.dynamic.settings.version", 1),

    /** A replica may be on its way between two log directories, so that after a crash neither folder names its topic. */
    LOG_MOVES("millrace.log.moves.version", 1),

    /** The offsets topic may hold share groups, whose state partition leaders send to their coordinators. */
    SHARE_GROUPS("millrace.share.groups.version", 1),
    /** A topic may be a read-only copy of another cluster's, and a batch may mark where the copy ends. */
    LINKS("millrace.links.version", 1),

    /** {@code __consumer_offsets} may hold Streams groups. The name and level are Kafka's. */
    STREAMS_GROUPS("streams.version", 1),

    /** A topic's older records may be only in a bucket, so that a replica's first offset is not the partition's. */
    TIERED_STORAGE("millrace.tiered.storage.version", 1),

    /** A partition's record has a partition epoch, and may be in a {@link PartitionBlock}. */
    PARTITION_BLOCKS("millrace.partition.blocks.version", 1);

    private final String featureName;
    private final int level;

    Feature(String featureName, int level) {
        this.featureName = featureName;
        this.level = level;
    }

    public String featureName() {
        return featureName;
    }

    public int level() {
        return level;
    }
}
