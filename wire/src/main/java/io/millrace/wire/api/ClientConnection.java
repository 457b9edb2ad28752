package io.millrace.wire.api;

import java.net.InetSocketAddress;
import java.util.OptionalLong;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Supplier;

/** The connection that a request came in on. */
public interface ClientConnection {
    /** The name of the listener that accepted it, such as {@code PLAINTEXT}. */
    String listenerName();

    InetSocketAddress remoteAddress();

    Principal principal();

    /** The {@link System#nanoTime} at which it was accepted. Empty for a request from within the process. */
    default OptionalLong connectedNs() {
        return OptionalLong.empty();
    }

    /** Whether it has proved that it comes from a broker of this cluster. Ask on the event loop. */
    default boolean isProvedBroker() {
        return false;
    }

    ScheduledExecutorService eventLoop();

    /** State of one type that lives as long as the connection and is touched on its event loop only. */
    <T> T attachment(Class<T> type, Supplier<T> initial);

    /** Runs {@code action} on the event loop once the connection has closed. */
    default void onClosed(Runnable action) {}

    /** Closes the connection, from any thread. */
    void disconnect(String reason);
}
