package io.millrace.log.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataOutput;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * An entry of a manifest: a remote segment, or a page that lists several, with their totals.
 *
 * <p>A segment's object holds its batches, then its {@link BlockIndex}, then the producer state at its end.
 *
 * @param name of the object, within the partition's folder
 * @param sizeBytes of the batches
 * @param newestMs the time that retention goes by
 */
public record Extent(
        String name,
        long startOffset,
        long endOffset,
        long sizeBytes,
        long maxTimestamp,
        long newestMs,
        int indexBytes,
        int producersBytes) {
    static Extent pageOf(String name, List<Extent> segments) {
        return new Extent(
                name,
                segments.get(0).startOffset,
                segments.get(segments.size() - 1).endOffset,
                segments.stream().mapToLong(Extent::sizeBytes).sum(),
                segments.stream().mapToLong(Extent::maxTimestamp).max().orElseThrow(),
                segments.stream().mapToLong(Extent::newestMs).max().orElseThrow(),
                0,
                0);
    }

    boolean isPage() {
        return indexBytes == 0;
    }

    static List<Extent> readAll(ByteBuffer input) {
        List<Extent> extents = new ArrayList<>();
        for (int left = input.getInt(); left > 0; left--) {
            byte[] name = new byte[Short.toUnsignedInt(input.getShort())];
            input.get(name);
            extents.add(new Extent(
                    new String(name, UTF_8),
                    input.getLong(),
                    input.getLong(),
                    input.getLong(),
                    input.getLong(),
                    input.getLong(),
                    input.getInt(),
                    input.getInt()));
        }
        return List.copyOf(extents);
    }

    static void writeAll(List<Extent> extents, DataOutput output) throws IOException {
        output.writeInt(extents.size());
        for (Extent extent : extents) {
            output.writeUTF(extent.name);
            output.writeLong(extent.startOffset);
            output.writeLong(extent.endOffset);
            output.writeLong(extent.sizeBytes);
            output.writeLong(extent.maxTimestamp);
            output.writeLong(extent.newestMs);
            output.writeInt(extent.indexBytes);
            output.writeInt(extent.producersBytes);
        }
    }
}
