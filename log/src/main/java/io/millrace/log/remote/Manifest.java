package io.millrace.log.remote;

import io.millrace.log.checkpoint.LeaderEpochCache;
import io.millrace.log.model.ManifestSummary;
import java.io.DataOutput;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * All that a partition has in the bucket at one moment. It is never changed: the next one has another name.
 *
 * @param extents oldest first. The first and the last are segments, and most of those between are pages
 */
public record Manifest(long startOffset, LeaderEpochCache epochs, List<Extent> extents) {
    static final Manifest EMPTY = new Manifest(0, LeaderEpochCache.NONE, List.of());

    static Manifest readFrom(ByteBuffer input) {
        return new Manifest(input.getLong(), LeaderEpochCache.readFrom(input), Extent.readAll(input));
    }

    void writeTo(DataOutput output) throws IOException {
        output.writeLong(startOffset);
        epochs.writeTo(output);
        Extent.writeAll(extents, output);
    }

    public long endOffset() {
        return extents.isEmpty() ? startOffset : last().endOffset();
    }

    Extent last() {
        return extents.get(extents.size() - 1);
    }

    ManifestSummary summary(String name) {
        if (extents.isEmpty()) return new ManifestSummary(name, startOffset, -1, startOffset, -1, 0, -1, -1, 0, -1);
        Extent all = Extent.pageOf(name, extents);
        Extent first = extents.get(0);
        return new ManifestSummary(
                name,
                startOffset,
                epochs.at(startOffset),
                all.endOffset(),
                epochs.at(all.endOffset() - 1),
                all.sizeBytes(),
                all.maxTimestamp(),
                all.newestMs(),
                first.sizeBytes(),
                first.newestMs());
    }
}
