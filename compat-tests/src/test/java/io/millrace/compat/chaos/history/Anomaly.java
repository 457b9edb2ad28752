package io.millrace.compat.chaos.history;

import java.util.List;

/** A broken promise, and the fewest events that show it. */
public record Anomaly(Kind kind, String summary, List<Event> evidence) {
    /** The promises, by how they break. */
    public enum Kind {
        LOST_RECORD,
        DOUBLED_RECORD,
        REORDERED_RECORDS,
        TWO_VALUES_AT_ONE_OFFSET,
        RECORD_NEVER_SENT,
        SKIPPED_RECORD,
        OFFSET_WENT_BACK,
        POSITION_WENT_BACK,
        ABORTED_READ,
        TORN_TRANSACTION,
        LOST_JOB,
        JOB_CAME_BACK,
        JOB_OUT_OF_ORDER,
        NO_PROGRESS,
        BROKER_STOPPED,
        CLIENT_FAILED,
        TOO_MANY_EXCUSES
    }

    static Anomaly of(Kind kind, String summary, Event... evidence) {
        return new Anomaly(kind, summary, List.of(evidence));
    }
}
