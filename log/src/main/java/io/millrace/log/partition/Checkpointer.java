package io.millrace.log.partition;

import io.millrace.log.checkpoint.Checkpoint;
import io.millrace.log.checkpoint.LogSnapshot;
import io.millrace.log.checkpoint.ProducerSnapshot;
import io.millrace.log.checkpoint.SegmentSwap;
import io.millrace.log.disk.Disk;
import io.millrace.log.disk.DiskFile;
import io.millrace.log.disk.OpenDirectory;
import io.millrace.log.segment.PartitionFolder;
import io.millrace.log.segment.Segment;
import io.millrace.log.segment.SegmentFile;
import io.millrace.log.segment.Segments;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;

/**
 * Writes a log's checkpoint and start offset.
 *
 * <p>Its monitor is held across blocking work by everything that changes a log other than by appending. The lock order
 * is this, the syncer, the state.
 */
final class Checkpointer {
    private static final long UNCHANGED = Long.MAX_VALUE;

    private final LogContext context;
    private final LogState state;
    private final LogSyncer syncer;
    private final Runnable announceChange;
    private volatile long recoveryPoint;
    private long savedHighWatermark;
    private long savedStartOffset;
    private SegmentSwap lastSwap;
    private volatile long changedSinceMs = UNCHANGED;
    private volatile long tailBytes;
    private volatile boolean gapsFlagDue;

    Checkpointer(LogContext context, LoadedLog log, LogSyncer syncer, Runnable announceChange) {
        this.context = context;
        this.state = log.state();
        this.syncer = syncer;
        this.announceChange = announceChange;
        this.recoveryPoint = log.recoveryPoint();
        this.savedHighWatermark = state.highWatermark();
        this.savedStartOffset = log.namedStartOffset();
        this.lastSwap = log.lastSwap();
    }

    long recoveryPoint() {
        return recoveryPoint;
    }

    synchronized SegmentSwap lastSwap() {
        return lastSwap;
    }

    /** When the log first differed from its checkpoint, or {@link Long#MAX_VALUE}. */
    long changedSinceMs() {
        return changedSinceMs;
    }

    boolean hasChanges() {
        return changedSinceMs != UNCHANGED;
    }

    /** How much a recovery would have to read. */
    long tailBytes() {
        return tailBytes;
    }

    synchronized boolean isCurrent() {
        return !hasChanges() && savedHighWatermark == state.highWatermark();
    }

    void changed(long appendedBytes, long nowMs) {
        synchronized (state) {
            tailBytes = tailBytes + appendedBytes;
            if (hasChanges()) return;
            changedSinceMs = nowMs;
            announceChange.run();
        }
    }

    /** Has the next checkpoint create the {@code gaps} flag. */
    void flagGaps() {
        gapsFlagDue = true;
    }

    synchronized void checkpoint() throws IOException {
        checkpoint(UnaryOperator.identity(), lastSwap);
    }

    /** Syncs the log, and records it as {@code edit} would leave it. Returns what was recorded. */
    synchronized LogSnapshot checkpoint(UnaryOperator<LogSnapshot> edit, SegmentSwap swap) throws IOException {
        LogSnapshot current;
        long coveredBytes;
        synchronized (state) {
            current = state.snapshot();
            coveredBytes = tailBytes;
            tailBytes = 0;
            changedSinceMs = UNCHANGED;
        }
        try {
            syncer.sync();
            if (gapsFlagDue) saveGapsFlag(current.segments().get(0).file());
            for (ProducerSnapshot snapshot : state.unsavedSnapshots()) {
                if (snapshot.offset() > current.segments().endOffset()) break;
                snapshot.write(context.folder());
                state.forgetSnapshotsThrough(snapshot.offset());
            }
            Segments stored = storeIndexes(current.segments(), state::change);
            return write(edit.apply(current.with(stored)), swap);
        } catch (IOException e) {
            changed(coveredBytes, context.host().nowMs());
            throw e;
        }
    }

    /** Records a snapshot that is empty or ends below the recovery point, so needs no sync. Returns it as recorded. */
    synchronized LogSnapshot goBackTo(LogSnapshot snapshot) throws IOException {
        return write(snapshot, lastSwap);
    }

    /** Makes the start offset durable. This needs no free space. */
    synchronized void saveStartOffset(long offset, OpenDirectory opened) throws IOException {
        PartitionFolder folder = context.folder();
        Path saved = folder.numbered(savedStartOffset, PartitionFolder.START);
        Path next = folder.numbered(offset, PartitionFolder.START);
        if (folder.disk().exists(saved)) folder.disk().rename(saved, next);
        else folder.touch(next);
        savedStartOffset = offset;
        sync(opened);
    }

    /** After this, {@link #saveStartOffset} opens no file. */
    synchronized void createStartFile() throws IOException {
        context.folder().touch(context.folder().numbered(savedStartOffset, PartitionFolder.START));
    }

    /** Open the folder before changing it, while a failure is still harmless. A failed sync fails the directory. */
    void sync(OpenDirectory folder) throws IOException {
        context.mustSucceed(folder::sync);
    }

    /** Recovery takes the flag without a checkpoint for a lost checkpoint, and then believes any gap. So one comes first. */
    private void saveGapsFlag(SegmentFile first) throws IOException {
        PartitionFolder folder = context.folder();
        if (!folder.disk().exists(folder.checkpointPath())) goBackTo(LogSnapshot.empty(Segment.empty(first)));
        try (OpenDirectory opened = folder.open()) {
            folder.touch(folder.gapsPath());
            sync(opened);
        }
        gapsFlagDue = false;
    }

    private Segments storeIndexes(Segments segments, BiConsumer<SegmentFile, UnaryOperator<Segment>> onStored)
            throws IOException {
        Segments stored = segments;
        for (Segment segment : segments) {
            if (!segment.hasUnstoredIndex()) continue;
            UnaryOperator<Segment> change = segment.storeIndex();
            stored = stored.change(segment.file(), change);
            onStored.accept(segment.file(), change);
        }
        return stored;
    }

    private LogSnapshot write(LogSnapshot edited, SegmentSwap swap) throws IOException {
        LogSnapshot snapshot = edited.with(storeIndexes(edited.segments(), (file, change) -> {}));
        PartitionFolder folder = context.folder();
        Disk disk = folder.disk();
        Path temporary = Path.of(folder.checkpointPath() + PartitionFolder.TEMPORARY);
        // Until the rename a failure, such as a full disk, harms only a file that nobody will read.
        try (DiskFile file = disk.open(temporary)) {
            file.truncate(0);
            file.write(Checkpoint.encode(snapshot, swap), 0);
            file.sync();
        }
        try (OpenDirectory opened = folder.open()) {
            disk.rename(temporary, folder.checkpointPath());
            sync(opened);
        }
        recoveryPoint = snapshot.segments().endOffset();
        savedHighWatermark = snapshot.highWatermark();
        lastSwap = swap;
        return snapshot;
    }
}
