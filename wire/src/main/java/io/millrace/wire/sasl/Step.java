package io.millrace.wire.sasl;

import io.millrace.wire.api.Principal;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a mechanism makes of a client's token. */
@SuppressWarnings("ArrayRecordComponent") // tokens go straight to the wire and are never compared
public sealed interface Step {
    /** The client has to answer {@code token}. */
    record Challenge(byte[] token) implements Step {}

    /** The client is {@code principal}, for as long as its credential is valid if that expires. */
    record Accepted(Principal principal, byte[] token, Optional<Duration> validFor) implements Step {}

    /** A rejection that the client first hears of in a challenge, as RFC 7628 has it. No answer can change it. */
    record Doomed(byte[] token, Rejected rejection) implements Step {}

    /**
     * The login has failed.
     *
     * @param user whom the client claimed to be, if it got that far
     * @param reason for the operator, who may learn more than the client; it never holds a secret
     * @param message for the client
     */
    record Rejected(@Nullable String user, String reason, String message) implements Step {}
}
