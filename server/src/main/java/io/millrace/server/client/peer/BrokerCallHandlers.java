package io.millrace.server.client.peer;

import io.millrace.server.common.Futures;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Function;

/** The calls that this broker answers. Thread-safe. */
public final class BrokerCallHandlers {
    private final Map<BrokerCall, Function<ByteBuffer, CompletableFuture<ByteBuffer>>> handlers =
            new ConcurrentHashMap<>();

    public void serve(BrokerCall call, Executor owner, Function<ByteBuffer, CompletableFuture<ByteBuffer>> handler) {
        handlers.put(call, content -> Futures.startOn(owner, () -> handler.apply(content)));
    }

    /** Empty if nothing serves the call. */
    public Optional<CompletableFuture<ByteBuffer>> answer(BrokerCall call, ByteBuffer content) {
        return Optional.ofNullable(handlers.get(call)).map(handler -> handler.apply(content));
    }
}
