package io.millrace.wire.peer;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.kafka.common.protocol.ApiMessage;

/** A connection to another broker. Replies come in the order of their requests. */
public interface PeerConnection {
    /**
     * Sends a request and completes with what {@code reader} makes of the reply. The reply's records, and an Envelope's data, borrow its frame
     * and are valid only inside {@code reader}. A timeout or a broken reply closes the connection, and closing it fails
     * every request that still waits.
     */
    <R extends ApiMessage, T> CompletableFuture<T> send(
            ApiMessage request, short version, Duration timeout, Class<R> replyType, Function<R, T> reader);

    /** Completes when the connection has closed, for whatever reason. */
    CompletableFuture<Void> closed();

    void close();
}
