package io.millrace.server.simulation;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** Every record that a partition has committed, with what became of its transaction and of its key. Nothing is removed. */
final class CommittedLog {
    static final class Row {
        final Sighting record;

        /** The row before it with the same key, if any. */
        private Row earlier;
        /** Of a transaction's record, once that has ended. */
        private Row marker;
        /** Of a marker. */
        private List<Row> ended = List.of();

        private Row(Sighting record) {
            this.record = record;
        }

        boolean isAborted() {
            return marker != null && marker.record.kind() == Sighting.Kind.ABORT;
        }

        /** Whether a {@code read_committed} consumer is to get it. */
        boolean counts() {
            return !record.isTransactional() || (marker != null && marker.record.kind() == Sighting.Kind.COMMIT);
        }

        boolean isUndecidedBelow(long offset) {
            return record.isTransactional()
                    && !record.isMarker()
                    && (marker == null || marker.record.offset() >= offset);
        }
    }

    private final String name;
    private final TransactionBook transactions;
    private final List<Row> rows = new ArrayList<>();
    private final Map<Long, Row> latestOfKey = new HashMap<>();
    private final Map<Long, List<Row>> openOfProducer = new HashMap<>();

    CommittedLog(String name, TransactionBook transactions) {
        this.name = name;
        this.transactions = transactions;
    }

    long endOffset() {
        return rows.size();
    }

    Row at(long offset) {
        if (offset >= rows.size()) throw new Violation("%s: no replica has shown offset %d", name, offset);
        return rows.get((int) offset);
    }

    /** Where the oldest transaction without a marker begins. */
    Optional<Long> firstOpenOffset() {
        return openOfProducer.values().stream()
                .map(open -> open.get(0).record.offset())
                .min(Long::compare);
    }

    void append(Sighting record) {
        var row = new Row(record);
        rows.add(row);
        if (record.isMarker()) {
            end(row);
            return;
        }
        row.earlier = latestOfKey.put(record.key(), row);
        if (!record.isTransactional()) return;
        List<Row> open = openOfProducer.computeIfAbsent(record.producerId(), absent -> new ArrayList<>());
        open.add(row);
        Sighting first = open.get(0).record;
        if (first.producerEpoch() != record.producerEpoch() && transactions.arePromised())
            throw new Violation("%s: the transaction at offset %d was left without a marker", name, first.offset());
    }

    /**
     * Holds that compaction may have removed a record.
     *
     * @param kept the offsets before it that the same copy of the log still has; for a marker, those that are still transactional
     */
    void checkMissing(Object witness, long offset, BitSet kept) {
        Row row = at(offset);
        if (row.isAborted() || (!row.record.isMarker() && row.counts() && isSuperseded(row))) return;
        if (row.record.kind() == Sighting.Kind.VALUE || row.isUndecidedBelow(endOffset()))
            throw new Violation("%s: %s lacks offset %d, the latest of its key", name, witness, offset);
        for (Row earlier = row.earlier; earlier != null; earlier = earlier.earlier) {
            if (!earlier.isAborted()) requireGone(witness, earlier, row, kept);
        }
        for (Row ended : row.ended) requireGone(witness, ended, row, kept);
    }

    private void requireGone(Object witness, Row row, Row removed, BitSet kept) {
        if (!kept.get((int) row.record.offset())) return;
        throw new Violation(
                "%s: %s has offset %d without its %s at %d",
                name, witness, row.record.offset(), removed.record.kind(), removed.record.offset());
    }

    private boolean isSuperseded(Row row) {
        for (Row later = latestOfKey.get(row.record.key()); later != row; later = later.earlier) {
            if (later.counts()) return true;
        }
        return false;
    }

    private void end(Row marker) {
        marker.ended = Objects.requireNonNullElse(openOfProducer.remove(marker.record.producerId()), List.of());
        for (Row row : marker.ended) {
            row.marker = marker;
            transactions.onMarker(name, row.record.id(), marker.record);
        }
    }
}
