package io.millrace.compat.chaos.history;

import static io.millrace.compat.chaos.history.Anomaly.Kind.ABORTED_READ;
import static io.millrace.compat.chaos.history.Anomaly.Kind.LOST_RECORD;
import static io.millrace.compat.chaos.history.Anomaly.Kind.TORN_TRANSACTION;

import io.millrace.compat.chaos.history.Event.Outcome;
import io.millrace.compat.chaos.history.Event.Read;
import io.millrace.compat.chaos.history.Event.Send;
import io.millrace.compat.chaos.history.Event.Transaction;
import io.millrace.compat.chaos.history.Event.TransactionPosition;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/** A transaction's records and position take effect together if it commits, and not at all otherwise. */
record TransactionRules(Facts facts, Consumer<Anomaly> report) {
    void check() {
        Set<String> values = new HashSet<>();
        facts.all(Read.class)
                .filter(read -> Facts.isCommitted(read) && values.add(read.value()))
                .forEach(this::checkNotAborted);
        facts.all(Send.class).forEach(this::checkKept);
        // Only a closing read tells whether a transaction with an unknown outcome committed.
        if (facts.all(Send.class).allMatch(send -> facts.isClosed(send.message().partition()))) checkPositions();
    }

    private void checkNotAborted(Read read) {
        facts.sendOf(read)
                .flatMap(send -> facts.transactionOf(send.message()))
                .filter(transaction -> transaction.outcome() == Outcome.FAILED)
                .ifPresent(aborted -> report.accept(Anomaly.of(
                        ABORTED_READ, read.value() + " of aborted " + aborted.id() + " was read", aborted, read)));
    }

    private void checkKept(Send send) {
        if (!facts.isMissing(send.message(), send.offset())) return;
        facts.transactionOf(send.message())
                .ifPresent(transaction -> facts.proofOfCommit(transaction)
                        .ifPresent(proof -> report.accept(Anomaly.of(
                                facts.anyRecordSurvives(transaction.id()) ? TORN_TRANSACTION : LOST_RECORD,
                                send.message() + " was committed, and is not in the closing read",
                                send,
                                proof))));
    }

    private void checkPositions() {
        Map<String, NavigableMap<Long, Event>> proofs = new HashMap<>();
        facts.all(Transaction.class)
                .forEach(transaction -> facts.proofOfCommit(transaction)
                        .ifPresent(proof -> proofs.computeIfAbsent(
                                        transaction.id().producer(), producer -> new TreeMap<>())
                                .put(transaction.id().number(), proof)));
        facts.all(TransactionPosition.class).forEach(fetched -> {
            var last = proofs.getOrDefault(fetched.after().producer(), new TreeMap<>())
                    .floorEntry(fetched.after().number());
            long expected = last == null ? -1 : last.getKey();
            if (fetched.position() == expected) return;
            String summary = "after %s the position is %d, but the last records committed are those of number %d"
                    .formatted(fetched.after(), fetched.position(), expected);
            report.accept(
                    last == null
                            ? Anomaly.of(TORN_TRANSACTION, summary, fetched)
                            : Anomaly.of(TORN_TRANSACTION, summary, last.getValue(), fetched));
        });
    }
}
