package io.millrace.wire.sasl;

import io.millrace.wire.api.Client;
import org.jspecify.annotations.Nullable;

/** Hears how logins end, on the connection's event loop. */
public interface LoginObserver {
    void accepted(Client client, String mechanism);

    /** The mechanism is null unless the client had chosen one that the listener offers. */
    void rejected(Client client, @Nullable String mechanism, Step.Rejected rejection);
}
