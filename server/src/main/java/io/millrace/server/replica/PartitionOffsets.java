package io.millrace.server.replica;

import io.millrace.log.model.TimestampOffset;
import io.millrace.log.partition.PartitionLog;
import io.millrace.log.remote.NotCached;
import java.io.IOException;
import java.util.Optional;

/** Finds offsets in a leader's whole log, of which the older part may be in the bucket. */
public record PartitionOffsets(Leader leader) {
    private static final long NO_TIMESTAMP = -1;

    public TimestampOffset start() {
        return at(leader.replica().logStartOffset());
    }

    public TimestampOffset localStart() {
        return at(Math.max(log().startOffset(), leader.replica().logStartOffset()));
    }

    public Optional<TimestampOffset> lastTiered() {
        ReplicaTier tier = leader.replica().tier();
        if (tier == null || !tier.hasRecords()) return Optional.empty();
        return Optional.of(new TimestampOffset(
                NO_TIMESTAMP, tier.endOffset() - 1, tier.stored().lastEpoch()));
    }

    public Optional<TimestampOffset> firstPendingUpload() {
        ReplicaTier tier = leader.replica().tier();
        return tier == null ? Optional.empty() : Optional.of(at(Math.max(tier.endOffset(), log().startOffset())));
    }

    /** The first record at or after the time. It waits for the disk, but not for the bucket. */
    public Optional<TimestampOffset> atTime(long timeMs, long visibleEnd) throws NotCached, IOException {
        Replica replica = leader.replica();
        while (true) {
            long localStart = log().startOffset();
            ReplicaTier tier = replica.tier();
            if (tier != null
                    && tier.hasRecords()
                    && tier.startOffset() < localStart
                    && tier.stored().maxTimestamp() >= timeMs) {
                Optional<TimestampOffset> remote = replica.remote().offsetAtTime(replica, tier, timeMs, localStart);
                if (remote.isPresent()) return remote;
            }
            Optional<TimestampOffset> local = log().offsetAtTime(timeMs, visibleEnd);
            // Otherwise the answer may have been in a segment that local retention removed between the two searches.
            if (tier == null || log().startOffset() == localStart) return local;
        }
    }

    /** The first of the records that have the largest time. */
    public Optional<TimestampOffset> newest(long visibleEnd) throws NotCached, IOException {
        Optional<TimestampOffset> local = log().offsetOfMaxTimestamp(visibleEnd);
        ReplicaTier tier = leader.replica().tier();
        long remoteMs = tier == null || !tier.hasRecords()
                ? NO_TIMESTAMP
                : tier.stored().maxTimestamp();
        if (remoteMs < local.map(TimestampOffset::timestampMs).orElse(0L)) return local;
        return atTime(remoteMs, visibleEnd).or(() -> local);
    }

    private TimestampOffset at(long offset) {
        ReplicaTier tier = leader.replica().tier();
        int epoch = offset == log().endOffset() ? leader.epoch() : log().epochAt(offset);
        if (tier != null && tier.hasRecords() && offset == tier.stored().startOffset())
            epoch = tier.stored().startEpoch();
        return new TimestampOffset(NO_TIMESTAMP, offset, epoch);
    }

    private PartitionLog log() {
        return leader.replica().log();
    }
}
