package io.millrace.coordinator.transaction;

import io.millrace.log.batch.Marker;

/** How far a transactional id's latest transaction has come. */
public enum TransactionState {
    EMPTY(0, "Empty"),
    ONGOING(1, "Ongoing"),
    PREPARE_COMMIT(2, "PrepareCommit"),
    PREPARE_ABORT(3, "PrepareAbort"),
    COMPLETE_COMMIT(4, "CompleteCommit"),
    COMPLETE_ABORT(5, "CompleteAbort");

    private final int code;
    private final String label;

    TransactionState(int code, String label) {
        this.code = code;
        this.label = label;
    }

    static TransactionState ofCode(int code) {
        for (TransactionState state : values()) {
            if (state.code == code) return state;
        }
        throw new IllegalArgumentException("A transaction in the unknown state " + code);
    }

    int code() {
        return code;
    }

    /** Its name in Kafka's protocol. */
    public String label() {
        return label;
    }

    /** Decided, with markers still to be written. */
    boolean isEnding() {
        return this == PREPARE_COMMIT || this == PREPARE_ABORT;
    }

    boolean isDecidedAs(Marker.Type outcome) {
        return switch (outcome) {
            case COMMIT -> this == PREPARE_COMMIT || this == COMPLETE_COMMIT;
            case ABORT -> this == PREPARE_ABORT || this == COMPLETE_ABORT;
        };
    }
}
