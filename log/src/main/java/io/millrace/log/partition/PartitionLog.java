package io.millrace.log.partition;

import io.millrace.log.batch.BatchRefusal;
import io.millrace.log.batch.RecordBatch;
import io.millrace.log.model.AbortedTransaction;
import io.millrace.log.model.CheckProgress;
import io.millrace.log.model.EpochEnd;
import io.millrace.log.model.LogAppendInfo;
import io.millrace.log.model.LogConfig;
import io.millrace.log.model.LogId;
import io.millrace.log.model.LostRecords;
import io.millrace.log.model.OffsetOutOfRange;
import io.millrace.log.model.OversizePolicy;
import io.millrace.log.model.ProducerStatus;
import io.millrace.log.model.TimestampOffset;
import io.millrace.log.partition.LogReader.Preparation;
import io.millrace.log.segment.Damage;
import io.millrace.log.segment.DamagedBatch;
import io.millrace.log.segment.DamagedFile;
import io.millrace.log.segment.Segments;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;

/**
 * One replica's log. Safe for any thread: appends take one short lock, which is never held across a sync, and reads take
 * none. Methods that may wait for the disk say that they block.
 */
public final class PartitionLog {
    private final LogContext context;
    private final LogState state;
    private final LogSyncer syncer;
    private final LogAppender appender;
    private final LogReader reader;
    private final ReadAhead readAhead;
    private final LogTruncator truncator;
    private final LogRetention retention;
    private final LogVerifier verifier;
    private final SegmentRepair repair;
    private final Salvage salvage;
    private final Checkpointer checkpointer;
    private final TieredLog tiered;

    PartitionLog(
            LogContext context,
            LogState state,
            LogSyncer syncer,
            LogAppender appender,
            LogReader reader,
            LogTruncator truncator,
            LogRetention retention,
            SegmentRepair repair,
            Salvage salvage) {
        this.context = context;
        this.state = state;
        this.syncer = syncer;
        this.appender = appender;
        this.reader = reader;
        this.readAhead = new ReadAhead(reader);
        this.truncator = truncator;
        this.retention = retention;
        this.verifier = repair.verifier();
        this.repair = repair;
        this.salvage = salvage;
        this.checkpointer = repair.checkpointer();
        this.tiered = new TieredLog(context, state, reader, verifier, retention, truncator);
    }

    public LogId id() {
        return context.id();
    }

    public LogConfig config() {
        return context.config();
    }

    public void reconfigure(LogConfig config) {
        context.configure(config);
    }

    public TieredLog tiered() {
        return tiered;
    }

    /** Of the records on this disk. With remote storage, the partition may have earlier ones. */
    public long startOffset() {
        return state.startOffset();
    }

    public long endOffset() {
        return state.endOffset();
    }

    public long highWatermark() {
        return state.highWatermark();
    }

    /** Every transaction that began below this has its marker below the high watermark. */
    public long lastStableOffset() {
        return state.lastStableOffset();
    }

    /** All below this survives a power cut. */
    public long syncedOffset() {
        return syncer.syncedOffset();
    }

    /** All below this has been compacted on this replica, durably. */
    public long cleanedOffset() {
        return Math.max(state.startOffset(), state.cleaning().cleanedOffset());
    }

    public long sizeBytes() {
        return state.segments().sizeBytes();
    }

    /**
     * Gives the batch its offset and epoch, in place, and writes it. A repeat of one of its producer's last five
     * batches, or of an idempotency key, is not written, and returns the original's offsets.
     *
     * @param batch from {@link LogValidator}, or built by the broker
     * @throws BatchRefusal if its producer's epoch, sequence or transaction does not allow it
     * @throws IOException with nothing stored; after a full disk, later appends may succeed
     */
    public LogAppendInfo appendAsLeader(RecordBatch batch, int leaderEpoch) throws IOException {
        return appender.appendAsLeader(batch, leaderEpoch);
    }

    /**
     * Writes batches as a leader sent them, up to a partial one or one of a later epoch than {@code currentLeaderEpoch}.
     *
     * @throws BatchRefusal with nothing stored, if one is damaged or begins before the log's end
     */
    public void appendAsFollower(ByteBuffer batches, int currentLeaderEpoch) throws IOException {
        appender.appendAsFollower(batches, currentLeaderEpoch, true);
    }

    /** As {@link #appendAsFollower}, but takes a gap between offsets for damage, since no checksum covers a base offset. */
    public void appendWithoutGaps(ByteBuffer batches, int currentLeaderEpoch) throws IOException {
        appender.appendAsFollower(batches, currentLeaderEpoch, false);
    }

    /** Never lowers it, and never moves it past the end offset. */
    public void advanceHighWatermark(long offset) {
        if (offset > state.highWatermark()) state.advanceHighWatermark(offset);
    }

    /** Blocks until all that was appended before the call is durable. Returns {@link #syncedOffset}. */
    public long sync() throws IOException {
        return syncer.sync();
    }

    /** Makes all that has been appended durable, gaps included, without blocking. The logs of a disk share one sync. */
    public void requestSync(Executor disk, SyncCallback callback) {
        if (needsCheckpoint()) disk.execute(() -> checkpoint(callback));
        else syncer.requestSync(disk, callback);
    }

    /** Whether a gap has been copied since the last {@link #checkpoint}. Recovery would truncate there as damage. */
    public boolean needsCheckpoint() {
        return Math.min(appender.lastGapEndOffset(), endOffset()) > checkpointer.recoveryPoint();
    }

    /** Blocks until all that was appended before the call is below the recovery point. */
    public void checkpoint() throws IOException {
        checkpointer.checkpoint();
    }

    private void checkpoint(SyncCallback callback) {
        IOException failure = null;
        try {
            checkpoint();
        } catch (IOException e) {
            failure = e;
        }
        callback.onSync(failure);
    }

    /** All below this is in a checkpoint. */
    public long recoveryPoint() {
        return checkpointer.recoveryPoint();
    }

    /** Changes whenever batches are removed. Reads made while it stays the same are consistent with each other. */
    public int layoutVersion() {
        return reader.layoutVersion();
    }

    /** Whether such a read is unlikely to wait for the disk, and so may run on an event loop. */
    public boolean isWarm(long offset, int maxBytes) {
        if (offset >= endOffset()) return true;
        if (verifier.isDamaged()) return false;
        return reader.isNearTail(offset)
                || readAhead.covers(offset, maxBytes, context.host().nowMs());
    }

    /** Brings {@code aheadBytes} from {@code offset} on into the page cache, for reads of {@code readBytes}. Blocks. */
    public void readAhead(long offset, int readBytes, int aheadBytes) {
        if (isWarm(offset, readBytes)) return;
        try {
            readAhead.warm(offset, readBytes, aheadBytes, context.host().nowMs());
        } catch (IOException | OffsetOutOfRange unreadable) {
            // The read that needs those bytes will fail too, and can report it.
        }
    }

    /**
     * Complete batches from the one that holds {@code offset}, or the next after a gap, that end by the bound. The
     * fields that their CRCs leave out have been checked, and so have the CRCs, unless the batches were appended just
     * now.
     *
     * @throws OffsetOutOfRange if {@code offset} is below the start or beyond the end
     * @throws DamagedFile if it lies in batches that are found or known to be damaged. A read from before them stops
     *     short
     */
    public LogSlice read(long offset, long endOffsetExclusive, int maxBytes, OversizePolicy oversize)
            throws IOException {
        if (verifier.isDamaged()) return readChecked(offset, endOffsetExclusive, maxBytes, oversize);
        try {
            var preparation = isWarm(offset, maxBytes) ? Preparation.CHECK : Preparation.WARM_AND_CHECK;
            return reader.read(offset, endOffsetExclusive, maxBytes, oversize, preparation);
        } catch (DamagedFile failure) {
            return readChecked(offset, endOffsetExclusive, maxBytes, oversize);
        }
    }

    /** As {@link #read}, but checks the CRC of even the newest batch. Blocks. */
    public LogSlice readChecked(long offset, long endOffsetExclusive, int maxBytes, OversizePolicy oversize)
            throws IOException {
        return verifier.read(offset, endOffsetExclusive, maxBytes, oversize);
    }

    public LogHealth health() {
        return context.health();
    }

    /** Checks about {@code maxBytes} from {@code offset} on, rebuilds a bad index, and notes damage in {@link #health}. Blocks. */
    public CheckProgress check(long offset, long maxBytes) throws IOException {
        return verifier.check(offset, maxBytes);
    }

    /**
     * Replaces damaged batches with another replica's. Blocks.
     *
     * @param copy that replica's batches from the damage's first offset on
     * @return false if they do not fit
     */
    public boolean repair(Damage damage, ByteBuffer copy) throws IOException {
        return repair.repair(damage, copy);
    }

    /** Checks the whole log, and says what its damaged batches held. Blocks. */
    public List<LostRecords> previewSalvage() throws IOException {
        return salvage.preview();
    }

    /** Drops the damaged batches of a compacted log, up to the segment that {@code endOffset} is in. Blocks. */
    public List<LostRecords> salvage(long endOffset) throws IOException {
        return salvage.run(endOffset);
    }

    /** The aborted transactions that overlap the offsets from {@code fromOffset} up to {@code toOffset}. */
    public List<AbortedTransaction> abortedBetween(long fromOffset, long toOffset) throws IOException {
        try {
            return reader.abortsBetween(fromOffset, toOffset).stream()
                    .map(abort -> new AbortedTransaction(abort.producerId(), abort.firstOffset()))
                    .toList();
        } catch (DamagedBatch failure) {
            throw verifier.reported(failure);
        }
    }

    /** The first record at or after the time. Blocks. */
    public Optional<TimestampOffset> offsetAtTime(long timeMs, long endOffsetExclusive) throws IOException {
        return verifier.query(
                segments -> timeSearch(segments, endOffsetExclusive).firstAt(timeMs));
    }

    /** The first of the records that have the largest time. Blocks. */
    public Optional<TimestampOffset> offsetOfMaxTimestamp(long endOffsetExclusive) throws IOException {
        return verifier.query(
                segments -> timeSearch(segments, endOffsetExclusive).newest());
    }

    private TimeSearch timeSearch(Segments segments, long endOffsetExclusive) {
        return new TimeSearch(segments, state.epochs(), startOffset(), endOffsetExclusive);
    }

    /** The leader epoch of the last batch, even if retention has since removed it, or -1. */
    public int lastBatchEpoch() {
        return state.epochs().last();
    }

    /**
     * The largest epoch here that is not above {@code epoch}, and where it ends. If there is none: {@code epoch} itself,
     * ending where the first begins or the log ends.
     */
    public EpochEnd endOfEpoch(int epoch) {
        synchronized (state) {
            EpochEnd end = state.epochs().endOf(epoch, state.endOffset());
            return new EpochEnd(end.epoch(), Math.max(end.endOffset(), state.startOffset()));
        }
    }

    /** The leader epoch in force at {@code offset}, or -1. */
    public int epochAt(long offset) {
        return state.epochs().at(offset);
    }

    /**
     * Removes every batch that ends after {@code offset}, so the log may end below it. Blocks until that is durable, and
     * appends fail meanwhile. Below the start offset, this is {@link #restartAt}.
     */
    public void truncateTo(long offset) throws IOException {
        LogVerifier strict = verifier.includingDeleted();
        try {
            // The headers near the offset decide where to truncate, so any damage among them must be known.
            if (startOffset() <= offset && offset < endOffset()) strict.check(offset, 1);
            truncator.truncateTo(offset);
        } catch (DamagedBatch failure) {
            throw strict.reported(failure);
        }
    }

    /** Empties the log, forgets its epochs and producers, and has it begin at {@code offset}. Blocks. */
    public void restartAt(long offset) throws IOException {
        truncator.restartAt(offset);
    }

    /**
     * Deletes the records below {@code offset}. Blocks until that is durable.
     *
     * @throws OffsetOutOfRange if it is above the high watermark
     */
    public void advanceStartOffset(long offset) throws IOException {
        retention.advanceStart(offset);
    }

    /**
     * Lets compaction drop tombstones and markers below {@code offset}: the least {@link #cleanedOffset} of all replicas.
     * It starts at 0, and may go down.
     */
    public void allowRemovalBelow(long offset) {
        context.allowRemovalBelow(offset);
    }

    public boolean knowsProducer(long producerId) {
        return state.producer(producerId) != null;
    }

    public Optional<ProducerStatus> producer(long producerId) {
        return Optional.ofNullable(state.producer(producerId)).map(ProducerStatus::of);
    }

    public int producerCount() {
        synchronized (state) {
            return state.producers().all().size();
        }
    }

    /** Whether the batch's producer or idempotency key is remembered. */
    public boolean knowsSenderOf(RecordBatch batch) {
        return state.knowsSenderOf(batch);
    }

    /** Counts only the keys that have not expired. */
    public int idempotencyKeyCount() {
        long nowMs = context.host().nowMs();
        synchronized (state) {
            state.producers().keys().forgetExpired(nowMs);
            return state.producers().keys().size();
        }
    }

    /** Every batch below this offset is older than {@code producer.id.expiration.ms}. */
    public long producersExpiredBelow() {
        return state.producersExpiredBelow();
    }

    /** For a follower, whose append times lag the leader's: applies the leader's {@link #producersExpiredBelow}. */
    public void forgetProducersBelow(long offset) {
        synchronized (state) {
            state.producers().forgetBelow(offset);
        }
    }

    public List<ProducerStatus> producers() {
        synchronized (state) {
            return state.producers().all().stream().map(ProducerStatus::of).toList();
        }
    }

    @Override
    public String toString() {
        return id().toString();
    }
}
