package io.millrace.log.producer;

import io.millrace.log.batch.BatchRefusal;
import io.millrace.log.batch.Marker;
import io.millrace.log.batch.RecordBatch;
import java.io.DataOutput;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The producers and undecided transactions of one partition: a function of the batches applied to it, and so the same on
 * every replica. Not thread-safe.
 */
public final class Producers {
    /** Past this, the producer that has been silent longest is forgotten, as if it had expired. */
    public static final int MAX_PRODUCERS = 50_000;

    /** A producer in a transaction cannot be forgotten, so past this a new transaction is refused. */
    public static final int MAX_OPEN_TRANSACTIONS = 10_000;

    private static final long STILL_OPEN = Long.MAX_VALUE;

    /** In the order of their last batches. */
    private final Map<Long, Producer> byId = new LinkedHashMap<>();

    /** First offset to marker offset, of each transaction whose marker is not yet below the high watermark. */
    private final TreeMap<Long, Long> unstable = new TreeMap<>();

    private int openTransactions;

    public static Producers readFrom(ByteBuffer input) {
        Producers read = new Producers();
        for (int left = input.getInt(); left > 0; left--) {
            Producer producer = Producer.readFrom(input);
            read.byId.put(producer.id(), producer);
            if (producer.isInTransaction()) read.openTransactions++;
        }
        for (int left = input.getInt(); left > 0; left--) read.unstable.put(input.getLong(), input.getLong());
        return read;
    }

    public void writeTo(DataOutput output) throws IOException {
        output.writeInt(byId.size());
        for (Producer producer : byId.values()) producer.writeTo(output);
        output.writeInt(unstable.size());
        for (Map.Entry<Long, Long> transaction : unstable.entrySet()) {
            output.writeLong(transaction.getKey());
            output.writeLong(transaction.getValue());
        }
    }

    public Producers copy() {
        Producers copy = new Producers();
        copy.byId.putAll(byId);
        copy.unstable.putAll(unstable);
        copy.openTransactions = openTransactions;
        return copy;
    }

    public @Nullable Producer find(long id) {
        return byId.get(id);
    }

    public Collection<Producer> all() {
        return byId.values();
    }

    /**
     * Refuses a batch that a leader may not append next. Returns the stored batch that it repeats, if any. An unknown
     * producer may start anywhere: its earlier batches may have expired.
     */
    public @Nullable SentBatch check(RecordBatch batch) {
        if (!batch.hasProducer()) return null;
        Producer producer = byId.get(batch.producerId());
        SentBatch repeated = producer == null ? null : producer.check(batch);
        boolean begins =
                batch.isTransactional() && !batch.isControl() && (producer == null || !producer.isInTransaction());
        if (repeated == null && begins && openTransactions >= MAX_OPEN_TRANSACTIONS) {
            throw new BatchRefusal(
                    BatchRefusal.Reason.INVALID_TXN_STATE,
                    "The partition has " + MAX_OPEN_TRANSACTIONS + " open transactions, which is the limit.");
        }
        return repeated;
    }

    /** Takes in a stored batch. Returns where the transaction that it aborts began, or {@link Producer#NO_TRANSACTION}. */
    public long apply(RecordBatch batch, long nowMs) {
        if (!batch.hasProducer()) return Producer.NO_TRANSACTION;
        Marker marker = batch.markerIfAny();
        Producer known = byId.remove(batch.producerId());
        Producer before = known == null ? Producer.unknown(batch.producerId()) : known;
        Producer after = before.after(batch, marker, nowMs);
        byId.put(after.id(), after);
        if (byId.size() > MAX_PRODUCERS) forgetBeyond(MAX_PRODUCERS);

        if (after.isInTransaction() && !before.isInTransaction()) {
            unstable.put(after.transactionOffset(), STILL_OPEN);
            openTransactions++;
        } else if (marker != null && before.isInTransaction()) {
            unstable.put(before.transactionOffset(), batch.baseOffset());
            openTransactions--;
            if (!marker.isCommit()) return before.transactionOffset();
        }
        return Producer.NO_TRANSACTION;
    }

    /** Forgets the transactions that are decided below the high watermark, and returns the last stable offset. */
    public long stabilize(long highWatermark) {
        while (!unstable.isEmpty() && unstable.firstEntry().getValue() < highWatermark) unstable.pollFirstEntry();
        return unstable.isEmpty() ? highWatermark : Math.min(highWatermark, unstable.firstKey());
    }

    /** Whether a batch or marker at or after {@code offset} shows here. A marker may outlast its producer. */
    public boolean knowsOfAnyFrom(long offset) {
        return byId.values().stream().anyMatch(producer -> producer.lastOffset() >= offset)
                || unstable.values().stream().anyMatch(marker -> marker != STILL_OPEN && marker >= offset);
    }

    public void forgetSilentSince(long cutoffMs) {
        for (Iterator<Producer> quietestFirst = byId.values().iterator(); quietestFirst.hasNext(); ) {
            Producer producer = quietestFirst.next();
            if (producer.lastSeenMs() > cutoffMs) return;
            if (!producer.isInTransaction()) quietestFirst.remove();
        }
    }

    /** Forgets the quietest until {@code count} are left, or only those in a transaction. */
    public void forgetBeyond(int count) {
        for (Iterator<Producer> quietestFirst = byId.values().iterator();
                byId.size() > count && quietestFirst.hasNext(); ) {
            if (!quietestFirst.next().isInTransaction()) quietestFirst.remove();
        }
    }
}
