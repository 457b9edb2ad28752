package io.millrace.server.simulation;

import io.millrace.coordinator.loop.Loop;
import io.millrace.wire.peer.PeerConnection;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.kafka.common.message.ApiMessageType;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.MessageUtil;

/** A connection to a peer. Requests and replies cross it as bytes. */
final class SimulatedConnection implements PeerConnection {
    private final Loop loop;
    private final BrokerProcess server;
    private final Executor toServer;
    private final Executor toCaller;
    private final CompletableFuture<Void> closed = new CompletableFuture<>();
    private CompletableFuture<?> unanswered = CompletableFuture.completedFuture(null);
    private Runnable abandonFetch = () -> {};

    SimulatedConnection(BrokerProcess caller, Loop loop, BrokerProcess server, Executor toServer, Executor toCaller) {
        this.loop = loop;
        this.server = server;
        this.toServer = toServer;
        this.toCaller = toCaller;
        caller.onSocketsClosed(this::hangUp);
        server.onSocketsClosed(this::reset);
    }

    @Override
    public <R extends ApiMessage, T> CompletableFuture<T> send(
            ApiMessage request, short version, Duration timeout, Class<R> replyType, Function<R, T> reader) {
        // A broker starts a connection's produces in order, which answering them one at a time also does.
        if (request instanceof ProduceRequestData && !unanswered.isDone())
            return unanswered
                    .handle((reply, failure) -> request)
                    .thenCompose(next -> send(next, version, timeout, replyType, reader));
        if (!unanswered.isDone()) throw new Violation("A connection has two requests in flight");
        if (closed.isDone()) return CompletableFuture.failedFuture(new IOException("closed"));
        var result = new CompletableFuture<T>();
        unanswered = result;
        Loop.Timer timer = loop.schedule(timeout, this::close);
        Consumer<ByteBuffer> onReply = frame -> toCaller.execute(() -> loop.execute(() -> {
            timer.cancel();
            if (closed.isDone()) return;
            ApiMessage reply = ApiMessageType.fromApiKey(request.apiKey()).newResponse();
            reply.read(new ByteBufferAccessor(frame), version);
            T read = reader.apply(replyType.cast(reply));
            // A real frame's buffer is used again, so whatever the reader kept of it must not work here either.
            frame.put(0, new byte[frame.limit()]);
            result.complete(read);
        }));
        ApiMessage sent =
                copy(request, ApiMessageType.fromApiKey(request.apiKey()).newRequest(), version);
        toServer.execute(() -> {
            if (server.isAlive()) server.requestLoop.execute(() -> serve(sent, version, onReply));
            else if (server.machine.hasPower()) reset();
        });
        return result;
    }

    @Override
    public CompletableFuture<Void> closed() {
        return closed;
    }

    @Override
    public void close() {
        if (!closed.complete(null)) return;
        unanswered.completeExceptionally(new IOException("closed"));
        hangUp();
    }

    private static ApiMessage copy(ApiMessage message, ApiMessage blank, short version) {
        blank.read(MessageUtil.toByteBufferAccessor(message, version), version);
        return blank;
    }

    private void serve(ApiMessage request, short version, Consumer<ByteBuffer> onFrame) {
        Consumer<ApiMessage> onReply = reply ->
                onFrame.accept(MessageUtil.toByteBufferAccessor(reply, version).buffer());
        if (request instanceof FetchRequestData fetch) serveFetch(fetch, version, onReply);
        else server.apis.serve(request, version, onReply);
    }

    private void serveFetch(FetchRequestData request, short version, Consumer<ApiMessage> onReply) {
        FetchWire.serve(server, request, version, abandon -> abandonFetch = abandon, reply -> {
            abandonFetch = () -> {};
            reply.ifPresentOrElse(onReply, this::reset);
        });
    }

    private void hangUp() {
        toServer.execute(() -> server.requestLoop.execute(() -> {
            abandonFetch.run();
            abandonFetch = () -> {};
        }));
    }

    private void reset() {
        toCaller.execute(() -> loop.execute(this::close));
    }
}
