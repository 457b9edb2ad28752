package io.millrace.log.partition;

import io.millrace.log.batch.RecordBatch;
import io.millrace.log.checkpoint.ProducerSnapshot;
import io.millrace.log.producer.ProducerStateEntry;
import io.millrace.log.producer.ProducerStateManager;
import io.millrace.log.segment.AbortedTxn;
import io.millrace.log.segment.BatchIterator;
import io.millrace.log.segment.Boundary;
import io.millrace.log.segment.Segment;
import io.millrace.log.segment.Segments;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Rebuilds the producer state at an earlier offset, from a snapshot before it and the batches between. */
record ProducerReplay(LogContext context, LogState state) {
    /** The nearest snapshot at or before a segment's base, or no producers at the log's first. */
    ProducerSnapshot snapshotFor(Segments segments, int index) throws IOException {
        for (; index >= 0; index--) {
            long baseOffset = segments.get(index).baseOffset();
            for (ProducerSnapshot unsaved : state.unsavedSnapshots()) {
                if (unsaved.offset() == baseOffset)
                    return new ProducerSnapshot(baseOffset, unsaved.producers().copy());
            }
            Optional<ProducerSnapshot> saved = ProducerSnapshot.read(context.folder(), baseOffset);
            if (saved.isPresent()) return saved.get();
        }
        return new ProducerSnapshot(segments.get(0).baseOffset(), new ProducerStateManager());
    }

    /** Moves the snapshot's producers on to {@code endOffset}. Their deleted batches count too, and so are checked. */
    ProducerStateManager producersAt(Segments segments, ProducerSnapshot from, long endOffset) throws IOException {
        replay(segments, from, endOffset, 0, abort -> {});
        return from.producers();
    }

    /** Those whose markers are in a segment. No deleted batch has a say in which of the remaining records are aborted. */
    List<AbortedTxn> abortsIn(Segments segments, int index) throws IOException {
        Segment segment = segments.get(index);
        List<AbortedTxn> aborts = new ArrayList<>();
        replay(segments, snapshotFor(segments, index), segment.endOffset(), state.startOffset(), aborts::add);
        aborts.removeIf(abort -> abort.markerOffset() < segment.baseOffset());
        return aborts;
    }

    private void replay(
            Segments segments, ProducerSnapshot from, long endOffset, long checkedFrom, Consumer<AbortedTxn> aborts)
            throws IOException {
        long nowMs = context.host().nowMs();
        for (Segment segment : segments.from(from.offset())) {
            if (segment.baseOffset() >= endOffset) break;
            // From a segment's base no index is needed, which matters when this is rebuilding one.
            Boundary start = from.offset() <= segment.baseOffset()
                    ? Boundary.startOf(segment.baseOffset())
                    : segment.seek(at -> at.offset() <= from.offset());
            if (start.offset() >= checkedFrom) segment.checkOffsets(start, segment.end());
            try (BatchIterator batches = segment.walkFrom(start.position())) {
                while (batches.next() && batches.header().baseOffset() < endOffset) {
                    RecordBatch header = batches.header();
                    boolean affectsProducers = header.producerId() != RecordBatch.NO_PRODUCER;
                    if (header.endOffset() > (affectsProducers ? checkedFrom : state.startOffset())) batches.verify();
                    RecordBatch batch = batches.headerOrMarker();
                    long abortedFrom = from.producers().apply(batch, nowMs);
                    if (abortedFrom != ProducerStateEntry.NO_TRANSACTION) {
                        aborts.accept(new AbortedTxn(batch.producerId(), abortedFrom, batch.baseOffset()));
                    }
                }
            }
        }
    }
}
