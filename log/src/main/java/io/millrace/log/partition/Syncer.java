package io.millrace.log.partition;

import io.millrace.log.segment.SegmentFile;
import io.millrace.log.segment.SharedFile;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.util.ArrayList;
import java.util.List;

/**
 * Group commit. Callers queue on this object's monitor, and each finds that the one before has synced most or all of
 * what it came for. Holding the monitor keeps syncs out; the fields other than the offset are under the log's lock.
 */
final class Syncer {
    private final LogContext context;
    private final LogState state;
    private volatile long syncedOffset;
    private volatile long unsyncedSinceMs = Long.MAX_VALUE;
    private List<SegmentFile> unsyncedFiles = new ArrayList<>();
    private boolean folderIsUnsynced;

    Syncer(LogContext context, Recovered log) {
        this.context = context;
        this.state = log.state();
        this.syncedOffset = log.syncedOffset();
        if (syncedOffset < state.endOffset()) {
            // Nobody knows how old the tail is, so any flush.ms has passed.
            unsyncedSinceMs = 0;
            unsyncedFiles.add(state.segments().active().file());
            folderIsUnsynced = true;
        }
    }

    long syncedOffset() {
        return syncedOffset;
    }

    /** When the oldest unsynced write was made, or {@link Long#MAX_VALUE}. */
    long unsyncedSinceMs() {
        return unsyncedSinceMs;
    }

    /** Call under the log's lock, before the write. */
    void willWrite(SegmentFile file, long nowMs) {
        if (unsyncedFiles.isEmpty()) unsyncedSinceMs = nowMs;
        else if (unsyncedFiles.get(unsyncedFiles.size() - 1) == file) return;
        unsyncedFiles.add(file);
    }

    /** Call under the log's lock. */
    void folderChanged() {
        folderIsUnsynced = true;
    }

    /** Call under both locks, when the log goes back. */
    void logEndsAt(long endOffset) {
        syncedOffset = Math.min(syncedOffset, endOffset);
    }

    synchronized long sync() throws IOException {
        context.checkWritable();
        long endOffset;
        List<SegmentFile> files;
        boolean folder;
        long sinceMs;
        synchronized (state) {
            endOffset = state.endOffset();
            files = unsyncedFiles;
            folder = folderIsUnsynced;
            sinceMs = unsyncedSinceMs;
            unsyncedFiles = new ArrayList<>();
            folderIsUnsynced = false;
            unsyncedSinceMs = Long.MAX_VALUE;
        }
        try {
            for (SegmentFile file : files) sync(file);
            if (folder) context.folder().sync();
            if (folder) context.host().syncFolderNames();
        } catch (FileSystemException couldNotOpen) {
            // No sync has failed, so trying again is honest. This is how running out of descriptors shows.
            synchronized (state) {
                unsyncedFiles.addAll(0, files);
                folderIsUnsynced |= folder;
                unsyncedSinceMs = Math.min(unsyncedSinceMs, sinceMs);
            }
            throw couldNotOpen;
        } catch (IOException e) {
            throw context.host().fail(e);
        }
        syncedOffset = endOffset;
        return endOffset;
    }

    private void sync(SegmentFile file) throws IOException {
        if (!state.segments().has(file)) return;
        try (SharedFile shared = file.acquire()) {
            shared.file().sync();
        }
    }
}
