package io.millrace.log.partition;

import io.millrace.log.disk.OpenDirectory;
import io.millrace.log.model.LogConfig;
import io.millrace.log.model.OffsetOutOfRange;
import io.millrace.log.model.TierConfig;
import io.millrace.log.segment.PartitionFolder;
import io.millrace.log.segment.Segment;
import io.millrace.log.segment.Segments;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Moves a log's start and removes the segments below it. All of this works on a full disk. */
record LogRetention(
        LogContext context,
        LogState state,
        LogSyncer syncer,
        Checkpointer checkpointer,
        LogAppender appender,
        OpenSlices slices) {
    private static final Logger LOG = LoggerFactory.getLogger(LogRetention.class);

    /** Each upload costs requests, so local retention rolls a segment that is still being written no sooner. */
    private static final long MIN_BUSY_SEGMENT_MS = 3_600_000;

    void enforce() throws IOException {
        synchronized (checkpointer) {
            if (!context.mayRemoveData()) return;
            context.checkWritable();
            LogConfig config = context.config();
            long nowMs = context.host().nowMs();
            state.expireProducers(nowMs, config.producerIdExpirationMs());
            TierConfig tier = config.tier();
            if (tier != null) {
                rollForUpload(tier, nowMs);
                removeUploaded();
            } else if (config.deletes()) {
                advanceStart(firstRetainedOffset(state.segments(), config, nowMs));
            }
            appender.rollIfOld(nowMs);
        }
    }

    void advanceStart(long offset) throws IOException {
        if (offset <= state.startOffset()) return;
        synchronized (checkpointer) {
            context.checkWritable();
            if (offset <= state.startOffset()) return;
            if (offset > state.highWatermark()) {
                throw new OffsetOutOfRange(offset, state.startOffset(), state.highWatermark());
            }
            long nowMs = context.host().nowMs();
            synchronized (state) {
                if (offset == state.endOffset() && !state.segments().active().isEmpty()) appender.roll(nowMs);
                syncer.folderChanged();
            }
            // The log must reach its new start on disk too.
            syncer.sync();
            if (checkpointer.recoveryPoint() < offset) tryCheckpoint();
            try (OpenDirectory opened = context.folder().open()) {
                checkpointer.saveStartOffset(offset, opened);
            }

            List<Segment> dropped = state.advanceStart(offset);
            slices.segmentsReplaced();
            context.health().forget(damage -> damage.endOffset() <= offset);
            dropped.forEach(segment -> segment.file().retire());
            for (Segment segment : dropped) discard(segment.baseOffset(), nowMs);
        }
    }

    /**
     * With remote storage the leader applies retention to the whole log, and commits the new start. A replica only removes
     * what is below that, and the uploaded segments that local retention or a full disk leave no room for.
     */
    void removeUploaded() throws IOException {
        synchronized (checkpointer) {
            TierConfig tier = context.config().tier();
            if (tier == null || !context.mayRemoveData()) return;
            LogContext.RemoteRange remote = context.remoteRange();
            long removableBelow = Math.min(remote.endOffset(), state.highWatermark());
            long nowMs = context.host().nowMs();
            Segments segments = state.segments();
            long excessBytes = tier.localRetentionBytes() < 0 ? -1 : segments.sizeBytes() - tier.localRetentionBytes();
            long firstRetained = Math.min(remote.startOffset(), state.highWatermark());
            for (int index = 0; index < segments.size() && segments.limitOf(index) <= removableBelow; index++) {
                Segment segment = segments.get(index);
                boolean tooOld = tier.localRetentionMs() >= 0 && nowMs - localTimeMs(segment) > tier.localRetentionMs();
                if (!tooOld
                        && excessBytes < segment.sizeBytes()
                        && !context.health().refusesWrites()) break;
                excessBytes -= segment.sizeBytes();
                firstRetained = Math.max(firstRetained, segments.limitOf(index));
            }
            advanceStart(firstRetained);
        }
    }

    /** A timestamp in the future does not keep a segment on the disk (KAFKA-20609). */
    static long localTimeMs(Segment segment) {
        return Math.min(segment.newestMs(), segment.times().lastAppendMs());
    }

    /** Only rolled segments are uploaded, so one that fills slowly would otherwise outstay local retention. */
    private void rollForUpload(TierConfig tier, long nowMs) throws IOException {
        synchronized (state) {
            Segment active = state.segments().active();
            if (active.isEmpty() || !tier.copies()) return;
            long keptMs = tier.localRetentionMs();
            boolean tooOld = keptMs >= 0
                    && (nowMs - active.times().lastAppendMs() > keptMs
                            || nowMs - active.times().firstAppendMs() > Math.max(keptMs, MIN_BUSY_SEGMENT_MS));
            boolean tooLarge = tier.localRetentionBytes() >= 0 && active.sizeBytes() > tier.localRetentionBytes();
            if (tooOld || tooLarge) appender.roll(nowMs);
        }
    }

    long firstRetainedOffset(Segments segments, LogConfig config, long nowMs) {
        long excessBytes = config.retentionBytes() < 0 ? -1 : segments.sizeBytes() - config.retentionBytes();
        long firstRetained = 0;
        for (int index = 0; index < segments.size() && segments.limitOf(index) <= state.highWatermark(); index++) {
            Segment segment = segments.get(index);
            boolean tooOld = config.retentionMs() >= 0 && nowMs - segment.newestMs() > config.retentionMs();
            if (!tooOld && excessBytes < segment.sizeBytes()) break;
            excessBytes -= segment.sizeBytes();
            firstRetained = segments.limitOf(index);
        }
        return firstRetained;
    }

    /**
     * If the disk has room, this spares recovery the batches that are about to be deleted. It could not find their
     * producers once the files are gone, and would truncate the log at damage that nothing repairs any more.
     */
    private void tryCheckpoint() throws IOException {
        try {
            checkpointer.checkpoint();
        } catch (IOException e) {
            context.checkWritable();
            LOG.warn("Deleting old records of {} without a checkpoint: {}", context.id(), e.toString());
        }
    }

    private void discard(long baseOffset, long nowMs) throws IOException {
        PartitionFolder folder = context.folder();
        Path doomed = Path.of(folder.logPath(baseOffset) + PartitionFolder.DELETED);
        try {
            folder.disk().rename(folder.logPath(baseOffset), doomed);
            context.host()
                    .deleteAt(doomed, nowMs + Math.min(context.config().fileDeleteDelayMs(), Long.MAX_VALUE - nowMs));
        } catch (FileSystemException noRoom) {
            // On a full disk the longer name may not fit. The segment then goes at once: its readers hold it open.
        }
        folder.deleteSegment(baseOffset);
    }
}
