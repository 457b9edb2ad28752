package io.millrace.server.api.admin;

import org.apache.kafka.common.protocol.Errors;

/** The answer for one item of a request that cannot be served. The other items are not affected. */
final class Refusal extends RuntimeException {
    /** Messages quote what clients sent, and a reply's strings have a 16-bit length. */
    private static final int MAX_MESSAGE_CHARS = 1000;

    private final Errors error;

    Refusal(Errors error, String message) {
        super(message.substring(0, Math.min(message.length(), MAX_MESSAGE_CHARS)), null, false, false);
        this.error = error;
    }

    Errors error() {
        return error;
    }

    short code() {
        return error.code();
    }
}
