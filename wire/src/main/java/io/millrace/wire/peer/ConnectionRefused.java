package io.millrace.wire.peer;

import java.io.IOException;

/** The host is up and nothing listens on the port, which is how a crashed broker looks from outside. */
public final class ConnectionRefused extends IOException {
    public ConnectionRefused(String host, int port) {
        super("connection refused by " + host + ":" + port);
    }
}
