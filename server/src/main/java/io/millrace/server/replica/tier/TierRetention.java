package io.millrace.server.replica.tier;

import io.millrace.log.model.LogConfig;
import io.millrace.log.partition.PartitionLog;
import io.millrace.server.replica.ReplicaTier;
import java.util.OptionalLong;

/**
 * {@code retention.ms} and {@code retention.bytes} over both tiers, at one moment. Each byte counts once, and only if it is
 * committed or local (KAFKA-17062).
 *
 * @param expiredBeforeMs a segment goes if its time is earlier
 * @param excessBytes a segment goes if it fits in this
 */
record TierRetention(long expiredBeforeMs, long excessBytes) {
    static TierRetention of(PartitionLog log, ReplicaTier tier) {
        LogConfig config = log.config();
        boolean byTime = config.deletes() && config.retentionMs() >= 0;
        boolean bySize = config.deletes() && config.retentionBytes() >= 0;
        return new TierRetention(
                byTime ? log.tiered().nowMs() - config.retentionMs() : Long.MIN_VALUE,
                bySize
                        ? tier.stored().sizeBytes()
                                + log.tiered().sizeBytesFrom(tier.endOffset())
                                - config.retentionBytes()
                        : -1);
    }

    boolean removesFirstOf(ReplicaTier tier) {
        return tier.hasRecords()
                && removes(tier.stored().firstNewestMs(), tier.stored().firstSizeBytes());
    }

    /**
     * Where the log starts if all that is in the bucket has expired, and perhaps some of what is not. This needs no manifest,
     * so retention goes on freeing the disk while the bucket is down (KAFKA-19952).
     */
    OptionalLong startPastBucket(PartitionLog log, ReplicaTier tier) {
        if (!log.config().deletes()
                || (tier.hasRecords()
                        && !removes(tier.stored().newestMs(), tier.stored().sizeBytes()))) return OptionalLong.empty();
        return OptionalLong.of(log.tiered().firstRetainedFrom(tier.endOffset()));
    }

    private boolean removes(long newestMs, long sizeBytes) {
        return newestMs < expiredBeforeMs || sizeBytes <= excessBytes;
    }
}
