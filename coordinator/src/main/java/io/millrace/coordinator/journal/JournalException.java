package io.millrace.coordinator.journal;

import org.apache.kafka.common.protocol.Errors;

/** A journal could not be read or written. A batch that failed may still turn up in the log. */
public final class JournalException extends RuntimeException {

    private final Errors error;

    public JournalException(Errors error) {
        super(error.name(), null, false, false);
        this.error = error;
    }

    /** What a producer would have been told. */
    public Errors error() {
        return error;
    }
}
