package io.millrace.coordinator.metadata.record;

import io.millrace.coordinator.store.StoreEntry;
import io.millrace.log.model.ManifestSummary;
import java.nio.ByteBuffer;

/**
 * The committed state of a partition's remote storage. Its size does not depend on the number of segments.
 *
 * @param startOffset the log start offset. It moves without the bucket, so it may be ahead of the manifest's
 */
public record TierPointer(long startOffset, ManifestSummary stored) {
    /** The tiered end: where the next upload begins. */
    public long endOffset() {
        return Math.max(startOffset, stored.endOffset());
    }

    public boolean hasRecords() {
        return startOffset < stored.endOffset();
    }

    public ByteBuffer encode() {
        return new ValueWriter()
                .number(startOffset)
                .text(stored.manifest())
                .number(stored.startOffset())
                .number(stored.startEpoch())
                .number(stored.endOffset())
                .number(stored.lastEpoch())
                .number(stored.sizeBytes())
                .number(stored.maxTimestamp())
                .number(stored.newestMs())
                .number(stored.firstSizeBytes())
                .number(stored.firstNewestMs())
                .finish();
    }

    public static TierPointer decode(StoreEntry entry) {
        var in = new ValueReader(entry);
        return new TierPointer(
                in.number(),
                new ManifestSummary(
                        in.text(),
                        in.number(),
                        in.integer(),
                        in.number(),
                        in.integer(),
                        in.number(),
                        in.number(),
                        in.number(),
                        in.number(),
                        in.number()));
    }
}
