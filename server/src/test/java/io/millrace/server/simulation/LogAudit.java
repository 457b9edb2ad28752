package io.millrace.server.simulation;

import io.millrace.log.batch.RecordBatch;
import io.millrace.log.model.LogConfig;
import io.millrace.log.model.OversizePolicy;
import io.millrace.log.partition.LogSlice;
import io.millrace.log.partition.PartitionLog;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Holds one replica's log against its partition's history. It reads a record once, and again after each compaction. */
final class LogAudit {
    private static final int CHUNK_BYTES = 4096;

    final History history;

    private final String witness;
    private final PartitionLog log;
    private final Tally tally;
    private Reading reading;
    private int layoutVersion;

    LogAudit(String witness, PartitionLog log, History history, Tally tally) {
        this.witness = witness;
        this.log = log;
        this.history = history;
        this.tally = tally;
        this.layoutVersion = log.layoutVersion();
        this.reading = new Reading(witness, history, 0, tally);
    }

    /** Checks what lies below the high watermark and, if the controller may elect this replica, all that is committed. */
    void check(boolean electable) {
        if (electable) checkComplete();
        if (log.startOffset() > history.removableBelow())
            throw new Violation("%s: %s dropped the records below %d unasked", history, witness, log.startOffset());
        compare(Math.max(log.highWatermark(), electable ? history.committedEnd() : 0));
        history.onLogEnd(log.endOffset());
        long stable = log.lastStableOffset();
        // A transaction that began in the bucket holds it at the local start.
        if (stable == log.startOffset() && stable > history.deletableBelow()) return;
        if (stable < log.highWatermark() && !history.committed.at(stable).isUndecidedBelow(log.highWatermark()))
            throw new Violation(
                    "%s: %s holds its last stable offset at %d, where nothing is open", history, witness, stable);
    }

    /** Before retention runs: works out from the records themselves how many of them it may remove. */
    void allowRetention(long nowMs) {
        LogConfig config = log.config();

        List<RecordBatch> batches = new ArrayList<>();
        for (long offset = log.startOffset();
                offset < log.endOffset();
                offset = batches.get(batches.size() - 1).endOffset()) {
            batches.addAll(read(offset));
        }
        long bytesLeft = batches.stream().mapToLong(RecordBatch::sizeBytes).sum();
        for (RecordBatch batch : batches) {
            bytesLeft -= batch.sizeBytes();
            boolean due = config.retentionBytes() >= 0
                    ? bytesLeft >= config.retentionBytes()
                    : nowMs - batch.maxTimestamp() > config.retentionMs();
            if (!due || batch.endOffset() > log.highWatermark()) return;
            history.allowDeletingBelow(batch.endOffset());
        }
    }

    /** The controller may elect this replica at any moment, so a record that it lacks is as good as lost. */
    private void checkComplete() {
        boolean syncs = history.flush != TopicRules.Flush.IN_BACKGROUND;
        long safeEnd = syncs ? log.syncedOffset() : log.endOffset();
        if (safeEnd >= history.committedEnd()) return;
        throw new Violation(
                "%s: %s may be elected, but has %s only %d of %d committed records",
                history, witness, syncs ? "synced" : "stored", safeEnd, history.committedEnd());
    }

    void compare(long endOffset) {
        if (history.isCompacted && log.layoutVersion() != layoutVersion) {
            layoutVersion = log.layoutVersion();
            reading = new Reading(witness, history, log.startOffset(), tally);
            tally.add(Tally.Count.COMPACTED_LOGS_READ);
        }
        long resumeAt = Math.max(log.startOffset(), Math.min(reading.position(), log.endOffset()));
        if (resumeAt != reading.position()) reading = new Reading(witness, history, resumeAt, tally);
        while (reading.position() < endOffset) {
            List<RecordBatch> batches = read(reading.position());
            if (batches.isEmpty()) reading.skipTo(endOffset);
            for (RecordBatch batch : batches) {
                if (!batch.hasValidCrc())
                    throw new Violation("%s: %s has damage at offset %d", history, witness, batch.baseOffset());
                if (batch.baseOffset() < endOffset) reading.read(batch, row -> {});
                else reading.skipTo(endOffset);
            }
        }
    }

    private List<RecordBatch> read(long offset) {
        try {
            LogSlice slice = log.read(offset, log.endOffset(), CHUNK_BYTES, OversizePolicy.ALLOW_FIRST_BATCH);
            ByteBuffer bytes = slice.copy();
            slice.release();
            return RecordBatch.split(bytes);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
