package io.millrace.log.partition;

import io.millrace.log.checkpoint.LeaderEpochCache;
import io.millrace.log.model.TierConfig;
import io.millrace.log.producer.ProducerStateManager;
import io.millrace.log.segment.AbortedTxn;
import io.millrace.log.segment.Segment;
import io.millrace.log.segment.Segments;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** The local part of a log that has remote storage: what there is to upload, and what may go once it has been. */
public final class TieredLog {
    /**
     * The part of a rolled segment that is to be uploaded next.
     *
     * @param lastAppendMs stands for the time of records that have none
     */
    public record Range(long startOffset, long endOffset, long lastAppendMs) {}

    /** The rolled segments that are due to be uploaded, and how long ago the oldest was last written to. */
    public record Lag(long bytes, long ms) {}

    private final LogContext context;
    private final LogState state;
    private final LogReader reader;
    private final LogVerifier verifier;
    private final LogRetention retention;
    private final LogTruncator truncator;

    TieredLog(
            LogContext context,
            LogState state,
            LogReader reader,
            LogVerifier verifier,
            LogRetention retention,
            LogTruncator truncator) {
        this.context = context;
        this.state = state;
        this.reader = reader;
        this.verifier = verifier;
        this.retention = retention;
        this.truncator = truncator;
    }

    /**
     * Says that the records below {@code startOffset} are deleted, and that the others below {@code endOffset} are safely
     * in the bucket. Local retention removes nothing else.
     */
    public void setCommitted(long startOffset, long endOffset) {
        context.setRemoteRange(new LogContext.RemoteRange(startOffset, endOffset));
    }

    /** The partition's first offset, in either tier. Without remote storage it is the local one. */
    public long logStartOffset() {
        long localStart = state.startOffset();
        LogContext.RemoteRange remote = context.remoteRange();
        return remote.startOffset() < remote.endOffset()
                ? remote.startOffset()
                : Math.max(remote.startOffset(), localStart);
    }

    /** Applies local retention now. Blocks. */
    public void removeUploaded() throws IOException {
        retention.removeUploaded();
    }

    /** By the clock that retention goes by. */
    public long nowMs() {
        return context.host().nowMs();
    }

    /**
     * What is to be uploaded from {@code offset} on, which may be in the middle of a segment, since replicas roll at
     * different places. It ends by the last stable offset, so the outcome of every transaction in it is known.
     */
    public Optional<Range> nextUpload(long offset) {
        long from = Math.max(offset, state.startOffset());
        Segments segments = state.segments();
        int index = segments.indexOf(from);
        if (!isDue(segments, index) || segments.limitOf(index) > state.lastStableOffset()) return Optional.empty();
        return Optional.of(new Range(
                from, segments.limitOf(index), segments.get(index).times().lastAppendMs()));
    }

    public Lag lag(long tieredEndOffset) {
        Segments segments = state.segments();
        int first = segments.indexOf(tieredEndOffset);
        long bytes = 0;
        for (int index = first; isDue(segments, index); index++)
            bytes += segments.get(index).sizeBytes();
        return new Lag(
                bytes,
                bytes == 0
                        ? 0
                        : Math.max(0, nowMs() - segments.get(first).times().lastAppendMs()));
    }

    /** Of the segments that begin at {@code offset} or later. */
    public long sizeBytesFrom(long offset) {
        return state.segments().from(offset).stream()
                .filter(segment -> segment.baseOffset() >= offset)
                .mapToLong(Segment::sizeBytes)
                .sum();
    }

    /** Where {@code retention.ms} and {@code retention.bytes} would have the log start, once all below {@code offset} is gone. */
    public long firstRetainedFrom(long offset) {
        Segments segments = state.segments();
        Segments rest = Segments.of(segments.from(offset));
        return Math.max(offset, retention.firstRetainedOffset(rest, context.config(), nowMs()));
    }

    /** Those that overlap the range, wherever their markers are. Blocks. */
    public List<AbortedTxn> abortsBetween(long fromOffset, long toOffset) throws IOException {
        return reader.abortsBetween(fromOffset, toOffset);
    }

    /** Blocks. */
    public ProducerStateManager producersAt(long offset) throws IOException {
        var replay = new ProducerReplay(context, state);
        return verifier.includingDeleted()
                .query(all -> replay.producersAt(all, replay.snapshotFor(all, all.indexOf(offset)), offset));
    }

    /** Empties the log, and has it go on from records that are only in the bucket. Blocks. */
    public void restartAt(long offset, LeaderEpochCache epochs, ProducerStateManager producers) throws IOException {
        truncator.restartAt(offset, epochs, producers);
    }

    private boolean isDue(Segments segments, int index) {
        TierConfig config = context.config().tier();
        if (config == null || index >= segments.size() - 1) return false;
        long ageMs = nowMs() - LogRetention.localTimeMs(segments.get(index));
        // Adding up the later segments is only worth it if their size matters.
        long laterBytes = config.copyLagMs() == 0 ? 0 : sizeBytesFrom(segments.limitOf(index));
        return config.isUploadDue(ageMs, laterBytes);
    }
}
