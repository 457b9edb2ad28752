package io.millrace.server.share;

import io.millrace.coordinator.group.share.OffsetRanges;
import io.millrace.coordinator.group.share.OffsetRanges.Range;
import io.millrace.log.batch.BatchRefusal;
import io.millrace.log.batch.LogRecord;
import io.millrace.log.batch.RecordBatch;
import io.millrace.log.batch.RecordCursor;
import io.millrace.server.client.consumer.AbortedTransactions;
import io.millrace.server.client.consumer.ReplyBudget;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/**
 * One batch as a share group sees it, with the stretch of offsets before it that hold nothing to deliver: markers,
 * aborted records, and gaps that compaction left. Immutable once it is made.
 */
final class ShareBatch {
    private static final int OVERHEAD_BYTES = 256;
    private static final int RANGE_BYTES = 96;
    /** A compressed key can be far larger than its batch. Those that start alike for this long are ordered as one. */
    private static final int MAX_KEY_BYTES = 64 << 10;

    private static final long FNV_OFFSET_BASIS = 0xcbf29ce484222325L;
    private static final long FNV_PRIME = 0x100000001b3L;

    interface KeyVisitor {
        void visit(long offset, long keyHash);
    }

    final long firstOffset;
    final long lastOffset;
    /** Empty if the stretch has no batch to deliver. */
    final ByteBuffer bytes;

    private final OffsetRanges<Boolean> present = new OffsetRanges<>();
    // Of the records that have a key, if keys were asked for.
    private long[] keyedOffsets = {};
    private long[] keyHashes = {};

    private ShareBatch(long firstOffset, long lastOffset, ByteBuffer bytes) {
        this.firstOffset = firstOffset;
        this.lastOffset = lastOffset;
        this.bytes = bytes;
    }

    /** Whether {@link #listOf} has to decompress any of these. */
    static boolean needDecoding(List<RecordBatch> batches, boolean withKeys) {
        return withKeys || batches.stream().anyMatch(ShareBatch::hasGaps);
    }

    /** What a fetch from the offset returned, up to any damaged batch. Throws {@link BatchRefusal} if that is the first. */
    static List<ShareBatch> listOf(
            long offset, List<RecordBatch> batches, AbortedTransactions aborted, boolean withKeys) {
        List<ShareBatch> list = new ArrayList<>();
        long listedTo = offset;
        long readTo = offset;
        for (RecordBatch batch : batches) {
            if (!batch.hasValidCrc()) {
                if (readTo > offset) break;
                throw BatchRefusal.corrupt("The batch at offset " + offset + " fails its checksum.");
            }
            readTo = Math.max(readTo, batch.endOffset());
            if (aborted.hides(batch) || batch.recordCount() == 0) continue;
            list.add(copyOf(Math.min(listedTo, batch.baseOffset()), batch, withKeys));
            listedTo = readTo;
        }
        if (listedTo < readTo) list.add(new ShareBatch(listedTo, readTo - 1, ByteBuffer.allocate(0)));
        return list;
    }

    /** The offsets between these two that hold a record. */
    List<Range<Boolean>> recordsWithin(long first, long last) {
        return present.within(first, last);
    }

    /** The first offset from this one on that holds no record of this batch. */
    long firstMissingFrom(long offset) {
        Range<Boolean> run = present.from(offset);
        return run == null || run.first() > offset ? offset : run.last() + 1;
    }

    /** Decodes the records at these offsets, for as long as they fit the budget. */
    List<LogRecord> read(OffsetRanges<?> wanted, ReplyBudget budget) {
        var batch = new RecordBatch(bytes);
        List<LogRecord> found = new ArrayList<>();
        try (var cursor = new RecordCursor(batch)) {
            for (int left = batch.recordCount(); left > 0; left--) {
                cursor.open();
                Range<?> next = wanted.from(cursor.offset());
                if (next == null) break;
                if (next.first() > cursor.offset()) {
                    cursor.skipBody();
                    continue;
                }
                LogRecord record = budget.take(cursor);
                if (record == null) break;
                found.add(record);
            }
        }
        return found;
    }

    long recordCount() {
        return present.size();
    }

    void forEachKey(long first, long last, KeyVisitor visitor) {
        int found = Arrays.binarySearch(keyedOffsets, first);
        for (int i = found < 0 ? -found - 1 : found; i < keyedOffsets.length && keyedOffsets[i] <= last; i++) {
            visitor.visit(keyedOffsets[i], keyHashes[i]);
        }
    }

    long weightBytes() {
        return OVERHEAD_BYTES
                + bytes.capacity()
                + 2L * Long.BYTES * keyHashes.length
                + (long) RANGE_BYTES * present.rangeCount();
    }

    private static boolean hasGaps(RecordBatch batch) {
        return batch.recordCount() != batch.lastOffsetDelta() + 1;
    }

    private static ShareBatch copyOf(long firstOffset, RecordBatch batch, boolean withKeys) {
        ByteBuffer bytes = ByteBuffer.allocate(batch.sizeBytes()).put(0, batch.bytes(), 0, batch.sizeBytes());
        var copy = new ShareBatch(firstOffset, batch.lastOffset(), bytes);
        if (!hasGaps(batch)) copy.present.put(batch.baseOffset(), batch.lastOffset(), true);
        if (withKeys || hasGaps(batch)) copy.decode(batch, withKeys);
        return copy;
    }

    private void decode(RecordBatch batch, boolean withKeys) {
        LongStream.Builder offsets = LongStream.builder();
        LongStream.Builder hashes = LongStream.builder();
        try (var cursor = new RecordCursor(batch)) {
            for (int left = batch.recordCount(); left > 0; left--) {
                cursor.open();
                ByteBuffer key = cursor.readKey(withKeys ? MAX_KEY_BYTES : 0).key();
                if (hasGaps(batch)) present.put(cursor.offset(), cursor.offset(), true);
                if (!withKeys || key == null) continue;
                offsets.add(cursor.offset());
                hashes.add(hash(key));
            }
        }
        keyedOffsets = offsets.build().toArray();
        keyHashes = hashes.build().toArray();
    }

    /** FNV-1a. Keys that collide are ordered as one, which costs only parallelism. */
    private static long hash(ByteBuffer key) {
        long hash = FNV_OFFSET_BASIS;
        for (int at = key.position(); at < key.limit(); at++)
            hash = (hash ^ Byte.toUnsignedInt(key.get(at))) * FNV_PRIME;
        return hash;
    }
}
