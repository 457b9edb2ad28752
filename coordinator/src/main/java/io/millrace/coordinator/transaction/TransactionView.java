package io.millrace.coordinator.transaction;

import java.util.Set;

/**
 * A transactional id as administrators see it.
 *
 * @param startedMs when its latest transaction began, or -1 if its producer has run none
 */
public record TransactionView(
        String transactionalId,
        ProducerIdentity producer,
        TransactionState state,
        int timeoutMs,
        long startedMs,
        Set<PartitionName> partitions) {
    static TransactionView of(String id, Transaction transaction) {
        return new TransactionView(
                id,
                transaction.ownership().current(),
                transaction.state(),
                transaction.timeoutMs(),
                transaction.startedMs(),
                transaction.partitions());
    }
}
