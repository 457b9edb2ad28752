package io.millrace.log.partition;

import io.millrace.log.checkpoint.LogSnapshot;
import io.millrace.log.checkpoint.SegmentSwap;
import io.millrace.log.model.LogConfig;
import io.millrace.log.model.LogId;
import io.millrace.log.segment.DamagedFile;
import io.millrace.log.segment.PartitionFolder;
import io.millrace.log.segment.Segment;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** The operations that a directory runs on a log: opening, background maintenance and closing. All of them block. */
public final class ManagedLog {
    private final LogContext context;
    private final LogState state;
    private final LogSyncer syncer;
    private final Checkpointer checkpointer;
    private final LogAppender appender;
    private final LogRetention retention;
    private final LogCleaner cleaner;
    private final PartitionLog log;
    private volatile boolean compactionPaused;

    private ManagedLog(LogContext context, LoadedLog loaded, long journalId) {
        this.context = context;
        state = loaded.state();
        syncer = new LogSyncer(context, loaded, journalId);
        checkpointer =
                new Checkpointer(context, loaded, syncer, () -> context.host().changed(this));
        appender = new LogAppender(context, loaded, syncer, checkpointer);
        OpenSlices slices = new OpenSlices();
        LogReader reader = new LogReader(context.host(), state, slices, new IndexRepair(context, state, checkpointer));
        retention = new LogRetention(context, state, syncer, checkpointer, appender, slices);
        LogTruncator truncator = new LogTruncator(context, state, syncer, checkpointer, appender, reader, slices);
        var verifier = new LogVerifier(context, state, appender, reader, slices);
        var repair = new SegmentRepair(context, syncer, checkpointer, verifier);
        cleaner = new LogCleaner(context, state, syncer, checkpointer, appender, reader, slices, verifier);
        log = new PartitionLog(
                context, state, syncer, appender, reader, truncator, retention, repair, new Salvage(cleaner));
    }

    /** Makes an empty log, and syncs nothing: the first sync of its records makes it durable. */
    public static ManagedLog create(LogId id, PartitionFolder folder, LogHost host) throws IOException {
        folder.disk().createDirectories(folder.path());
        folder.touch(folder.topicPath(id.topicId()));
        LogState state = new LogState(LogSnapshot.empty(folder.createSegment(0)), 0);
        ManagedLog created = new ManagedLog(
                new LogContext(id, folder, host),
                new LoadedLog(state, 0, 0, SegmentSwap.NONE, 0, false, false),
                LogSyncer.NO_JOURNAL_ID);
        synchronized (state) {
            created.syncer.folderChanged();
        }
        return created;
    }

    /**
     * Opens the log that a folder holds.
     *
     * @param files the folder's
     * @throws DamagedFile if something that had been synced is missing or wrong
     */
    public static ManagedLog recover(LogId id, PartitionFolder folder, List<Path> files, LogHost host)
            throws IOException {
        LoadedLog loaded = LogLoader.recover(folder, files, host.nowMs());
        long journalId = LogLoader.numbers(files, PartitionFolder.JOURNAL_ID).stream()
                .findFirst()
                .orElse(LogSyncer.NO_JOURNAL_ID);
        ManagedLog managed = new ManagedLog(new LogContext(id, folder, host), loaded, journalId);
        // A tail that was left unsynced is of unknown age, and so is due at once.
        boolean unsynced = loaded.syncedOffset() < loaded.state().endOffset();
        if (loaded.needsCheckpoint()) managed.checkpointer.changed(0, unsynced ? 0 : host.nowMs());
        return managed;
    }

    public PartitionLog log() {
        return log;
    }

    /** Whether there is anything to checkpoint. */
    public boolean hasChanges() {
        return checkpointer.hasChanges() && !context.isClosed();
    }

    public long changedSinceMs() {
        return checkpointer.changedSinceMs();
    }

    /** How much a recovery would have to read. */
    public long tailBytes() {
        return checkpointer.tailBytes();
    }

    public boolean hasFlushPolicy() {
        return context.config().hasFlushPolicy();
    }

    /** Syncs if {@code flush.ms} or {@code flush.messages} says so. */
    public void flushIfDue(long nowMs) throws IOException {
        LogConfig config = context.config();
        if (nowMs - syncer.unsyncedSinceMs() >= config.flushMs()
                || state.endOffset() - syncer.syncedOffset() >= config.flushMessages()) {
            syncer.sync();
        }
    }

    public void checkpoint() throws IOException {
        checkpointer.checkpoint();
        synchronized (state) {
            if (!checkpointer.hasChanges())
                state.change(state.segments().active().file(), Segment::atRest);
        }
    }

    public void enforceRetention() throws IOException {
        retention.enforce();
    }

    /** Makes one pass if the log's settings call for it, over as much of it as has at most {@code maxKeys} keys. */
    public void compactIfDue(int maxKeys) throws IOException {
        if (!compactionPaused) cleaner.runIfDue(maxKeys);
    }

    public void pauseCompaction(boolean paused) {
        compactionPaused = paused;
    }

    /** Only the newest copy of a log may be stepped. */
    public LogCopy copyTo(PartitionFolder folder, LogHost host) {
        return new LogCopy(cleaner, folder, host);
    }

    public LogHost host() {
        return context.host();
    }

    /** Leaves the log synced, and with nothing to replay. */
    public void close() throws IOException {
        synchronized (checkpointer) {
            if (context.isClosed()) return;
            try {
                appender.pause();
                appender.trim(context.host().nowMs());
                if (checkpointer.isCurrent()) syncer.sync();
                else checkpointer.checkpoint();
            } finally {
                abandon();
            }
        }
    }

    /** Closes the log as it is. When this returns nothing writes to its folder, and its slices are still good. */
    public void abandon() {
        synchronized (checkpointer) {
            synchronized (syncer) {
                synchronized (state) {
                    context.close();
                }
            }
        }
        state.segments().forEach(segment -> segment.file().retire());
    }
}
