package io.millrace.compat.chaos.history;

import java.util.Optional;

/**
 * One thing that a client saw. Times are milliseconds into the round. A partition is named as in {@code orders-0}, and a
 * topic that is created again gets a new name here. Every record has a value that no other has.
 */
public sealed interface Event {
    /** What a client was told of an operation. */
    enum Outcome {
        ACKNOWLEDGED,
        /** It certainly took no effect. For a transaction: nobody asked to commit it. */
        FAILED,
        /** It may have taken effect, and still may. */
        UNKNOWN
    }

    /** Which records a consumer is shown. */
    enum Isolation {
        READ_UNCOMMITTED,
        READ_COMMITTED
    }

    /** Names the {@code number}th transaction of one transactional id. */
    record TransactionId(String producer, long number) {
        @Override
        public String toString() {
            return producer + "#" + number;
        }
    }

    /** A record as it was handed to a producer. Only those for a compacted topic have a key. */
    record Message(
            String producer,
            long sequence,
            String partition,
            Optional<String> key,
            Optional<TransactionId> transaction) {
        public String value() {
            return producer + "/" + sequence;
        }

        @Override
        public String toString() {
            return value() + " to " + partition + key.map(" key "::concat).orElse("")
                    + transaction.map(id -> " in " + id).orElse("");
        }
    }

    /** A send. The offset is -1 unless the broker gave one. */
    record Send(long fromMs, long atMs, Message message, Outcome outcome, long offset) implements Event {}

    /** The end of a transaction, which also commits its own number as its producer's position. */
    record Transaction(long atMs, TransactionId id, Outcome outcome) implements Event {}

    /** A producer's position, fetched once its transaction {@code after} had ended and before the next. -1 if none. */
    record TransactionPosition(long atMs, TransactionId after, long position) implements Event {}

    /** A consumer or a group, and a span in which it neither seeks nor is given the partition anew. */
    record Pass(String reader, int number, Isolation isolation) {
        /** The reader that reads a partition last, once nothing writes to it. */
        public static final String CLOSING = "closing";

        @Override
        public String toString() {
            return reader + " pass " + number + " " + isolation;
        }
    }

    /** A record that a consumer was given. */
    record Read(long atMs, Pass pass, String partition, long offset, String value) implements Event {}

    /** The closing reader has read all of this partition, at both isolation levels. */
    record Closed(long atMs, String partition) implements Event {}

    /** A partition's latest offset, as one consumer was told it. */
    record EndOffset(long atMs, String consumer, String partition, long offset) implements Event {}

    /** One attempt to commit a group's position. */
    record Commit(long fromMs, long atMs, String group, String partition, long position, Outcome outcome)
            implements Event {}

    /** A group's committed position as it was fetched; -1 if none. */
    record Position(long fromMs, long atMs, String group, String partition, long position) implements Event {}

    /** A record that a share group's worker was given, by a fetch that began no sooner than {@code fromMs}. */
    record Delivery(long fromMs, long atMs, String partition, long offset, String key) implements Event {}

    /** A worker is about to accept a job, or has had that confirmed. */
    record Acceptance(long atMs, String partition, long offset, boolean isConfirmed) implements Event {}

    /** An anomaly that needs no other event to show it. */
    record Alarm(long atMs, Anomaly.Kind kind, String text) implements Event {}

    /** A failure that the faults may explain. */
    record Excused(long atMs, Excuse excuse, String text) implements Event {}

    long atMs();
}
