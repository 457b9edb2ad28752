package io.millrace.coordinator.journal;

import org.apache.kafka.common.protocol.Errors;

/** A journal could not be read or written. */
public final class JournalException extends RuntimeException {
    /** Whether the batch that failed can turn up in the log. */
    public enum Effect {
        NOTHING_WRITTEN,
        UNCLEAR
    }

    private final Errors error;
    private final Effect effect;

    public JournalException(Errors error, Effect effect) {
        super(error + ", " + effect, null, false, false);
        this.error = error;
        this.effect = effect;
    }

    /** What a producer would have been told. */
    public Errors error() {
        return error;
    }

    public Effect effect() {
        return effect;
    }
}
