package io.millrace.coordinator.transaction;

import static io.millrace.coordinator.transaction.TransactionState.COMPLETE_ABORT;
import static io.millrace.coordinator.transaction.TransactionState.COMPLETE_COMMIT;
import static io.millrace.coordinator.transaction.TransactionState.EMPTY;
import static io.millrace.coordinator.transaction.TransactionState.ONGOING;
import static io.millrace.coordinator.transaction.TransactionState.PREPARE_ABORT;
import static io.millrace.coordinator.transaction.TransactionState.PREPARE_COMMIT;

import io.millrace.log.batch.Marker;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * All that is stored for a transactional id: its owner and its latest transaction.
 *
 * @param protocol the one that the transaction was ended under
 * @param markerEpoch the coordinator epoch that its markers carry; see {@link Completions}
 */
record Transaction(
        Ownership ownership,
        int timeoutMs,
        TransactionState state,
        Set<PartitionName> partitions,
        long startedMs,
        long updatedMs,
        Protocol protocol,
        int markerEpoch) {
    private static final long NOT_STARTED = -1;

    static Transaction empty(Ownership ownership, int timeoutMs, int markerEpoch, long nowMs) {
        return new Transaction(ownership, timeoutMs, EMPTY, Set.of(), NOT_STARTED, nowMs, Protocol.V1, markerEpoch);
    }

    Transaction including(Collection<PartitionName> added, long nowMs) {
        Set<PartitionName> all = new LinkedHashSet<>(partitions);
        all.addAll(added);
        return new Transaction(
                new Ownership(ownership.current(), ProducerIdentity.NONE),
                timeoutMs,
                ONGOING,
                Collections.unmodifiableSet(all),
                state == ONGOING ? startedMs : nowMs,
                nowMs,
                protocol,
                markerEpoch);
    }

    Transaction ending(Marker.Type outcome, Ownership next, Protocol endedUnder, long nowMs) {
        TransactionState decided = outcome == Marker.Type.COMMIT ? PREPARE_COMMIT : PREPARE_ABORT;
        long sinceMs = state == ONGOING ? startedMs : nowMs;
        return new Transaction(next, timeoutMs, decided, partitions, sinceMs, nowMs, endedUnder, markerEpoch);
    }

    Transaction withMarkerEpochAtLeast(int epoch) {
        return new Transaction(
                ownership, timeoutMs, state, partitions, startedMs, updatedMs, protocol, Math.max(markerEpoch, epoch));
    }

    Transaction completed(long nowMs) {
        return new Transaction(
                new Ownership(ownership.holder(), ownership.former()),
                timeoutMs,
                state == PREPARE_COMMIT ? COMPLETE_COMMIT : COMPLETE_ABORT,
                Set.of(),
                startedMs,
                nowMs,
                protocol,
                markerEpoch);
    }

    TransactionMarker marker() {
        Marker marker = state == PREPARE_COMMIT ? Marker.commit(markerEpoch) : Marker.abort(markerEpoch);
        return new TransactionMarker(ownership.current(), marker, protocol);
    }
}
