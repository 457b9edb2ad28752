package io.millrace.log.remote;

import io.millrace.log.batch.BatchHeaders;
import io.millrace.log.batch.RecordBatch;
import io.millrace.log.model.OversizePolicy;
import io.millrace.log.model.TimestampOffset;
import io.millrace.log.partition.TimeSearch;
import io.millrace.log.remote.BlockIndex.Block;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Reads remote segments through a cache. Safe for any thread, and never waits for the bucket: it throws {@link NotCached},
 * and the caller asks again.
 */
public final class RemoteReader {
    /** Enough to hide 50 ms of latency at more than a gigabyte a second. A reader gets there by doubling. */
    private static final int MAX_BLOCKS_AHEAD = 24;

    /** A smaller read may be a look at one record, and prefetches only if it ends a block. */
    private static final int SEQUENTIAL_READ_BYTES = 128 << 10;

    private static final int EXTENT_BYTES = 160;
    private static final int INDEX_ROW_BYTES = 56;
    private static final int EXPECTED_LIST_BYTES = 16 << 10;

    /** @param blocksAhead how many blocks to prefetch when this one is first read */
    private record CachedBlock(ByteBuffer bytes, int blocksAhead, AtomicBoolean hasPrefetched) {}

    private record Page(List<Extent> segments) {}

    private final DownloadCache blocks;

    /** Manifests, pages and indexes, apart from the blocks so that a long read does not push them out. */
    private final DownloadCache indexes;

    public RemoteReader(long cacheBytes, Executor downloads, LongSupplier clockNs) {
        blocks = new DownloadCache(cacheBytes / 8 * 7, RemoteReader::weigh, downloads, clockNs);
        indexes = new DownloadCache(cacheBytes / 8, RemoteReader::weigh, downloads, clockNs);
    }

    /** Call it a few times a second. Readers that wait for room, or whose download failed, then ask again. */
    public void tick() {
        blocks.tick();
        indexes.tick();
    }

    public long cachedBytes() {
        return blocks.usedBytes() + indexes.usedBytes();
    }

    /** Spares the download of a manifest that this broker has just written. */
    public void remember(RemoteFolder folder, ManifestEdit.Result written) {
        indexes.offer(folder.prefix() + written.summary().manifest(), written.manifest());
    }

    /** From the batch that holds {@code offset}, or the next after a gap, within one block. Empty if there is no such batch. */
    public Optional<RemoteSlice> read(
            RemoteFolder folder, String manifestName, long offset, int maxBytes, OversizePolicy oversize)
            throws NotCached, IOException {
        Manifest manifest = manifest(folder, manifestName);
        for (Extent segment = segmentAt(folder, manifest, offset);
                segment != null;
                segment = segmentAt(folder, manifest, segment.endOffset())) {
            BlockIndex index = index(folder, segment);
            for (Block block : index.blocks()) {
                if (block.endOffset() <= offset) continue;
                CachedBlock cached = block(folder, segment, block);

                ByteBuffer bytes = cached.bytes();
                int start = 0;
                while (endOffsetOf(bytes, start) <= offset) start += BatchHeaders.sizeBytes(bytes, start);
                int end = start;
                long endOffset = offset;
                while (end < bytes.limit()) {
                    int next = end + BatchHeaders.sizeBytes(bytes, end);
                    if (next - start > maxBytes && (end > start || oversize == OversizePolicy.REFUSE)) break;
                    endOffset = endOffsetOf(bytes, end);
                    end = next;
                }
                boolean readsOn = end == bytes.limit() || maxBytes >= SEQUENTIAL_READ_BYTES;
                if (readsOn && !cached.hasPrefetched().getAndSet(true))
                    prefetch(folder, manifest, block.endOffset(), cached.blocksAhead());
                if (end == bytes.limit()) blocks.release(keyOf(folder, segment, block));
                return Optional.of(
                        new RemoteSlice(bytes.slice(start, end - start), index.abortedBetween(offset, endOffset)));
            }
        }
        return Optional.empty();
    }

    /** The first record at or after the time, among the segments that have offsets from {@code fromOffset} up to {@code toOffset}. */
    public Optional<TimestampOffset> offsetAtTime(
            RemoteFolder folder, String manifestName, long timeMs, long fromOffset, long toOffset)
            throws NotCached, IOException {
        Predicate<Extent> mayHold = extent ->
                extent.maxTimestamp() >= timeMs && extent.endOffset() > fromOffset && extent.startOffset() < toOffset;
        for (Extent extent : manifest(folder, manifestName).extents()) {
            if (!mayHold.test(extent)) continue;
            for (Extent segment : segmentsOf(folder, extent)) {
                if (!mayHold.test(segment)) continue;
                for (Block block : index(folder, segment).blocks()) {
                    if (block.maxTimestamp() < timeMs || block.endOffset() <= fromOffset) continue;
                    ByteBuffer bytes = block(folder, segment, block).bytes();
                    blocks.release(keyOf(folder, segment, block));
                    for (RecordBatch batch : RecordBatch.split(bytes)) {
                        if (batch.maxTimestamp() < timeMs) continue;
                        Optional<TimestampOffset> found = TimeSearch.firstIn(batch, timeMs, fromOffset, Long.MAX_VALUE);
                        if (found.isPresent()) return found;
                    }
                }
            }
        }
        return Optional.empty();
    }

    private void prefetch(RemoteFolder folder, Manifest manifest, long offset, int count) {
        int nextCount = Math.min(2 * count, MAX_BLOCKS_AHEAD);
        int left = count;
        try {
            for (Extent segment = segmentAt(folder, manifest, offset);
                    segment != null;
                    segment = segmentAt(folder, manifest, segment.endOffset())) {
                // One index further than the blocks, so that it is there when they are due.
                List<Block> known = knownBlocks(folder, segment);
                if (left <= 0) return;
                if (known.isEmpty()) left -= 1 + (int) (segment.sizeBytes() / ManifestEdit.Layout.DEFAULT.blockBytes());
                for (Block block : known) {
                    if (block.endOffset() <= offset) continue;
                    if (left-- == 0
                            || !blocks.prefetch(
                                    keyOf(folder, segment, block),
                                    block.sizeBytes(),
                                    download(folder, segment, block, nextCount))) return;
                }
            }
        } catch (NotCached | IOException notYet) {
            // The read that needs it waits for it, or reports the failure.
        }
    }

    /** None while the index is being downloaded. */
    private List<Block> knownBlocks(RemoteFolder folder, Extent segment) throws IOException {
        try {
            return index(folder, segment).blocks();
        } catch (NotCached notYet) {
            return List.of();
        }
    }

    /** The first that ends after {@code offset}. */
    private @Nullable Extent segmentAt(RemoteFolder folder, Manifest manifest, long offset)
            throws NotCached, IOException {
        Extent extent = firstEndingAfter(manifest.extents(), offset);
        return extent == null ? null : firstEndingAfter(segmentsOf(folder, extent), offset);
    }

    private static @Nullable Extent firstEndingAfter(List<Extent> extents, long offset) {
        for (Extent extent : extents) {
            if (extent.endOffset() > offset) return extent;
        }
        return null;
    }

    private Manifest manifest(RemoteFolder folder, String name) throws NotCached, IOException {
        return (Manifest) indexes.get(folder.prefix() + name, EXPECTED_LIST_BYTES, () -> folder.manifest(name));
    }

    private List<Extent> segmentsOf(RemoteFolder folder, Extent extent) throws NotCached, IOException {
        if (!extent.isPage()) return List.of(extent);
        return ((Page) indexes.get(
                        folder.prefix() + extent.name(),
                        EXPECTED_LIST_BYTES,
                        () -> new Page(folder.segmentsOf(extent))))
                .segments();
    }

    private BlockIndex index(RemoteFolder folder, Extent segment) throws NotCached, IOException {
        return (BlockIndex)
                indexes.get(folder.prefix() + segment.name(), 2L * segment.indexBytes(), () -> folder.index(segment));
    }

    private CachedBlock block(RemoteFolder folder, Extent segment, Block block) throws NotCached, IOException {
        return (CachedBlock)
                blocks.get(keyOf(folder, segment, block), block.sizeBytes(), download(folder, segment, block, 2));
    }

    private static DownloadCache.Download download(RemoteFolder folder, Extent segment, Block block, int blocksAhead) {
        return () -> new CachedBlock(folder.block(segment, block), blocksAhead, new AtomicBoolean());
    }

    private static String keyOf(RemoteFolder folder, Extent segment, Block block) {
        return folder.prefix() + segment.name() + "@" + block.position();
    }

    private static long endOffsetOf(ByteBuffer batches, int at) {
        return BatchHeaders.baseOffset(batches, at) + BatchHeaders.lastOffsetDelta(batches, at) + 1;
    }

    private static long weigh(Object cached) {
        if (cached instanceof CachedBlock block) return block.bytes().capacity();
        if (cached instanceof BlockIndex index)
            return (long) INDEX_ROW_BYTES
                    * (index.blocks().size() + index.aborts().size());
        List<Extent> extents = cached instanceof Page page ? page.segments() : ((Manifest) cached).extents();
        return (long) EXTENT_BYTES * extents.size();
    }
}
