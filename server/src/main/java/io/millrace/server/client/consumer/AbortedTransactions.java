package io.millrace.server.client.consumer;

import io.millrace.log.batch.RecordBatch;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import org.apache.kafka.common.message.FetchResponseData.AbortedTransaction;
import org.jspecify.annotations.Nullable;

/** Tells which of a fetched partition's batches are not for consumers. It must be shown every batch, in order. */
public final class AbortedTransactions {
    private final Queue<AbortedTransaction> upcoming =
            new PriorityQueue<>(Comparator.comparingLong(AbortedTransaction::firstOffset));
    private final Set<Long> abortedProducers = new HashSet<>();

    public AbortedTransactions(@Nullable List<AbortedTransaction> aborted) {
        if (aborted != null) upcoming.addAll(aborted);
    }

    public boolean hides(RecordBatch batch) {
        while (!upcoming.isEmpty() && upcoming.element().firstOffset() <= batch.lastOffset()) {
            abortedProducers.add(upcoming.remove().producerId());
        }
        if (batch.isControl()) abortedProducers.remove(batch.producerId());
        return batch.isControl() || (batch.isTransactional() && abortedProducers.contains(batch.producerId()));
    }
}
