package io.millrace.log.partition;

import io.millrace.log.segment.AbortedTxn;
import io.millrace.log.segment.Segment;
import io.millrace.log.segment.SegmentFile;
import io.millrace.log.segment.Segments;
import java.io.IOException;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Rebuilds a segment's index from its batches, when a reader finds it missing or damaged. */
record IndexRepair(LogContext context, LogState state, Checkpointer checkpointer) {
    private static final Logger LOG = LoggerFactory.getLogger(IndexRepair.class);

    void repair(SegmentFile file) throws IOException {
        synchronized (checkpointer) {
            Segments segments = state.segments();
            if (!segments.has(file)) return;
            int index = segments.indexOf(file.baseOffset());
            Segment segment = segments.get(index);
            if (segment.hasSoundIndex()) return;

            LOG.info("Rebuilding the index of {}", file);
            List<AbortedTxn> aborts =
                    segment.hasAborts() ? new ProducerReplay(context, state).abortsIn(segments, index) : List.of();
            state.change(
                    file, segment.rebuildIndex(context.config().indexIntervalBytes(), aborts, state.startOffset()));
            checkpointer.changed(0, context.host().nowMs());
        }
    }
}
