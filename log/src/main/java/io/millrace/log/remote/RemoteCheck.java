package io.millrace.log.remote;

import io.millrace.log.batch.RecordBatch;
import io.millrace.log.bucket.MissingObject;
import io.millrace.log.remote.BlockIndex.Block;
import io.millrace.log.segment.DamagedFile;
import io.millrace.log.segment.NewerFormat;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/**
 * The result of reading some of a partition's remote segments back, and comparing them with their manifest.
 *
 * @param segments how many were begun
 * @param nextOffset where to go on, or -1 at the end
 */
public record RemoteCheck(int segments, long sizeBytes, long records, List<String> problems, long nextOffset) {
    /**
     * Checks from {@code offset} until {@code mustStop}, and at least one block, but nothing below the manifest's log start.
     * Blocks. Throws if the bucket does not answer.
     */
    public static RemoteCheck run(RemoteFolder folder, String manifestName, long offset, BooleanSupplier mustStop)
            throws IOException {
        var pass = new Pass(folder, offset, mustStop);
        long next = pass.noting(() -> pass.check(folder.manifest(manifestName)));
        return new RemoteCheck(pass.segments, pass.sizeBytes, pass.records, pass.problems, next);
    }

    /** Each step returns where to go on, or {@link #DONE}. */
    private static final class Pass {
        static final long DONE = -1;

        interface Step {
            long run() throws IOException;
        }

        final RemoteFolder folder;
        final long fromOffset;
        final BooleanSupplier mustStop;
        final List<String> problems = new ArrayList<>();
        long logStartOffset;
        int segments;
        long sizeBytes;
        long records;

        Pass(RemoteFolder folder, long fromOffset, BooleanSupplier mustStop) {
            this.folder = folder;
            this.fromOffset = fromOffset;
            this.mustStop = mustStop;
        }

        long noting(Step step) throws IOException {
            try {
                return step.run();
            } catch (MissingObject | DamagedFile | NewerFormat problem) {
                problems.add(String.valueOf(problem.getMessage()));
                return DONE;
            }
        }

        long check(Manifest manifest) throws IOException {
            logStartOffset = manifest.startOffset();
            return check(manifest.extents());
        }

        long check(List<Extent> extents) throws IOException {
            for (int index = 0; index < extents.size(); index++) {
                Extent extent = extents.get(index);
                if (extent.endOffset() <= fromOffset) continue;
                long next = noting(() -> extent.isPage() ? check(folder.segmentsOf(extent)) : check(extent));
                if (next != DONE) return next;
                if (index + 1 == extents.size()) break;
                long following = extents.get(index + 1).startOffset();
                if (following > extent.endOffset())
                    problems.add("No segment has offsets " + extent.endOffset() + " to " + (following - 1) + ".");
                if (mustStop.getAsBoolean()) return extent.endOffset();
            }
            return DONE;
        }

        long check(Extent segment) throws IOException {
            if (fromOffset <= segment.startOffset()) {
                segments++;
                folder.producers(segment);
            }
            List<Block> blocks = folder.index(segment).blocks();
            for (int index = 0; index < blocks.size(); index++) {
                Block block = blocks.get(index);
                if (block.endOffset() <= Math.max(fromOffset, logStartOffset)) continue;
                noting(() -> check(folder.block(segment, block)));
                if (index + 1 < blocks.size() && mustStop.getAsBoolean()) return block.endOffset();
            }
            return DONE;
        }

        long check(ByteBuffer block) {
            sizeBytes += block.remaining();
            for (RecordBatch batch : RecordBatch.split(block)) {
                if (batch.endOffset() <= logStartOffset) continue;
                if (!batch.hasValidCrc())
                    problems.add("The batch at offset " + batch.baseOffset() + " does not match its CRC.");
                if (!batch.isControl()) records += Math.min(batch.recordCount(), batch.endOffset() - logStartOffset);
            }
            return DONE;
        }
    }
}
