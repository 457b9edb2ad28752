package io.millrace.compat.chaos.history;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.millrace.compat.chaos.history.Event.Closed;
import io.millrace.compat.chaos.history.Event.Isolation;
import io.millrace.compat.chaos.history.Event.Message;
import io.millrace.compat.chaos.history.Event.Outcome;
import io.millrace.compat.chaos.history.Event.Pass;
import io.millrace.compat.chaos.history.Event.Read;
import io.millrace.compat.chaos.history.Event.Send;
import io.millrace.compat.chaos.history.Event.Transaction;
import io.millrace.compat.chaos.history.Event.TransactionId;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** A history, indexed for the questions that the rules ask of it. */
final class Facts {
    private record View(String partition, Isolation isolation) {}

    private record Key(String partition, String key) {}

    private final List<Event> events;
    private final Map<String, Send> sendsByValue = new HashMap<>();
    private final Map<TransactionId, Transaction> transactions = new HashMap<>();
    private final Map<TransactionId, Read> firstCommittedReads = new HashMap<>();
    private final Map<String, Closed> closings = new HashMap<>();
    private final Map<String, Read> keptByValue = new HashMap<>();
    private final Map<Key, Read> lastOfKey = new HashMap<>();
    private final Map<View, NavigableMap<Long, Read>> owed = new HashMap<>();

    Facts(List<Event> events) {
        this.events = events;
        all(Send.class).forEach(send -> sendsByValue.put(send.message().value(), send));
        all(Transaction.class).forEach(transaction -> transactions.put(transaction.id(), transaction));
        all(Closed.class).forEach(closed -> closings.put(closed.partition(), closed));
        all(Read.class)
                .filter(Facts::isCommitted)
                .forEach(read -> sendOf(read)
                        .flatMap(send -> send.message().transaction())
                        .ifPresent(id -> firstCommittedReads.putIfAbsent(id, read)));
        all(Read.class)
                .filter(read -> read.pass().reader().equals(Pass.CLOSING))
                .forEach(this::keep);
        for (Read last : lastOfKey.values()) {
            for (Isolation isolation : Isolation.values()) {
                owed(last.partition(), isolation).put(last.offset(), last);
            }
        }
    }

    static boolean isCommitted(Read read) {
        return read.pass().isolation() == Isolation.READ_COMMITTED;
    }

    <E extends Event> Stream<E> all(Class<E> type) {
        return events.stream().filter(type::isInstance).map(type::cast);
    }

    /** The events of one type that agree in {@code by}, each group in the history's order. */
    <E extends Event> Collection<List<E>> grouped(Class<E> type, Function<E, ?> by) {
        return all(type).collect(groupingBy(by, LinkedHashMap::new, toList())).values();
    }

    Optional<Send> sendOf(Read read) {
        return Optional.ofNullable(sendsByValue.get(read.value()));
    }

    Optional<Transaction> transactionOf(Message message) {
        return message.transaction().map(transactions::get);
    }

    /** What shows that a transaction committed: its acknowledgement, or else a committed read of one of its records. */
    Optional<Event> proofOfCommit(Transaction transaction) {
        return switch (transaction.outcome()) {
            case ACKNOWLEDGED -> Optional.of(transaction);
            case UNKNOWN -> Optional.ofNullable(firstCommittedReads.get(transaction.id()));
            case FAILED -> Optional.empty();
        };
    }

    boolean anyRecordSurvives(TransactionId id) {
        return firstCommittedReads.containsKey(id);
    }

    boolean isClosed(String partition) {
        return closings.containsKey(partition);
    }

    /** Whether the closing read lacks a record that was at this offset, and compaction does not explain it. */
    boolean isMissing(Message message, long offset) {
        boolean superseded = message.key()
                .map(key -> lastOfKey.get(new Key(message.partition(), key)))
                .filter(last -> last.offset() > offset)
                .isPresent();
        return isClosed(message.partition()) && !keptByValue.containsKey(message.value()) && !superseded;
    }

    /** By offset, the records that were there from when they were written to the end, so that no reader may miss them. */
    NavigableMap<Long, Read> owed(String partition, Isolation isolation) {
        return owed.computeIfAbsent(new View(partition, isolation), view -> new TreeMap<>());
    }

    static boolean isAcknowledged(Send send) {
        return send.outcome() == Outcome.ACKNOWLEDGED;
    }

    private void keep(Read read) {
        Optional<String> key = sendOf(read).flatMap(send -> send.message().key());
        if (key.isEmpty()) {
            owed(read.partition(), read.pass().isolation()).put(read.offset(), read);
        }
        if (isCommitted(read)) {
            keptByValue.put(read.value(), read);
            key.ifPresent(name -> lastOfKey.put(new Key(read.partition(), name), read));
        }
    }
}
