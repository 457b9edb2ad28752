package io.millrace.wire.sasl;

import java.io.IOException;

/** The other broker is up, and the two do not agree on who this one is. */
public final class LoginFailed extends IOException {
    public LoginFailed(String message) {
        super(message);
    }
}
