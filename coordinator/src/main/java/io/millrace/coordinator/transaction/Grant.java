package io.millrace.coordinator.transaction;

import org.apache.kafka.common.protocol.Errors;

/** The identity that a producer goes on with, or why it cannot. */
public record Grant(Errors error, ProducerIdentity producer) {
    public static Grant of(ProducerIdentity producer) {
        return new Grant(Errors.NONE, producer);
    }

    public static Grant refusal(Errors error) {
        return new Grant(error, ProducerIdentity.NONE);
    }
}
