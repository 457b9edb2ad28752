package io.millrace.server.http.read;

import io.millrace.log.batch.LogRecord;
import io.millrace.log.batch.RecordBatch;
import io.millrace.log.batch.RecordCursor;
import io.millrace.server.http.cluster.Partition;
import io.millrace.server.http.reply.HttpError;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import org.apache.kafka.common.message.FetchResponseData.AbortedTransaction;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** What one round of fetches brought: the records that a consumer should see, and where it carries on. */
public final class Harvest {
    /** A header can take two bytes in a log, and takes far more in memory and in JSON. */
    private static final int HEADER_OVERHEAD_BYTES = 24;

    public record Item(Partition partition, LogRecord record) {}

    /** Where to read on, between the log's start and its high watermark. */
    public record Progress(long nextOffset, long startOffset, long endOffset) {}

    private final ReadLimits limits;
    private final List<Item> items = new ArrayList<>();
    private final Map<Partition, Progress> progress = new HashMap<>();
    private final Map<Partition, Errors> errors = new HashMap<>();
    private long sizeBytes;
    private boolean full;
    private boolean advanced;

    Harvest(ReadLimits limits) {
        this.limits = limits;
    }

    public List<Item> items() {
        return items;
    }

    /** Of each partition that could be read. */
    public Map<Partition, Progress> progress() {
        return progress;
    }

    /** Of each of the others. */
    public Map<Partition, Errors> errors() {
        return errors;
    }

    /** Whether any position moved, if only past markers and aborted records. */
    public boolean advanced() {
        return advanced;
    }

    void add(Partition partition, long fromOffset, PartitionData fetched) {
        if (fetched.errorCode() != Errors.NONE.code()) {
            errors.put(partition, Errors.forCode(fetched.errorCode()));
            return;
        }
        Queue<AbortedTransaction> upcoming =
                new PriorityQueue<>(Comparator.comparingLong(AbortedTransaction::firstOffset));
        if (fetched.abortedTransactions() != null) upcoming.addAll(fetched.abortedTransactions());
        Set<Long> abortedProducers = new HashSet<>();
        long nextOffset = fromOffset;
        for (RecordBatch batch : RecordBatch.split(((MemoryRecords) fetched.records()).buffer())) {
            if (full) break;
            while (!upcoming.isEmpty() && upcoming.element().firstOffset() <= batch.lastOffset()) {
                abortedProducers.add(upcoming.remove().producerId());
            }
            if (batch.isControl()) abortedProducers.remove(batch.producerId());
            boolean hidden =
                    batch.isControl() || (batch.isTransactional() && abortedProducers.contains(batch.producerId()));
            nextOffset = Math.max(nextOffset, hidden ? batch.endOffset() : take(partition, batch, nextOffset));
        }
        advanced |= nextOffset > fromOffset;
        progress.put(partition, new Progress(nextOffset, fetched.logStartOffset(), fetched.highWatermark()));
    }

    /** Returns the offset of the first record that was left for later, or else the batch's end. */
    private long take(Partition partition, RecordBatch batch, long fromOffset) {
        if (!batch.hasValidCrc()) {
            throw new HttpError(
                    500,
                    "corrupt_batch",
                    null,
                    "The batch at offset " + batch.baseOffset() + " of " + partition
                            + " is damaged on disk. The next one is at offset " + batch.endOffset() + ".");
        }
        try (var cursor = new RecordCursor(batch)) {
            for (int i = 0; i < batch.recordCount(); i++) {
                LogRecord record = cursor.read();
                if (record.offset() < fromOffset) continue;
                sizeBytes += cursor.sizeBytes()
                        + (long) HEADER_OVERHEAD_BYTES * record.headers().size();
                full = !items.isEmpty() && (sizeBytes > limits.maxBytes() || items.size() == limits.maxRecords());
                if (full) return record.offset();
                items.add(new Item(partition, record));
            }
        }
        return batch.endOffset();
    }
}
