package io.millrace.server.client.consumer;

import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.log.batch.BatchRefusal;
import io.millrace.log.batch.LogRecord;
import io.millrace.log.batch.RecordBatch;
import io.millrace.log.batch.RecordCursor;
import io.millrace.server.client.ClientException;
import io.millrace.server.client.ClusterError;
import io.millrace.server.common.OffsetTag;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.message.FetchResponseData.AbortedTransaction;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.jspecify.annotations.Nullable;

/** The records that one round of fetches returned, and the offsets to fetch next. */
public final class FetchResult {
    public record Item(TopicPartition partition, LogRecord record) {}

    /** Where to read on, between the log's start and its high watermark. */
    public record Progress(long nextOffset, long startOffset, long endOffset) {}

    /** A batch that has to be fetched by itself, because it is larger than what was asked for. */
    record LargeBatch(TopicPartition partition, int sizeBytes) {}

    private final int maxRecordBytes;
    private final ReplyBudget budget;
    private final List<Item> items = new ArrayList<>();
    private final Map<TopicPartition, Progress> progress = new HashMap<>();
    private final Map<TopicPartition, ClientException> errors = new HashMap<>();
    private @Nullable LargeBatch largeBatch;
    private boolean full;
    private boolean advanced;

    FetchResult(ReadLimits limits, int maxRecordBytes) {
        this(new ReplyBudget(limits, maxRecordBytes), maxRecordBytes);
    }

    private FetchResult(ReplyBudget budget, int maxRecordBytes) {
        this.maxRecordBytes = maxRecordBytes;
        this.budget = budget;
    }

    /** A result that goes on from this one, which has no records and stays as it is. */
    FetchResult continuedWithin(ReplyBudget nextBudget) {
        var next = new FetchResult(nextBudget, maxRecordBytes);
        next.progress.putAll(progress);
        next.errors.putAll(errors);
        next.advanced = advanced;
        return next;
    }

    public List<Item> items() {
        return items;
    }

    /** Of each partition whose leader answered with its offsets. */
    public Map<TopicPartition, Progress> progress() {
        return progress;
    }

    /** Why each of the others could not be read, and why one that has progress cannot be read any further. */
    public Map<TopicPartition, ClientException> errors() {
        return errors;
    }

    /** Whether any position moved, if only past markers and aborted records. */
    public boolean advanced() {
        return advanced;
    }

    /** The batch that ended this result before it had any record. */
    @Nullable
    LargeBatch largeBatch() {
        return largeBatch;
    }

    void add(TopicPartition partition, long fromOffset, PartitionData fetched) {
        if (fetched.errorCode() != Errors.NONE.code()) {
            errors.put(partition, explain(fetched, partition, fromOffset));
            return;
        }
        var reader = new BatchReader(partition, fromOffset, fetched.abortedTransactions());
        try {
            reader.read(((MemoryRecords) fetched.records()).buffer());
        } catch (UnreadableRecord obstacle) {
            errors.put(partition, obstacle);
        } catch (BatchRefusal malformed) {
            errors.put(partition, UnreadableRecord.damage(partition, reader.offset, null));
        }
        advanced |= reader.offset > fromOffset;
        progress.put(partition, new Progress(reader.offset, fetched.logStartOffset(), fetched.highWatermark()));
    }

    private static ClientException explain(PartitionData fetched, TopicPartition partition, long offset) {
        Errors error = Errors.forCode(fetched.errorCode());
        long damageEnd = OffsetTag.DAMAGE_END.read(fetched.unknownTaggedFields());
        return error == Errors.CORRUPT_MESSAGE
                ? UnreadableRecord.damage(partition, offset, damageEnd > offset ? damageEnd : null)
                : ClusterError.ofRead(error, partition, "offset " + offset);
    }

    /** Takes the records of one partition's batches. */
    private final class BatchReader {
        private final TopicPartition partition;
        private final AbortedTransactions aborted;

        /** All before it has been taken, or is not for consumers. */
        private long offset;

        BatchReader(TopicPartition partition, long offset, @Nullable List<AbortedTransaction> aborted) {
            this.partition = partition;
            this.offset = offset;
            this.aborted = new AbortedTransactions(aborted);
        }

        void read(ByteBuffer bytes) {
            List<RecordBatch> batches = RecordBatch.split(bytes);
            if (!full && batches.isEmpty() && bytes.hasRemaining()) {
                // A leader sends whole batches or one header, so anything else has a wrong length.
                if (bytes.remaining() != RecordBatch.HEADER_BYTES)
                    throw UnreadableRecord.damage(partition, offset, null);
                onHeaderAlone(new RecordBatch(bytes.slice()));
            }
            for (int i = 0; i < batches.size() && !full; i++) {
                RecordBatch batch = batches.get(i);
                // Also of those that are passed over, since it is the batch itself that says so.
                if (!batch.hasValidCrc()) {
                    throw UnreadableRecord.damage(
                            partition,
                            offset,
                            i + 1 < batches.size() ? batches.get(i + 1).baseOffset() : null);
                }
                if (!aborted.hides(batch)) take(batch);
                if (!full) offset = Math.max(offset, batch.endOffset());
            }
        }

        private void onHeaderAlone(RecordBatch batch) {
            if (batch.sizeBytes() <= maxRecordBytes) {
                full = true;
                if (items.isEmpty()) largeBatch = new LargeBatch(partition, batch.sizeBytes());
            } else if (!batch.isControl() && aborted.hides(batch)) {
                offset = Math.max(offset, batch.endOffset());
            } else {
                throw UnreadableRecord.largeBatch(partition, offset, batch, maxRecordBytes);
            }
        }

        private void take(RecordBatch batch) {
            try (var cursor = new RecordCursor(batch)) {
                for (int i = 0; i < batch.recordCount() && !full; i++) {
                    cursor.open();
                    if (cursor.offset() < offset) cursor.skipBody();
                    else take(cursor);
                }
            }
        }

        private void take(RecordCursor cursor) {
            offset = cursor.offset();
            LogRecord record = budget.take(cursor);
            if (record != null) {
                items.add(new Item(partition, record));
                offset++;
            } else if (items.isEmpty()) {
                throw UnreadableRecord.largeRecord(partition, offset, cursor.timestamp(), maxRecordBytes);
            } else {
                full = true;
            }
        }
    }
}
