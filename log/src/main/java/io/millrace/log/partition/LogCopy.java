package io.millrace.log.partition;

import static java.util.Objects.requireNonNull;

import io.millrace.log.batch.RecordBatch;
import io.millrace.log.disk.Disk;
import io.millrace.log.disk.DiskFile;
import io.millrace.log.disk.DiskTask;
import io.millrace.log.disk.OpenDirectory;
import io.millrace.log.segment.Boundary;
import io.millrace.log.segment.Damage;
import io.millrace.log.segment.DamagedFile;
import io.millrace.log.segment.PartitionFolder;
import io.millrace.log.segment.Segment;
import io.millrace.log.segment.SegmentFile;
import io.millrace.log.segment.Segments;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Copies a log's files to another disk while the log is in use, a step at a time, and then switches the log to them. The
 * copy is byte for byte, indexes and producer snapshots included, so the log's state in memory holds for both.
 *
 * <p>One thread at a time steps it. Any thread may ask for its progress.
 */
public final class LogCopy {
    /** The most that a file of the copy has unsynced, and so the most at its end that a power cut can have torn. */
    private static final int SYNC_BYTES = 8 << 20;

    private static final int BUFFER_BYTES = 256 << 10;

    /** The steps that pass a partition from one directory to the other, in the order that they are called. */
    public interface Handover {
        /** Makes the copy's names durable, gives its folder the partition's name, and returns that folder. */
        PartitionFolder prepare() throws IOException;

        /** Puts the copy in force, or throws with nothing changed. It runs under the log's lock, and must not sync. */
        void commit() throws IOException;

        /** Makes the commit durable. */
        void complete(OpenDirectory oldFolder, OpenDirectory newFolder) throws IOException;
    }

    private final LogCleaner log;
    private final LogHost targetHost;
    private PartitionFolder target;

    /** How far each segment has been copied. */
    private final Map<SegmentFile, Boundary> ends = new LinkedHashMap<>();

    /** The other files that have been copied, each with its value from {@link #sideFileVersions}. */
    private final Map<Path, Object> sideFiles = new HashMap<>();

    private boolean caughtUp;
    private volatile long sizeBytes;
    private volatile long endOffset;
    private final AtomicLong writtenBytes = new AtomicLong();

    LogCopy(LogCleaner log, PartitionFolder target, LogHost targetHost) {
        this.log = log;
        this.target = target;
        this.targetHost = targetHost;
    }

    public long sizeBytes() {
        return sizeBytes;
    }

    /** By how many offsets the copy trails the log. */
    public long lag() {
        return Math.max(
                0, log.state().endOffset() - Math.max(endOffset, log.state().startOffset()));
    }

    /** Whether the last step copied all that the log had when that step began. */
    public boolean isCaughtUp() {
        return caughtUp;
    }

    /** How much has been written, including what had to be written again. */
    public long writtenBytes() {
        return writtenBytes.get();
    }

    /**
     * Checks, copies and syncs about {@code maxBytes}. Blocks.
     *
     * @throws DamagedFile if the log is damaged: a repair would change bytes that are already copied
     */
    public void step(long maxBytes) throws IOException {
        long limitBytes = writtenBytes.get() + maxBytes;
        caughtUp = log.verifier().query(ignored -> {
            log.context().checkWritable();
            targetHost.checkOnline();
            checkUndamaged();
            Segments segments = forgetRemoved();
            boolean whole = copySegments(segments, limitBytes);
            sizeBytes = ends.values().stream().mapToLong(Boundary::position).sum();
            return whole && copySideFiles(segments, limitBytes);
        });
    }

    /**
     * Has the log go on in the copy's files, or returns false if the copy has fallen behind again. Blocks.
     *
     * <p>Reads and appends continue, but no sync completes. So whichever folder a power cut leaves in force has all that
     * was synced. The last appends are copied under the same lock as the commit, so a killed process loses none either.
     */
    public boolean switchOver(Handover handover) throws IOException {
        synchronized (log.checkpointer()) {
            synchronized (log.syncer()) {
                log.context().checkWritable();
                log.syncer().leaveJournal();
                step(SYNC_BYTES);
                if (!caughtUp) return false;
                copySideFile(log.context().folder().checkpointPath());
                target = handover.prepare();
                try (OpenDirectory from = log.context().folder().open();
                        OpenDirectory to = target.open()) {
                    // Twice, so that little is left to copy under the lock.
                    copyTail();
                    synchronized (log.state()) {
                        copyTail();
                        targetHost.checkOnline();
                        handover.commit();
                        redirectLog();
                    }
                    handover.complete(from, to);
                }
                return true;
            }
        }
    }

    private void redirectLog() {
        log.context().moveTo(target, targetHost);
        log.state().segments().forEach(segment -> segment.file().moveTo(target));
        // Ends a pass of compaction, whose unfinished segment is in the old folder.
        log.slices().segmentsReplaced();
        log.syncer().folderChanged();
    }

    /** Copies, without a sync, what has been appended since the last step. */
    private void copyTail() throws IOException {
        for (Segment segment : log.state().segments()) {
            Boundary from = ends.put(segment.file(), segment.end());
            if (segment.end().equals(from)) continue;
            try (DiskFile file = target.disk().open(target.logPath(segment.baseOffset()))) {
                transfer(segment, file, from == null ? 0 : from.position(), segment.sizeBytes());
            }
        }
    }

    /** Drops what retention, compaction or truncation has taken from the log since it was copied. Returns what is left. */
    private Segments forgetRemoved() throws IOException {
        long cutOffset = log.slices().takeLowestCut();
        ends.values().removeIf(end -> end.offset() > cutOffset);
        // Read second, so that any truncation which these do not show is left for the next step to take.
        Segments segments = log.state().segments();
        for (SegmentFile file : List.copyOf(ends.keySet())) {
            if (segments.has(file)) continue;
            ends.remove(file);
            target.deleteSegment(file.baseOffset());
        }
        return segments;
    }

    /** Returns whether it reached the end. */
    private boolean copySegments(Segments segments, long limitBytes) throws IOException {
        for (Segment segment : segments) {
            Boundary end = ends.get(segment.file());
            while (end == null || end.position() < segment.sizeBytes()) {
                if (writtenBytes.get() >= limitBytes) return false;
                end = extend(segment, end, limitBytes - writtenBytes.get());
                ends.put(segment.file(), end);
                endOffset = end.offset();
            }
        }
        return true;
    }

    private Boundary extend(Segment segment, @Nullable Boundary copied, long maxBytes) throws IOException {
        try (DiskFile file = target.disk().open(target.logPath(segment.baseOffset()))) {
            Boundary from = copied != null ? copied : reusablePart(segment, file);
            long checkedOffset = log.verifier().check(from.offset(), maxBytes).endOffset();
            checkUndamaged();
            Boundary checked = segment.seek(at -> at.offset() <= checkedOffset);
            // A check that got nowhere has met an empty segment, or a truncation that the next step makes up for.
            Boundary to = checked.position() > from.position() ? checked : segment.end();
            file.truncate(from.position());
            long position = from.position();
            do {
                position = transfer(segment, file, position, Math.min(position + SYNC_BYTES, to.position()));
                sync(file::sync);
            } while (position < to.position());
            return to;
        }
    }

    /**
     * How much can be kept of a file from before a crash or a truncation. Two logs that have the same batch, of the same
     * leader epoch, are the same up to there, unless compaction has changed one.
     */
    private Boundary reusablePart(Segment segment, DiskFile file) throws IOException {
        Boundary none = Boundary.startOf(segment.baseOffset());
        long lastPosition = Math.min(file.size() - SYNC_BYTES, segment.sizeBytes()) - RecordBatch.HEADER_BYTES;
        if (lastPosition <= 0
                || log.appender().hasGaps()
                || log.context().config().compacts()) return none;
        Boundary last = segment.seek(at -> at.position() <= lastPosition);
        var header = ByteBuffer.allocate(RecordBatch.HEADER_BYTES);
        var copiedHeader = ByteBuffer.allocate(RecordBatch.HEADER_BYTES);
        segment.file().read(header, last.position());
        file.read(copiedHeader, last.position());
        return header.flip().equals(copiedHeader.flip()) ? last : none;
    }

    private long transfer(Segment segment, DiskFile file, long fromPosition, long toPosition) throws IOException {
        var buffer = ByteBuffer.allocate((int) Math.min(BUFFER_BYTES, toPosition - fromPosition));
        for (long position = fromPosition; position < toPosition; position += buffer.limit()) {
            segment.file()
                    .read(buffer.clear().limit((int) Math.min(buffer.capacity(), toPosition - position)), position);
            file.write(buffer.flip(), position);
        }
        writtenBytes.addAndGet(toPosition - fromPosition);
        return toPosition;
    }

    /** Returns whether the copy now has the log's files, apart from the checkpoint, and no others. */
    private boolean copySideFiles(Segments segments, long limitBytes) throws IOException {
        Map<Path, Object> versions = sideFileVersions(segments);
        sideFiles.keySet().retainAll(versions.keySet());
        for (Map.Entry<Path, Object> version : versions.entrySet()) {
            if (version.getValue().equals(sideFiles.get(version.getKey()))) continue;
            if (writtenBytes.get() >= limitBytes) return false;
            if (copySideFile(version.getKey())) sideFiles.put(version.getKey(), version.getValue());
        }
        Set<Path> wanted = new HashSet<>();
        versions.keySet().forEach(file -> wanted.add(copyOf(file)));
        segments.forEach(segment -> wanted.add(target.logPath(segment.baseOffset())));
        for (Path file : target.disk().list(target.path())) {
            if (!wanted.contains(file)) target.disk().delete(file);
        }
        return true;
    }

    /** The files beside the segments, each with a value that changes whenever its content does. */
    private Map<Path, Object> sideFileVersions(Segments segments) throws IOException {
        PartitionFolder folder = log.context().folder();
        Map<Path, Object> versions = new LinkedHashMap<>();
        for (Segment segment : segments) {
            versions.put(folder.indexPath(segment.baseOffset()), List.of(segment.file(), segment.indexChecksum()));
            versions.put(folder.producersPath(segment.baseOffset()), segment.file());
        }
        log.state().unsavedSnapshots().forEach(unsaved -> versions.remove(folder.producersPath(unsaved.offset())));
        List<Path> files = folder.disk().list(folder.path());
        versions.keySet().retainAll(Set.copyOf(files));
        for (Path file : files) {
            if (file.equals(folder.gapsPath()) || PartitionFolder.numberOf(file, PartitionFolder.START) >= 0)
                versions.put(file, "empty");
        }
        return versions;
    }

    /** Returns false if the log has no such file. */
    private boolean copySideFile(Path file) throws IOException {
        Disk disk = log.context().folder().disk();
        ByteBuffer content;
        synchronized (log.checkpointer()) {
            if (!disk.exists(file)) return false;
            content = disk.readAll(file);
        }
        writtenBytes.addAndGet(content.remaining());
        try (DiskFile copy = target.disk().open(copyOf(file))) {
            copy.truncate(0);
            copy.write(content, 0);
            sync(copy::sync);
        }
        return true;
    }

    private Path copyOf(Path file) {
        return target.path().resolve(requireNonNull(file.getFileName()));
    }

    private void checkUndamaged() throws DamagedFile {
        List<Damage> damage = log.context().health().damage();
        if (!damage.isEmpty()) throw new DamagedFile(damage.get(0).toString());
    }

    private void sync(DiskTask sync) throws IOException {
        try {
            sync.run();
        } catch (IOException e) {
            throw targetHost.fail(e);
        }
    }
}
