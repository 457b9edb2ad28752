package io.millrace.wire.peer;

import java.util.concurrent.CompletableFuture;

/** Opens connections to other brokers. The dialer, its connections and their futures all belong to one event loop. */
public interface Dialer {
    /** Fails with {@link ConnectionRefused} if, and only if, the host answered that nothing listens on the port. */
    CompletableFuture<PeerConnection> dial(String host, int port);
}
