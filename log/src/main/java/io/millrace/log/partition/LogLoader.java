package io.millrace.log.partition;

import io.millrace.log.batch.BatchRefusal;
import io.millrace.log.batch.RecordBatch;
import io.millrace.log.checkpoint.Checkpoint;
import io.millrace.log.checkpoint.CleaningProgress;
import io.millrace.log.checkpoint.LeaderEpochCache;
import io.millrace.log.checkpoint.LogSnapshot;
import io.millrace.log.checkpoint.ProducerSnapshot;
import io.millrace.log.checkpoint.SegmentSwap;
import io.millrace.log.disk.Disk;
import io.millrace.log.disk.OpenDirectory;
import io.millrace.log.model.LogConfig;
import io.millrace.log.producer.ProducerStateManager;
import io.millrace.log.segment.BatchIterator;
import io.millrace.log.segment.DamagedFile;
import io.millrace.log.segment.FileFrame;
import io.millrace.log.segment.PartitionFolder;
import io.millrace.log.segment.Segment;
import io.millrace.log.segment.Segments;
import io.millrace.log.segment.SharedFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens a log from its folder: trusts what the checkpoint covers, replays what follows, and truncates at the first
 * damage there. Damage below the recovery point throws {@link DamagedFile} before anything is truncated or deleted.
 */
final class LogLoader {
    private static final Logger LOG = LoggerFactory.getLogger(LogLoader.class);

    private final PartitionFolder folder;
    private final Disk disk;
    private final long nowMs;
    private final Checkpoint checkpoint;
    private final List<Path> files;
    private final boolean hasGaps;
    private final long namedStartOffset;
    private final long startOffset;

    /** The base offsets of the segment that holds the start offset and of those after it. */
    private final NavigableSet<Long> bases;

    private boolean changed;

    /** Where an intact tail begins that has been left unsynced, if there is one. */
    private long unsyncedOffset = Long.MAX_VALUE;

    private LogLoader(PartitionFolder folder, Checkpoint checkpoint, List<Path> files, long nowMs) {
        this.folder = folder;
        this.disk = folder.disk();
        this.nowMs = nowMs;
        this.checkpoint = checkpoint;
        this.files = files;
        this.hasGaps = files.contains(folder.gapsPath());
        NavigableSet<Long> starts = numbers(files, PartitionFolder.START);
        this.namedStartOffset = starts.isEmpty() ? 0 : starts.last();
        this.startOffset = Math.max(namedStartOffset, checkpoint.firstSegmentOffset());
        NavigableSet<Long> all = numbers(files, PartitionFolder.LOG);
        all.removeIf(base -> base < checkpoint.firstSegmentOffset());
        Long first = all.floor(startOffset);
        this.bases = first == null ? new TreeSet<>() : all.tailSet(first, true);
    }

    static LoadedLog recover(PartitionFolder folder, List<Path> files, long nowMs) throws IOException {
        Checkpoint checkpoint = files.contains(folder.checkpointPath()) ? Checkpoint.read(folder) : Checkpoint.NONE;
        refuseNewerFiles(folder, files, checkpoint.snapshot());
        SegmentSwap swap = checkpoint.swap();
        Path cleaned = folder.numbered(swap.number(), PartitionFolder.CLEANED);
        if (files.contains(cleaned)) {
            // The checkpoint that names the swap must not be lost after the segments it replaces.
            try (OpenDirectory opened = folder.open()) {
                opened.sync();
                swap.deleteReplaced(folder, opened, numbers(files, PartitionFolder.LOG));
                folder.disk().rename(cleaned, folder.logPath(swap.baseOffset()));
                opened.sync();
            }
            files = folder.disk().list(folder.path());
        }
        return new LogLoader(folder, checkpoint, files, nowMs).run();
    }

    /** Checks the files that a replay or an append would overwrite unread. The others are checked when first read. */
    private static void refuseNewerFiles(PartitionFolder folder, List<Path> files, @Nullable LogSnapshot snapshot)
            throws IOException {
        long firstOpen = snapshot == null ? 0 : snapshot.segments().active().baseOffset();
        for (Path file : files) {
            long base = Math.max(
                    PartitionFolder.numberOf(file, PartitionFolder.INDEX),
                    PartitionFolder.numberOf(file, PartitionFolder.PRODUCERS));
            if (base >= firstOpen) FileFrame.refuseNewer(folder.disk(), file);
        }
    }

    private LoadedLog run() throws IOException {
        LogState state = bases.isEmpty() ? startEmpty() : replay();
        if (state.endOffset() < startOffset) {
            state.segments().forEach(segment -> segment.file().retire());
            state = startEmpty();
            unsyncedOffset = Long.MAX_VALUE;
        }
        removeLeftovers(state.segments());
        if (changed) folder.sync();
        long syncedOffset = Math.min(unsyncedOffset, state.endOffset());
        return new LoadedLog(
                state,
                checkpoint.recoveryPoint(),
                syncedOffset,
                checkpoint.swap(),
                namedStartOffset,
                hasGaps,
                changed || syncedOffset < state.endOffset());
    }

    private LogState startEmpty() throws IOException {
        if (checkpoint.recoveryPoint() > startOffset) throw lost(startOffset, "their segment is missing");
        changed = true;
        return new LogState(LogSnapshot.empty(folder.createSegment(startOffset)), startOffset);
    }

    private LogState replay() throws IOException {
        LogState state = new LogState(trustedImage(), startOffset);
        int firstReplayed = state.segments().size() - 1;
        long trustedOffset = state.endOffset();
        try {
            replayActive(state);
            for (long base : bases.tailSet(state.segments().active().baseOffset(), false)) {
                boolean compacted = hasGaps && state.endOffset() < base && base <= checkpoint.recoveryPoint();
                if (base != state.endOffset() && !compacted) {
                    throw new DamagedFile("the next segment is " + folder.logPath(base));
                }
                changed = true;
                state.roll(Segment.empty(folder.segmentFile(base)));
                replayActive(state);
            }
            if (state.endOffset() < checkpoint.recoveryPoint()) throw new DamagedFile("the log ends there");
        } catch (DamagedFile e) {
            if (state.endOffset() < syncedOffset()) {
                state.segments().forEach(segment -> segment.file().retire());
                throw lost(state.endOffset(), String.valueOf(e.getMessage()));
            }
            LOG.warn(
                    "Cutting {} at offset {}, past its last checkpoint: {}",
                    folder.path(),
                    state.endOffset(),
                    e.getMessage());
            changed = true;
        }
        // An intact tail is no less durable than before the crash, and a start need not wait for thousands of syncs.
        if (changed)
            cutAndSync(state.segments().subList(firstReplayed, state.segments().size()));
        else unsyncedOffset = trustedOffset;
        state.change(state.segments().active().file(), Segment::atRest);
        return state;
    }

    /** The checkpoint's snapshot, less the segments that have since expired; or an empty one at the first segment. */
    private LogSnapshot trustedImage() throws IOException {
        long firstBase = bases.first();
        LogSnapshot snapshot = checkpoint.snapshot();
        if (snapshot == null || snapshot.segments().active().baseOffset() < firstBase) {
            changed = checkpoint.recoveryPoint() > 0;
            boolean adjoins = checkpoint.recoveryPoint() == firstBase;
            return new LogSnapshot(
                    Segments.of(List.of(Segment.empty(folder.segmentFile(firstBase)))),
                    snapshot == null ? LeaderEpochCache.NONE : snapshot.epochs(),
                    snapshot != null && adjoins ? snapshot.producers() : producersAt(firstBase),
                    firstBase,
                    snapshot == null ? CleaningProgress.NONE : snapshot.cleaning());
        }
        Segments trusted = Segments.of(snapshot.segments().from(firstBase));
        for (Segment segment : trusted) {
            long sizeBytes =
                    bases.contains(segment.baseOffset()) ? disk.size(folder.logPath(segment.baseOffset())) : -1;
            if (sizeBytes < segment.sizeBytes()) {
                String how = sizeBytes < 0
                        ? " is missing"
                        : " has " + sizeBytes + " of its " + segment.sizeBytes() + " bytes";
                throw new DamagedFile("Offsets " + segment.baseOffset() + " to " + segment.endOffset()
                        + " are not whole: " + segment.file() + how);
            }
        }
        return snapshot.with(trusted);
    }

    private ProducerStateManager producersAt(long baseOffset) throws IOException {
        if (!files.contains(folder.producersPath(baseOffset))) return new ProducerStateManager();
        return ProducerSnapshot.read(folder, baseOffset)
                .map(ProducerSnapshot::producers)
                .orElseGet(ProducerStateManager::new);
    }

    private void replayActive(LogState state) throws IOException {
        Segment active = state.segments().active();
        long fileBytes = disk.size(folder.logPath(active.baseOffset()));
        if (fileBytes == active.sizeBytes()) return;
        try (BatchIterator batches = new BatchIterator(active.file(), active.sizeBytes(), fileBytes)) {
            while (batches.next()) {
                batches.verify();
                RecordBatch batch = batches.headerOrMarker();
                if (!follows(batch, state.endOffset())) throw batches.damaged("is misplaced");
                if (batch.leaderEpoch() < state.epochs().last()) throw batches.damaged("has an earlier leader epoch");
                if (batch.leaderEpoch() > state.epochs().last() && isContradicted(batch, state, fileBytes))
                    throw batches.damaged("has a later leader epoch than the batch after it");
                try {
                    state.apply(batch, LogConfig.DEFAULT.indexIntervalBytes(), nowMs);
                } catch (BatchRefusal e) {
                    throw batches.damaged("is malformed: " + e.getMessage());
                }
            }
        }
    }

    /** A follower checkpoints before it acknowledges a gap, so a gap past the recovery point is a corrupt offset. */
    private boolean follows(RecordBatch batch, long endOffset) {
        boolean mayFollowGap =
                hasGaps && (batch.baseOffset() < checkpoint.recoveryPoint() || checkpoint.equals(Checkpoint.NONE));
        return mayFollowGap ? batch.baseOffset() >= endOffset : batch.baseOffset() == endOffset;
    }

    /** Truncating only at the next batch would keep a corrupt epoch that may be far ahead of any leader's. */
    private static boolean isContradicted(RecordBatch batch, LogState state, long fileBytes) throws IOException {
        Segment active = state.segments().active();
        try (BatchIterator rest = new BatchIterator(active.file(), active.sizeBytes() + batch.sizeBytes(), fileBytes)) {
            return rest.next() && rest.header().leaderEpoch() < batch.leaderEpoch();
        } catch (DamagedFile torn) {
            return false;
        }
    }

    private static void cutAndSync(List<Segment> replayed) throws IOException {
        for (Segment segment : replayed) {
            try (SharedFile shared = segment.file().acquire()) {
                shared.file().truncate(segment.sizeBytes());
                shared.file().sync();
            }
        }
    }

    private void removeLeftovers(Segments kept) throws IOException {
        List<Path> leftovers =
                files.stream().filter(file -> isLeftOver(file, kept)).toList();
        if (leftovers.isEmpty()) return;
        // The start offset or checkpoint that makes them leftovers may not be durable yet.
        folder.sync();
        for (Path file : leftovers) disk.delete(file);
        changed = true;
    }

    private static boolean isLeftOver(Path file, Segments kept) {
        for (String suffix : List.of(PartitionFolder.LOG, PartitionFolder.INDEX, PartitionFolder.PRODUCERS)) {
            long base = PartitionFolder.numberOf(file, suffix);
            if (base >= 0) return kept.floor(base).baseOffset() != base;
        }
        return PartitionFolder.numberOf(file, PartitionFolder.CLEANED) >= 0
                || PartitionFolder.numberOf(file, PartitionFolder.LOG + PartitionFolder.DELETED) >= 0;
    }

    /** No batch below this is torn. A log is synced before its start moves, even if no checkpoint can be written. */
    private long syncedOffset() {
        return Math.max(checkpoint.recoveryPoint(), startOffset);
    }

    private DamagedFile lost(long fromOffset, String cause) {
        return new DamagedFile("Offsets " + fromOffset + " to " + syncedOffset() + " are not whole: " + cause);
    }

    static NavigableSet<Long> numbers(List<Path> files, String suffix) {
        NavigableSet<Long> numbers = new TreeSet<>();
        for (Path file : files) numbers.add(PartitionFolder.numberOf(file, suffix));
        numbers.remove(-1L);
        return numbers;
    }
}
