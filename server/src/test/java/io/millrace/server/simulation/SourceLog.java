package io.millrace.server.simulation;

import io.millrace.log.batch.BatchBuilder;
import io.millrace.log.batch.Marker;
import io.millrace.log.batch.RecordBatch;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchResponseData.EpochEndOffset;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** One partition of a {@link SimulatedSource}: the batches that Kafka has committed. */
final class SourceLog {
    /** All that it ever had, by base offset. */
    final TreeMap<Long, RecordBatch> written = new TreeMap<>();

    private final TreeMap<Long, RecordBatch> kept = new TreeMap<>();

    /** By producer id. Ids start at 0, as they do in the cluster that copies them. */
    private final Map<Long, Integer> nextSequences = new HashMap<>();

    private final Set<Long> inTransaction = new TreeSet<>();

    int epoch;

    /** If not, its batches have -1. */
    boolean stampsEpochs = true;

    long startOffset;
    long endOffset;

    void append(long producerId, int records) {
        add(new BatchBuilder().idempotent(producerId, (short) 0, takeSequences(producerId, records)), records);
    }

    void appendInTransaction(long producerId, int records) {
        inTransaction.add(producerId);
        add(
                new BatchBuilder()
                        .idempotent(producerId, (short) 0, takeSequences(producerId, records))
                        .transactional(producerId, (short) 0),
                records);
    }

    /** Under a coordinator epoch that the other cluster has not reached. */
    void endTransactions(Marker.Type type) {
        inTransaction.forEach(producerId -> add(BatchBuilder.marker(producerId, (short) 0, new Marker(type, 50), 1)));
        inTransaction.clear();
    }

    /** Removes batches from anywhere but the end, as compaction may. */
    void compact(Predicate<RecordBatch> isRemoved) {
        kept.values()
                .removeIf(batch -> batch.endOffset() < endOffset && !batch.isTransactional() && isRemoved.test(batch));
    }

    /** Loses its last batch, as in an unclean election. */
    void truncate() {
        endOffset = kept.pollLastEntry().getKey();
        epoch++;
    }

    PartitionData fetch(FetchPartition asked, int maxBatches) {
        var answer = new PartitionData().setPartitionIndex(asked.partition()).setHighWatermark(-1);
        long offset = asked.fetchOffset();
        if (asked.currentLeaderEpoch() != epoch) return answer.setErrorCode(Errors.FENCED_LEADER_EPOCH.code());
        if (offset < startOffset) return answer.setErrorCode(Errors.OFFSET_OUT_OF_RANGE.code());
        long epochEnd = kept.values().stream()
                .filter(batch -> batch.leaderEpoch() > asked.lastFetchedEpoch())
                .mapToLong(RecordBatch::baseOffset)
                .findFirst()
                .orElse(endOffset);
        if (asked.lastFetchedEpoch() >= 0 && epochEnd < offset)
            return answer.setDivergingEpoch(
                    new EpochEndOffset().setEpoch(asked.lastFetchedEpoch()).setEndOffset(epochEnd));
        if (offset > endOffset) return answer.setErrorCode(Errors.OFFSET_OUT_OF_RANGE.code());
        List<RecordBatch> batches = kept.values().stream()
                .filter(batch -> batch.endOffset() > offset)
                .limit(maxBatches)
                .toList();
        ByteBuffer bytes = ByteBuffer.allocate(
                batches.stream().mapToInt(RecordBatch::sizeBytes).sum());
        batches.forEach(batch -> bytes.put(batch.bytes().duplicate()));
        return answer.setHighWatermark(endOffset)
                .setLogStartOffset(startOffset)
                .setRecords(MemoryRecords.readableRecords(bytes.flip()));
    }

    /** The batches that a copy must have between these offsets. */
    Collection<RecordBatch> keptBetween(long fromOffset, long toOffset) {
        return kept.values().stream()
                .filter(batch -> batch.endOffset() > Math.max(fromOffset, startOffset) && batch.endOffset() <= toOffset)
                .toList();
    }

    private int takeSequences(long producerId, int count) {
        return nextSequences.merge(producerId, count, Integer::sum) - count;
    }

    private void add(BatchBuilder builder, int records) {
        for (int i = 0; i < records; i++)
            builder.add(1, null, ByteBuffer.allocate(Long.BYTES).putLong(0, endOffset + i));
        add(builder.build());
    }

    private void add(ByteBuffer bytes) {
        var batch = new RecordBatch(bytes);
        batch.stamp(endOffset, stampsEpochs ? epoch : -1);
        written.putIfAbsent(endOffset, batch);
        kept.put(endOffset, batch);
        endOffset = batch.endOffset();
    }
}
