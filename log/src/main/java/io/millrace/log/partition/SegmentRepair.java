package io.millrace.log.partition;

import io.millrace.log.batch.RecordBatch;
import io.millrace.log.segment.Damage;
import io.millrace.log.segment.HeaderExpectations;
import io.millrace.log.segment.SharedFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * Overwrites damaged batches with another replica's, in place. It touches no byte outside the damage, so it drops
 * nothing, needs no free space, and a torn write makes nothing worse.
 *
 * <p>A batch with the same offset and leader epoch is the same batch on every replica, in sync or not, unless
 * compaction has removed records from it. So in a compacted log a copy is taken only if it fills the damage exactly,
 * and is all that the peer has of those offsets: batches are often of one size, and a superseded one would fit in the
 * place of a live one.
 */
record SegmentRepair(LogContext context, LogSyncer syncer, Checkpointer checkpointer, LogVerifier verifier) {
    /** Returns whether the damage is now smaller, or gone. */
    boolean repair(Damage damage, ByteBuffer copy) throws IOException {
        synchronized (checkpointer) {
            context.checkWritable();
            if (!context.health().damage().contains(damage)) return true;
            int sizeBytes = fittingBytes(damage, RecordBatch.split(copy));
            if (sizeBytes == 0) return false;
            // The journal may have a copy of the damaged bytes, which a replay would put back.
            syncer.leaveJournal();
            try (SharedFile shared = damage.file().acquire()) {
                shared.file()
                        .write(
                                copy.slice(copy.position(), sizeBytes),
                                damage.start().position());
                context.mustSucceed(shared.file()::sync);
            }
            verifier.recheck(damage);
            return context.health().damage().stream().noneMatch(left -> left.firstOffset() == damage.firstOffset());
        }
    }

    private int fittingBytes(Damage damage, List<RecordBatch> batches) {
        HeaderExpectations expected = verifier.expectations();
        boolean neverThinned = !expected.hasGaps() && !context.config().compacts();
        long endOffset = damage.firstOffset();
        int sizeBytes = 0;
        boolean spansDamage = false;
        for (RecordBatch batch : batches) {
            spansDamage |= batch.baseOffset() >= damage.endOffset();
            boolean fits = batch.magic() == RecordBatch.MAGIC
                    && batch.hasValidCrc()
                    && expected.follows(batch, endOffset)
                    && expected.epochAt().applyAsInt(batch.baseOffset()) == batch.leaderEpoch()
                    && batch.endOffset() <= damage.endOffset()
                    && sizeBytes + batch.sizeBytes() <= damage.sizeBytes();
            if (!fits) break;
            neverThinned &= batch.recordCount() == batch.lastOffsetDelta() + 1;
            endOffset = batch.endOffset();
            sizeBytes += batch.sizeBytes();
            spansDamage = endOffset == damage.endOffset();
        }
        return neverThinned || (spansDamage && sizeBytes == damage.sizeBytes()) ? sizeBytes : 0;
    }
}
