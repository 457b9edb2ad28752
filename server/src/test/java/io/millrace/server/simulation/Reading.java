package io.millrace.server.simulation;

import io.millrace.log.batch.RecordBatch;
import java.util.BitSet;
import java.util.function.Consumer;

/** One pass through a partition's batches, by a consumer or by an audit, held against its history as it goes. */
final class Reading {
    private final Object witness;
    private final History history;
    private final Tally tally;
    private final BitSet seen = new BitSet();
    private final BitSet seenInTransaction = new BitSet();
    private long position;

    Reading(Object witness, History history, long fromOffset, Tally tally) {
        this.witness = witness;
        this.history = history;
        this.position = fromOffset;
        this.tally = tally;
    }

    /** The offset to read next. */
    long position() {
        return position;
    }

    void read(RecordBatch batch, Consumer<CommittedLog.Row> onRecord) {
        if (batch.baseOffset() > position && !history.isCompacted)
            throw new Violation("%s: %s lacks offsets %d to %d", history, witness, position, batch.baseOffset());
        if (history.isPromised()) {
            history.onBatch(batch);
            batch.forEachRecord(record -> {
                if (record.offset() < position) return;
                skipTo(record.offset());
                history.vouch(witness, Sighting.of(batch, record));
                seenInTransaction.set((int) position, batch.isTransactional());
                seen.set((int) position++);
                onRecord.accept(history.committed.at(record.offset()));
            });
            skipTo(batch.endOffset());
        }
        position = Math.max(position, batch.endOffset());
    }

    /** Passes over offsets that are not there. */
    void skipTo(long offset) {
        for (; position < offset; position++) {
            if (!history.isCompacted) throw new Violation("%s: %s lacks offset %d", history, witness, position);
            boolean isMarker = history.committed.at(position).record.isMarker();
            history.committed.checkMissing(witness, position, isMarker ? seenInTransaction : seen);
            if (isMarker) tally.add(Tally.Count.REMOVED_MARKERS_SEEN);
        }
    }
}
