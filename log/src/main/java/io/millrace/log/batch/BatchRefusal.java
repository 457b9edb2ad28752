package io.millrace.log.batch;

/** Why a batch is not stored. An ordinary answer to a client, so it carries no stack trace. */
public final class BatchRefusal extends RuntimeException {
    /** Each is named after the Kafka error that reports it. */
    public enum Reason {
        CORRUPT_MESSAGE,
        INVALID_RECORD,
        MESSAGE_TOO_LARGE,
        RECORD_LIST_TOO_LARGE,
        INVALID_TIMESTAMP,
        OUT_OF_ORDER_SEQUENCE_NUMBER,
        INVALID_PRODUCER_EPOCH,
        INVALID_TXN_STATE,
        TRANSACTION_COORDINATOR_FENCED
    }

    private final Reason reason;
    private final int recordIndex;

    public BatchRefusal(Reason reason, String message) {
        this(reason, -1, message);
    }

    public BatchRefusal(Reason reason, int recordIndex, String message) {
        super(message, null, false, false);
        this.reason = reason;
        this.recordIndex = recordIndex;
    }

    public static BatchRefusal corrupt(String message) {
        return new BatchRefusal(Reason.CORRUPT_MESSAGE, message);
    }

    public static BatchRefusal invalid(String message) {
        return new BatchRefusal(Reason.INVALID_RECORD, message);
    }

    public Reason reason() {
        return reason;
    }

    /** The record at fault, counted from the batch's first, or -1 if the batch is at fault as a whole. */
    public int recordIndex() {
        return recordIndex;
    }
}
