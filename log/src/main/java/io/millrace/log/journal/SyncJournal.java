package io.millrace.log.journal;

import io.millrace.log.disk.Disk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Group commit across partitions. Each round copies the unsynced ends of the waiting logs into one file and syncs that,
 * while the next round's requests gather. Appends do not touch the journal: it reads their bytes from the page cache.
 *
 * <p>Every entry carries its log's <em>journal id</em>, a random number that is also the name of a file in the log's
 * folder. While a folder has an id, its segments are only appended to. So an entry stays true for as long as its id is
 * there, and entries may be replayed in any order and any number of times. A log gives its id up before it is truncated, repaired or
 * compacted, and a deleted folder takes its id with it. Neither has to write to the journal.
 *
 * <p>The journal may decline any request, as when it is full. The log then syncs its own files.
 */
public final class SyncJournal {
    /**
     * What a journal runs on.
     *
     * @param writer runs the rounds, and should have nothing else to wait for
     * @param ids must be unpredictable, or a producer could write records that pass for entries
     */
    public record Setup(JournalLimits limits, Executor writer, RandomGenerator ids) {}

    private record Request(JournaledLog log, Runnable onDurable, Runnable onDeclined) {}

    private record Copied(Request request, SegmentRange range) {}

    private final Setup setup;
    private final InstantSource clock;
    private final Consumer<IOException> onSyncFailure;
    private final JournalFiles files;

    /** Under this object's monitor, as is {@link #writing}. */
    private final Queue<Request> waiting = new ArrayDeque<>();

    private boolean writing;

    /** Owned by the round that is running. */
    private @Nullable ByteBuffer buffer;

    public SyncJournal(
            Disk disk, Path directory, InstantSource clock, Setup setup, Consumer<IOException> onSyncFailure) {
        this.setup = setup;
        this.clock = clock;
        this.onSyncFailure = onSyncFailure;
        this.files = new JournalFiles(disk, directory, setup.limits());
    }

    public JournalLimits limits() {
        return setup.limits();
    }

    public long newJournalId() {
        return setup.ids().nextLong(1, Long.MAX_VALUE);
    }

    /** Runs {@code onDurable} once the log's present content is durable, or {@code onDeclined}. Neither may block. */
    public void submit(JournaledLog log, Runnable onDurable, Runnable onDeclined) {
        if (acceptableRange(log) == null) {
            onDeclined.run();
            return;
        }
        synchronized (this) {
            waiting.add(new Request(log, onDurable, onDeclined));
            if (writing) return;
            writing = true;
        }
        setup.writer().execute(this::runRound);
    }

    /** The logs that must sync their own files now, for the journal not to fill up. */
    public List<JournaledLog> overdue() {
        return files.overdue();
    }

    /** Frees the files that no log needs any more. Blocks. */
    public void recycle() throws IOException {
        files.recycle(clock.millis());
    }

    /** Declines from now on, and leaves the files as they are. */
    public void close() throws IOException {
        files.close();
    }

    private void runRound() {
        if (buffer == null) buffer = ByteBuffer.allocateDirect(limits().roundBytes());
        List<Copied> round = copyWaiting(buffer.clear());
        boolean durable = buffer.position() == 0 || append(buffer.flip(), round);
        for (Copied copied : round) {
            Request request = copied.request();
            if (durable && request.log().onJournaled(copied.range()))
                request.onDurable().run();
            else request.onDeclined().run();
        }
        synchronized (this) {
            writing = !waiting.isEmpty();
            if (!writing) return;
        }
        setup.writer().execute(this::runRound);
    }

    private List<Copied> copyWaiting(ByteBuffer entries) {
        List<Copied> round = new ArrayList<>();
        while (entries.remaining() >= JournalEntry.sizeOf(limits().maxEntryBytes())) {
            Request request = nextWaiting();
            if (request == null) break;
            SegmentRange range = acceptableRange(request.log());
            if (range != null && copy(range, entries)) round.add(new Copied(request, range));
            else request.onDeclined().run();
        }
        return round;
    }

    private synchronized @Nullable Request nextWaiting() {
        return waiting.poll();
    }

    private @Nullable SegmentRange acceptableRange(JournaledLog log) {
        SegmentRange range = log.unsyncedRange(this);
        return range != null && range.sizeBytes() <= limits().maxEntryBytes() ? range : null;
    }

    private static boolean copy(SegmentRange range, ByteBuffer entries) {
        try {
            if (range.sizeBytes() > 0) JournalEntry.write(range, entries);
            return true;
        } catch (IOException truncatedOrUnreadable) {
            return false;
        }
    }

    private boolean append(ByteBuffer entries, List<Copied> round) {
        Map<JournaledLog, SegmentRange> ranges = new LinkedHashMap<>();
        for (Copied copied : round) ranges.put(copied.request().log(), copied.range());
        try {
            return files.append(entries, ranges, clock.millis());
        } catch (IOException failure) {
            onSyncFailure.accept(failure);
            return false;
        }
    }
}
