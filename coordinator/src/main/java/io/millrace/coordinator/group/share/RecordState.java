package io.millrace.coordinator.group.share;

/** Where a record stands in a share group. The first three are <em>unsettled</em>. */
public enum RecordState {
    AVAILABLE(0),
    /** Locked by a worker. */
    ACQUIRED(1),
    /** Given up, and waiting for its dead letter to be written. */
    ARCHIVING(3),
    /** Accepted, or not there to be delivered. */
    ACKNOWLEDGED(2),
    /** Given up. */
    ARCHIVED(4);

    final int code;

    RecordState(int code) {
        this.code = code;
    }

    public boolean isSettled() {
        return this == ACKNOWLEDGED || this == ARCHIVED;
    }

    static RecordState withCode(int code) {
        for (RecordState state : values()) if (state.code == code) return state;
        throw new IllegalArgumentException("No record state has the code " + code);
    }
}
