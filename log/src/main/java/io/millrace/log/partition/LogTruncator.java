package io.millrace.log.partition;

import io.millrace.log.checkpoint.Checkpoint;
import io.millrace.log.checkpoint.CleaningProgress;
import io.millrace.log.checkpoint.LeaderEpochCache;
import io.millrace.log.checkpoint.LogSnapshot;
import io.millrace.log.checkpoint.ProducerSnapshot;
import io.millrace.log.disk.DiskTask;
import io.millrace.log.disk.OpenDirectory;
import io.millrace.log.producer.ProducerStateManager;
import io.millrace.log.segment.Boundary;
import io.millrace.log.segment.Damage;
import io.millrace.log.segment.DamagedFile;
import io.millrace.log.segment.PartitionFolder;
import io.millrace.log.segment.Segment;
import io.millrace.log.segment.SegmentFile;
import io.millrace.log.segment.Segments;
import io.millrace.log.segment.SharedFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Truncates a log. The checkpoint is lowered first, so a crash on the way leaves a longer log than was asked for, never
 * one that seems damaged. Once the new end is published in memory, the files must follow or the directory fails, so
 * every file that this needs is opened beforehand.
 */
record LogTruncator(
        LogContext context,
        LogState state,
        LogSyncer syncer,
        Checkpointer checkpointer,
        LogAppender appender,
        LogReader reader,
        OpenSlices slices) {

    void truncateTo(long offset) throws IOException {
        if (offset >= state.endOffset()) return;
        exclusively(() -> {
            if (offset < state.startOffset()) restart(offset);
            else if (offset < state.endOffset()) cut(beforeAnyHole(offset));
        });
    }

    void restartAt(long offset) throws IOException {
        exclusively(() -> restart(offset));
    }

    /** As if the batches that led to these epochs and producers had been deleted. */
    void restartAt(long offset, LeaderEpochCache epochs, ProducerStateManager producers) throws IOException {
        exclusively(() -> restart(offset, epochs, producers));
    }

    private void exclusively(DiskTask work) throws IOException {
        synchronized (checkpointer) {
            synchronized (syncer) {
                context.checkWritable();
                appender.pause();
                try {
                    syncer.leaveJournal();
                    appender.trim(context.host().nowMs());
                    work.run();
                } finally {
                    appender.resume();
                }
            }
        }
    }

    /** A log must not end in a gap left by compaction: no follower could fetch up to that end offset. */
    private long beforeAnyHole(long offset) throws IOException {
        if (boundaryAt(offset).position() > 0) return offset;
        Segments segments = state.segments();
        long cutOffset = offset;
        for (int index = segments.indexOf(offset) - 1; index >= 0; index--) {
            Segment before = segments.get(index);
            if (before.endOffset() < segments.limitOf(index)) cutOffset = before.endOffset();
            if (!before.isEmpty()) break;
        }
        return cutOffset;
    }

    private void cut(long offset) throws IOException {
        Boundary end = boundaryAt(offset);
        if (end.offset() < state.startOffset()) {
            restart(state.startOffset());
            return;
        }
        LogSnapshot shorter = reader.query(all -> imageAt(all, all.indexOf(offset), end));
        Segments before = state.segments();
        try (OpenDirectory opened = context.folder().open();
                SharedFile last = shorter.segments().active().file().acquire()) {
            if (checkpointer.recoveryPoint() > end.offset()) {
                shorter = checkpointer.goBackTo(shorter);
            } else {
                // Recovery may have read a lowered checkpoint whose name was not yet durable.
                checkpointer.sync(opened);
            }
            publish(shorter, state.startOffset(), end.offset());
            context.mustSucceed(() -> {
                delete(before.subList(before.indexOf(offset) + 1, before.size()));
                last.file().truncate(end.position());
                last.file().sync();
                opened.sync();
            });
        }
        syncer.sync();
    }

    private void restart(long offset) throws IOException {
        restart(offset, LeaderEpochCache.NONE, new ProducerStateManager());
    }

    /** A crash on the way may leave the log without its epochs, but never with them and without its producers. */
    private void restart(long offset, LeaderEpochCache epochs, ProducerStateManager producers) throws IOException {
        PartitionFolder folder = context.folder();
        Segments before = state.segments();
        Path blank = folder.path().resolve("segment" + PartitionFolder.TEMPORARY);
        folder.touch(blank);
        checkpointer.createStartFile();
        boolean hasHistory = !epochs.equals(LeaderEpochCache.NONE);
        Path snapshot = folder.path().resolve("producers" + PartitionFolder.TEMPORARY);
        if (hasHistory) new ProducerSnapshot(offset, producers).write(folder.disk(), snapshot);
        try (OpenDirectory opened = folder.open()) {
            Segments segments = Segments.of(List.of(Segment.empty(folder.segmentFile(offset))));
            LogSnapshot empty =
                    checkpointer.goBackTo(new LogSnapshot(segments, epochs, producers, offset, CleaningProgress.NONE));
            context.mustSucceed(() -> {
                publish(empty, offset, Long.MIN_VALUE);
                delete(before);
                // The old segments must be gone for good before a new one can take one of their names.
                opened.sync();
                if (hasHistory) {
                    folder.disk().rename(snapshot, folder.producersPath(offset));
                    opened.sync();
                }
                folder.disk().rename(blank, folder.logPath(offset));
                checkpointer.saveStartOffset(offset, opened);
            });
        }
        syncer.sync();
    }

    /** A damaged header cannot say where to truncate. Damage below that offset is first repaired from the leader. */
    private Boundary boundaryAt(long offset) throws IOException {
        SegmentFile file = state.segments().floor(offset).file();
        for (Damage damage : context.health().damage()) {
            if (damage.firstOffset() == offset && damage.file() == file) return damage.start();
            if (damage.firstOffset() < offset && offset < damage.endOffset()) throw new DamagedFile(damage.toString());
        }
        Boundary found = reader.query(all -> all.floor(offset).seek(at -> at.offset() <= offset));
        for (Damage damage : context.health().damage()) {
            if (damage.file() == file && damage.endOffset() <= offset && fallsShort(found, damage.end()))
                throw new DamagedFile(damage.toString());
        }
        return found;
    }

    /** Whether a search that should have reached {@code known} was misled by a header on the way. */
    private static boolean fallsShort(Boundary found, Boundary known) {
        return found.position() == known.position()
                ? found.offset() != known.offset()
                : found.position() < known.position();
    }

    private LogSnapshot imageAt(Segments all, int lastIndex, Boundary end) throws IOException {
        Segments kept =
                all.replace(lastIndex, all.size(), List.of(all.get(lastIndex).upTo(end)));
        return new LogSnapshot(
                kept,
                state.epochs().below(end.offset()),
                producersAt(kept, lastIndex, end.offset()),
                Math.min(state.highWatermark(), end.offset()),
                state.cleaning().below(end.offset()));
    }

    private ProducerStateManager producersAt(Segments all, int lastIndex, long endOffset) throws IOException {
        LogSnapshot current = state.snapshot();
        // Below the high watermark, the marker of a producer that has been forgotten leaves no trace.
        if (current.highWatermark() <= endOffset && !current.producers().knowsOfAnyFrom(endOffset))
            return current.producers();

        var replay = new ProducerReplay(context, state);
        long recoveryPoint = checkpointer.recoveryPoint();
        boolean checkpointIsNearest = all.get(lastIndex).baseOffset() <= recoveryPoint && recoveryPoint <= endOffset;
        LogSnapshot saved = checkpointIsNearest ? checkpointedImage() : null;
        ProducerSnapshot from = saved == null
                ? replay.snapshotFor(all, lastIndex)
                : new ProducerSnapshot(recoveryPoint, saved.producers());
        return replay.producersAt(all, from, endOffset);
    }

    /** Null if the file is damaged. It only spares a replay here, and the next checkpoint replaces it. */
    private @Nullable LogSnapshot checkpointedImage() throws IOException {
        try {
            return Checkpoint.read(context.folder()).snapshot();
        } catch (DamagedFile e) {
            return null;
        }
    }

    private void publish(LogSnapshot snapshot, long startOffset, long cutOffset) {
        synchronized (state) {
            state.reset(snapshot, startOffset);
            syncer.logEndsAt(state.endOffset());
            syncer.folderChanged();
        }
        checkpointer.changed(0, context.host().nowMs());
        slices.cutFrom(cutOffset);
        context.health().forget(damage -> damage.endOffset() > cutOffset || damage.endOffset() <= startOffset);
    }

    private void delete(List<Segment> segments) throws IOException {
        for (int index = segments.size() - 1; index >= 0; index--) {
            segments.get(index).file().retire();
            context.folder().deleteSegment(segments.get(index).baseOffset());
        }
    }
}
