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
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The producers, undecided transactions and idempotency keys of one partition. They depend only on the batches applied,
 * and so are the same on every replica. Nothing is removed before it expires, so the leader must limit how many it
 * admits. Not thread-safe.
 */
public final class ProducerStateManager {
    /** A producer in a transaction cannot be forgotten, so past this a new transaction is refused. */
    public static final int MAX_OPEN_TRANSACTIONS = 10_000;

    private static final long STILL_OPEN = Long.MAX_VALUE;

    /** Begins the stored form that has idempotency keys: version 2, negated. Version 1 begins with a count. */
    private static final int WITH_KEYS = -2;

    /** In the order of their last batches. */
    private final Map<Long, ProducerStateEntry> byId = new LinkedHashMap<>();

    /** First offset to marker offset, of each transaction whose marker is not yet below the high watermark. */
    private final TreeMap<Long, Long> unstable = new TreeMap<>();

    private final IdempotencyKeys keys = new IdempotencyKeys();

    private int openTransactions;

    public static ProducerStateManager readFrom(ByteBuffer input) {
        ProducerStateManager read = new ProducerStateManager();
        int count = input.getInt();
        if (count == WITH_KEYS) {
            read.keys.readFrom(input);
            count = input.getInt();
        }
        for (int left = count; left > 0; left--) {
            ProducerStateEntry producer = ProducerStateEntry.readFrom(input);
            read.byId.put(producer.id(), producer);
            if (producer.isInTransaction()) read.openTransactions++;
        }
        for (int left = input.getInt(); left > 0; left--) read.unstable.put(input.getLong(), input.getLong());
        return read;
    }

    public void writeTo(DataOutput output) throws IOException {
        if (keys.size() > 0) {
            output.writeInt(WITH_KEYS);
            keys.writeTo(output);
        }
        output.writeInt(byId.size());
        for (ProducerStateEntry producer : byId.values()) producer.writeTo(output);
        output.writeInt(unstable.size());
        for (Map.Entry<Long, Long> transaction : unstable.entrySet()) {
            output.writeLong(transaction.getKey());
            output.writeLong(transaction.getValue());
        }
    }

    public ProducerStateManager copy() {
        ProducerStateManager copy = new ProducerStateManager();
        copy.byId.putAll(byId);
        copy.unstable.putAll(unstable);
        copy.keys.copyFrom(keys);
        copy.openTransactions = openTransactions;
        return copy;
    }

    public IdempotencyKeys keys() {
        return keys;
    }

    public @Nullable ProducerStateEntry find(long id) {
        return byId.get(id);
    }

    public Collection<ProducerStateEntry> all() {
        return byId.values();
    }

    /**
     * Refuses a batch that a leader may not append next. Returns the stored batch that it repeats, if any. An unknown
     * producer may start anywhere: its earlier batches may have expired.
     */
    public @Nullable BatchMetadata check(RecordBatch batch) {
        if (!batch.hasProducer()) return null;
        ProducerStateEntry producer = byId.get(batch.producerId());
        BatchMetadata repeated = producer == null ? null : producer.check(batch);
        boolean begins =
                batch.isTransactional() && !batch.isControl() && (producer == null || !producer.isInTransaction());
        if (repeated == null && begins && openTransactions >= MAX_OPEN_TRANSACTIONS) {
            throw new BatchRefusal(
                    BatchRefusal.Reason.INVALID_TXN_STATE,
                    "The partition has " + MAX_OPEN_TRANSACTIONS + " open transactions, which is the limit.");
        }
        return repeated;
    }

    /**
     * Applies a stored batch. Returns where the transaction that it aborts began, or
     * {@link ProducerStateEntry#NO_TRANSACTION}.
     */
    public long apply(RecordBatch batch, long nowMs) {
        boolean isGone = batch.endsImport() && endImport(batch);
        if (batch.hasIdempotencyKey()) keys.apply(batch, nowMs);
        if (!batch.hasProducer()) return ProducerStateEntry.NO_TRANSACTION;
        Marker marker = batch.markerIfAny();
        if (marker == null && batch.isControl()) return ProducerStateEntry.NO_TRANSACTION;
        ProducerStateEntry known = byId.remove(batch.producerId());
        ProducerStateEntry before = known == null ? ProducerStateEntry.unknown(batch.producerId()) : known;
        ProducerStateEntry after = before.after(batch, marker, nowMs);
        // Also on a replica whose log starts after the transaction's batches, and which so never knew it.
        if (!isGone) byId.put(after.id(), after);

        if (after.isInTransaction() && !before.isInTransaction()) {
            unstable.put(after.transactionOffset(), STILL_OPEN);
            openTransactions++;
        } else if (marker != null && before.isInTransaction()) {
            unstable.put(before.transactionOffset(), batch.baseOffset());
            openTransactions--;
            if (!marker.isCommit()) return before.transactionOffset();
        }
        return ProducerStateEntry.NO_TRANSACTION;
    }

    /**
     * Forgets a link's source's producers. That includes any whose transaction the leader has not aborted, since its own log
     * starts after those batches. Returns whether the batch is one of the markers that abort the others.
     */
    private boolean endImport(RecordBatch batch) {
        forgetBelow(batch.baseOffset());
        Marker marker = batch.markerIfAny();
        if (Marker.ABORT_IMPORTED.equals(marker)) return true;
        boolean isLast = Marker.ABORT_LAST_IMPORTED.equals(marker);
        for (ProducerStateEntry producer : List.copyOf(byId.values())) {
            if (!producer.isInTransaction() || (isLast && producer.id() == batch.producerId())) continue;
            byId.remove(producer.id());
            unstable.remove(producer.transactionOffset());
            openTransactions--;
        }
        return isLast;
    }

    /** Forgets the transactions that are decided below the high watermark, and returns the last stable offset. */
    public long stabilize(long highWatermark) {
        while (!unstable.isEmpty() && unstable.firstEntry().getValue() < highWatermark) unstable.pollFirstEntry();
        return unstable.isEmpty() ? highWatermark : Math.min(highWatermark, unstable.firstKey());
    }

    /** Whether the state reflects a batch or marker at or after {@code offset}. A marker may outlast its producer. */
    public boolean knowsOfAnyFrom(long offset) {
        return keys.knowsOfAnyFrom(offset)
                || byId.values().stream().anyMatch(producer -> producer.lastOffset() >= offset)
                || unstable.values().stream().anyMatch(marker -> marker != STILL_OPEN && marker >= offset);
    }

    /** Returns the offset after the last batch of those forgotten, or 0. */
    public long forgetSilentSince(long cutoffMs) {
        return forgetWhile(producer -> producer.lastSeenMs() <= cutoffMs);
    }

    /** Forgets the producers that have written nothing from {@code offset} on. */
    public void forgetBelow(long offset) {
        forgetWhile(producer -> producer.lastOffset() < offset);
    }

    private long forgetWhile(Predicate<ProducerStateEntry> hasExpired) {
        long endOffset = 0;
        for (Iterator<ProducerStateEntry> quietestFirst = byId.values().iterator(); quietestFirst.hasNext(); ) {
            ProducerStateEntry producer = quietestFirst.next();
            if (!hasExpired.test(producer)) break;
            if (producer.isInTransaction()) continue;
            quietestFirst.remove();
            endOffset = producer.lastOffset() + 1;
        }
        return endOffset;
    }
}
