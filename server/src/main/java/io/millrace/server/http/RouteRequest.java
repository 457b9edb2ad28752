package io.millrace.server.http;

import io.millrace.coordinator.loop.Loop;
import io.millrace.server.client.Caller;
import io.millrace.server.http.json.Fields;
import io.netty.handler.codec.http.HttpHeaders;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A request that has found its route. Use it on its {@link #loop}. */
public final class RouteRequest {
    private final Incoming incoming;
    private final Loop loop;
    private final @Nullable Caller caller;
    private final Map<String, String> segments;
    private final Map<String, List<String>> query;

    /** A request as its connection hands it over, after authentication has succeeded or failed. */
    @SuppressWarnings("ArrayRecordComponent") // never compared
    record Incoming(
            String method,
            String target,
            HttpHeaders headers,
            byte[] body,
            InetSocketAddress client,
            CompletableFuture<AuthenticatedUser> user,
            Loop loop,
            CompletableFuture<Void> lost,
            BooleanSupplier inputShutdown,
            boolean isForwarded) {}

    RouteRequest(
            Incoming incoming,
            Loop loop,
            @Nullable Caller caller,
            Map<String, String> segments,
            Map<String, List<String>> query) {
        this.incoming = incoming;
        this.loop = loop;
        this.caller = caller;
        this.segments = segments;
        this.query = query;
    }

    /** Where its handler runs. */
    public Loop loop() {
        return loop;
    }

    /** What stood in the path in place of {@code {name}}, decoded. */
    public String segment(String name) {
        return Objects.requireNonNull(segments.get(name), name);
    }

    /** The query's parameters. Any other than those named is refused, since a misspelt one would pass for absent. */
    public Fields query(String... known) {
        return Fields.ofQuery(query, List.of(known));
    }

    /** The body's fields, whatever type it claims to be: {@code curl -d} calls JSON a form. */
    public Fields body(String... known) {
        Fields.ofQuery(query, List.of());
        return Fields.ofBody(incoming.body(), List.of(known));
    }

    /** The body as it was sent, but inflated. */
    public ByteBuffer rawBody() {
        return ByteBuffer.wrap(incoming.body());
    }

    /** The value of each header that has this name. */
    public List<String> headers(String name) {
        return incoming.headers().getAll(name);
    }

    public Caller caller() {
        return Objects.requireNonNull(caller, "a route that needs no login has no caller");
    }

    /** Whether another broker has admitted it, and sent it here. */
    public boolean isForwarded() {
        return incoming.isForwarded();
    }

    Incoming incoming() {
        return incoming;
    }

    int bodyBytes() {
        return incoming.body().length;
    }

    /** Runs {@code action} on the loop if the reply is known not to reach the client, be it ready by then or not. */
    public void onLost(Runnable action) {
        onLost(loop, action);
    }

    /** The same, for work that has moved on to another loop, from where it may be called. */
    public void onLost(Loop owner, Runnable action) {
        owner.await(incoming.lost(), (lost, never) -> action.run());
    }

    /** Whether the client has stopped sending. TCP does not tell if it has gone, or is waiting for the reply. From any thread. */
    public boolean isInputShutdown() {
        return incoming.inputShutdown().getAsBoolean();
    }
}
