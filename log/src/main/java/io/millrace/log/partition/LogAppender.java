package io.millrace.log.partition;

import io.millrace.log.batch.BatchRefusal;
import io.millrace.log.batch.RecordBatch;
import io.millrace.log.disk.DiskFile;
import io.millrace.log.model.LogAppendInfo;
import io.millrace.log.model.LogConfig;
import io.millrace.log.producer.BatchMetadata;
import io.millrace.log.producer.IdempotencyKeys;
import io.millrace.log.segment.Segment;
import io.millrace.log.segment.SharedFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;

/** Writes at the end of a log, and rolls its segments. Its fields are under the log's lock. */
final class LogAppender {
    /** What {@code segment.index.bytes} counts for an entry, as in Kafka. */
    private static final int INDEX_ENTRY_BYTES = 8;

    private final LogContext context;
    private final LogState state;
    private final LogSyncer syncer;
    private final Checkpointer checkpointer;
    private boolean hasGaps;
    private boolean paused;
    private volatile long lastGapEndOffset;

    /** Whether the active segment's file was preallocated, and so goes on past its last batch. */
    private boolean padded;

    /** After a restart nobody knows whether the folder's names were synced, so the first write assumes not. */
    private boolean hasWritten;

    /** A write failed, and its bytes could not be truncated from the file. */
    private static final class NotUndone extends IOException {
        NotUndone(IOException cause) {
            super("A failed write could not be undone: " + cause.getMessage(), cause);
        }
    }

    LogAppender(LogContext context, LoadedLog log, LogSyncer syncer, Checkpointer checkpointer) {
        this.context = context;
        this.state = log.state();
        this.syncer = syncer;
        this.checkpointer = checkpointer;
        this.hasGaps = log.hasGaps();
    }

    LogAppendInfo appendAsLeader(RecordBatch batch, int leaderEpoch) throws IOException {
        // Read once here, so that a malformed marker is refused before it is written.
        batch.markerIfAny();
        long nowMs = context.host().nowMs();
        try {
            synchronized (state) {
                checkWritable();
                if (leaderEpoch < state.epochs().last()) {
                    throw new IOException("The log of " + context.id() + " has gone past leader epoch " + leaderEpoch);
                }
                if (batch.hasIdempotencyKey()) {
                    IdempotencyKeys.First first = state.producers().keys().check(batch, nowMs);
                    if (first != null) return LogAppendInfo.repeating(first);
                }
                BatchMetadata first = state.producers().check(batch);
                if (first != null)
                    return new LogAppendInfo(first.baseOffset(), first.endOffset(), first.appendTimeMs());
                batch.stamp(state.endOffset(), leaderEpoch);
                LogConfig config = context.config();
                if (needsRoll(batch, config, nowMs)) rollToWrite(nowMs);
                write(batch.bytes().slice(0, batch.sizeBytes()), config, nowMs);
                apply(batch, config, nowMs);
            }
        } catch (NotUndone e) {
            throw context.host().fail(e);
        }
        long appendTimeMs = batch.hasAppendTime() ? batch.maxTimestamp() : RecordBatch.NO_TIMESTAMP;
        return new LogAppendInfo(batch.baseOffset(), batch.endOffset(), appendTimeMs);
    }

    void appendAsFollower(ByteBuffer bytes, int currentLeaderEpoch, boolean mayHaveGaps) throws IOException {
        List<RecordBatch> batches = checkCopied(bytes, currentLeaderEpoch);
        long nowMs = context.host().nowMs();
        try {
            synchronized (state) {
                checkWritable();
                if (checkOrder(batches)) {
                    if (!mayHaveGaps)
                        throw BatchRefusal.corrupt("A batch after offset " + state.endOffset() + " is out of place.");
                    allowGaps();
                    lastGapEndOffset = batches.get(batches.size() - 1).endOffset();
                }
                LogConfig config = context.config();
                int position = bytes.position();
                for (int next = 0; next < batches.size(); ) {
                    if (needsRoll(batches.get(next), config, nowMs)) rollToWrite(nowMs);
                    long roomBytes =
                            config.segmentBytes() - state.segments().active().sizeBytes();
                    int first = next;
                    int runBytes = batches.get(next++).sizeBytes();
                    while (next < batches.size() && runBytes + batches.get(next).sizeBytes() <= roomBytes) {
                        runBytes += batches.get(next++).sizeBytes();
                    }
                    write(bytes.slice(position, runBytes), config, nowMs);
                    position += runBytes;
                    for (RecordBatch batch : batches.subList(first, next)) apply(batch, config, nowMs);
                }
            }
        } catch (NotUndone e) {
            throw context.host().fail(e);
        }
    }

    /** Rolls a segment that has been written to for longer than its settings allow. */
    void rollIfOld(long nowMs) throws IOException {
        synchronized (state) {
            Segment active = state.segments().active();
            if (!active.isEmpty() && isOld(active, context.config(), nowMs)) roll(nowMs);
        }
    }

    /**
     * A new segment is named after the end offset, even if a gap follows. So recovery can tell a segment that lost its
     * last batches from one that never had them.
     */
    void roll(long nowMs) throws IOException {
        synchronized (state) {
            trim(nowMs);
            syncer.folderChanged();
            state.roll(context.folder().createSegment(state.endOffset()));
            checkpointer.changed(0, nowMs);
        }
    }

    /** Cuts off what preallocation added. */
    void trim(long nowMs) throws IOException {
        synchronized (state) {
            if (!padded) return;
            Segment active = state.segments().active();
            syncer.willWrite(active.file(), nowMs);
            try (SharedFile shared = active.file().acquire()) {
                shared.file().truncate(active.sizeBytes());
            }
            padded = false;
        }
    }

    /** Until the checkpoint after this call, recovery takes a gap for damage: no checksum covers a base offset. */
    void allowGaps() {
        synchronized (state) {
            if (hasGaps) return;
            checkpointer.flagGaps();
            hasGaps = true;
        }
    }

    /** Where the last append that had a gap ended. */
    long lastGapEndOffset() {
        return lastGapEndOffset;
    }

    boolean hasGaps() {
        synchronized (state) {
            return hasGaps;
        }
    }

    /** Refuses appends until {@link #resume}, so that slow work on the log's end needs no lock. */
    void pause() {
        synchronized (state) {
            paused = true;
        }
    }

    void resume() {
        synchronized (state) {
            paused = false;
        }
    }

    private void apply(RecordBatch batch, LogConfig config, long nowMs) {
        int producers = state.producers().all().size();
        state.apply(batch, config.indexIntervalBytes(), nowMs);
        if (state.producers().all().size() > producers || batch.hasIdempotencyKey())
            context.host().producerArrived();
    }

    private void checkWritable() throws IOException {
        context.checkWritable();
        if (paused) throw new IOException("The log of " + context.id() + " is being truncated or closed");
    }

    private static List<RecordBatch> checkCopied(ByteBuffer bytes, int currentLeaderEpoch) {
        List<RecordBatch> batches = RecordBatch.split(bytes);
        for (int index = 0; index < batches.size(); index++) {
            RecordBatch batch = batches.get(index);
            if (batch.magic() != RecordBatch.MAGIC || !batch.hasValidCrc() || batch.lastOffsetDelta() < 0) {
                throw BatchRefusal.corrupt("The batch at offset " + batch.baseOffset() + " is damaged.");
            }
            // A later leader wrote this one, and this follower has not yet truncated for it (KAFKA-18723).
            if (batch.leaderEpoch() > currentLeaderEpoch) return batches.subList(0, index);
            batch.markerIfAny();
        }
        return batches;
    }

    /** Returns whether the batches leave a gap. */
    private boolean checkOrder(List<RecordBatch> batches) {
        boolean gap = false;
        long endOffset = state.endOffset();
        int epoch = state.epochs().last();
        for (RecordBatch batch : batches) {
            if (batch.baseOffset() < endOffset || batch.leaderEpoch() < epoch) {
                throw BatchRefusal.invalid(
                        "A batch at offset " + batch.baseOffset() + " of epoch " + batch.leaderEpoch()
                                + " cannot follow a log that ends at " + endOffset + " in epoch " + epoch + ".");
            }
            gap |= batch.baseOffset() > endOffset;
            endOffset = batch.endOffset();
            epoch = batch.leaderEpoch();
        }
        return gap;
    }

    private boolean needsRoll(RecordBatch batch, LogConfig config, long nowMs) {
        Segment active = state.segments().active();
        if (active.isEmpty()) return false;
        long firstTimestamp = active.times().firstTimestamp();
        return active.sizeBytes() + batch.sizeBytes() > config.segmentBytes()
                || active.indexEntries() >= Math.max(1, config.segmentIndexBytes() / INDEX_ENTRY_BYTES)
                || isOld(active, config, nowMs)
                || (firstTimestamp >= 0 && batch.maxTimestamp() - firstTimestamp > maxAgeMs(active, config));
    }

    private boolean isOld(Segment active, LogConfig config, long nowMs) {
        return nowMs - active.times().firstAppendMs() > maxAgeMs(active, config);
    }

    private long maxAgeMs(Segment active, LogConfig config) {
        long ageMs = config.compacts() ? Math.min(config.segmentMs(), config.maxCompactionLagMs()) : config.segmentMs();
        long maxJitterMs = Math.min(config.segmentJitterMs(), ageMs);
        if (maxJitterMs == 0) return ageMs;
        long scattered = Objects.hash(context.id(), active.baseOffset()) * 0x9E3779B97F4A7C15L;
        return ageMs - Math.floorMod(scattered, maxJitterMs);
    }

    private void write(ByteBuffer batches, LogConfig config, long nowMs) throws IOException {
        Segment active = state.segments().active();
        int sizeBytes = batches.remaining();
        try (SharedFile shared = active.file().acquire()) {
            if (!hasWritten) syncer.folderChanged();
            hasWritten = true;
            syncer.willWrite(active.file(), nowMs);
            checkpointer.changed(sizeBytes, nowMs);
            try {
                if (config.preallocate() && active.isEmpty() && sizeBytes < config.segmentBytes()) {
                    padded = true;
                    shared.file().write(ByteBuffer.allocate(1), config.segmentBytes() - 1L);
                }
                shared.file().write(batches, active.sizeBytes());
            } catch (IOException e) {
                undo(shared.file(), active.sizeBytes());
                throw e;
            }
        } catch (IOException e) {
            throw context.health().onWriteRefused(e);
        }
    }

    private void rollToWrite(long nowMs) throws IOException {
        try {
            roll(nowMs);
        } catch (IOException e) {
            throw context.health().onWriteRefused(e);
        }
    }

    private static void undo(DiskFile file, long sizeBytes) throws NotUndone {
        try {
            file.truncate(sizeBytes);
        } catch (IOException e) {
            throw new NotUndone(e);
        }
    }
}
