package io.millrace.server.http;

import static io.millrace.server.http.HttpLimits.CLIENT_TIMEOUT;
import static io.millrace.server.http.HttpLimits.MAX_BODY_BYTES;
import static io.millrace.server.http.HttpLimits.MAX_HEADER_BYTES;
import static io.millrace.server.http.HttpLimits.MAX_LINE_BYTES;
import static io.millrace.server.http.HttpLimits.SMALL_BYTES;
import static io.netty.handler.codec.http.HttpVersion.HTTP_1_1;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.millrace.coordinator.loop.Loop;
import io.millrace.server.http.reply.HttpError;
import io.millrace.server.http.reply.Response;
import io.millrace.wire.api.Principal;
import io.millrace.wire.sasl.SaslStep;
import io.millrace.wire.tls.ServerTls;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.DateFormatter;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.codec.http.TooLongHttpHeaderException;
import io.netty.handler.codec.http.TooLongHttpLineException;
import io.netty.util.ReferenceCountUtil;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Date;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One HTTP client, served a request at a time. Owned by its channel's event loop.
 *
 * <p>Reading goes on while a request is served, so that a client that hangs up on a long poll is noticed. It pauses
 * once another request has come behind that one. A client that stops sending still gets the replies that it asked for.
 */
@SuppressWarnings("FutureReturnValueIgnored") // however a write or close goes, channelInactive follows
final class HttpConnection extends ChannelInboundHandlerAdapter {
    private static final Logger LOG = LoggerFactory.getLogger(HttpConnection.class);

    /** Closing on a client that is still sending would reset the connection, and the reply would be lost with it. */
    private static final Duration LINGER = Duration.ofSeconds(2);

    /** The objects around a header or a chunk, which may itself be one byte. */
    private static final int PART_OVERHEAD_BYTES = 128;

    private enum Phase {
        RECEIVING,
        /** Between the headers and the body, which waits until the request is authenticated. */
        IDENTIFYING,
        SERVING,
        REPLYING,
        CLOSING
    }

    private final SocketChannel channel;
    private final Loop loop;
    private final InetSocketAddress client;
    private final @Nullable ServerTls tls;
    private final Router router;
    private final HttpMemory.Share held;
    private final HttpMemory.Share heldBacklog;
    private final Queue<HttpObject> backlog = new ArrayDeque<>();
    private Phase phase = Phase.RECEIVING;
    private @Nullable Principal certified;
    private @Nullable HttpRequest head;
    private CompletableFuture<AuthenticatedUser> user = new CompletableFuture<>();
    private ByteArrayOutputStream body = new ByteArrayOutputStream();
    private CompletableFuture<Void> lost = new CompletableFuture<>();
    private @Nullable Future<?> timer;
    private boolean lastRequest;
    private volatile boolean inputShutdown;

    HttpConnection(SocketChannel channel, Loop loop, @Nullable ServerTls tls, Router router, HttpMemory heldBytes) {
        this.tls = tls;
        this.channel = channel;
        this.loop = loop;
        this.client = channel.remoteAddress();
        this.router = router;
        this.held = heldBytes.new Share();
        this.heldBacklog = heldBytes.new Share();
    }

    void open() {
        var limits = new HttpDecoderConfig()
                .setMaxInitialLineLength(MAX_LINE_BYTES)
                .setMaxHeaderSize(MAX_HEADER_BYTES)
                .setMaxChunkSize(MAX_BODY_BYTES);
        channel.config().setAllowHalfClosure(true);
        channel.pipeline().addLast(new HttpServerCodec(limits), this);
        if (tls != null) tls.secure(channel, holder -> certified = holder);
        closeAfter(CLIENT_TIMEOUT);
        long periodNs = SaslStep.Accepted.REVOCATION_CHECK.toNanos();
        Future<?> watch =
                channel.eventLoop().scheduleWithFixedDelay(this::closeIfRevoked, periodNs, periodNs, NANOSECONDS);
        channel.closeFuture().addListener(closed -> watch.cancel(false));
    }

    /** Ends a long poll, an upload or a reply that began before the revocation, and an idle connection too. */
    private void closeIfRevoked() {
        if (HttpAuthenticator.isRevoked(user)) channel.close();
    }

    void reject(String reason) {
        refuse(new HttpError(
                503,
                "overloaded",
                "There is no room for this connection: " + reason + ". Reuse connections, or close some."));
    }

    /** Closes the connection once the request that it is serving has been answered. From any thread. */
    void finish() {
        loop.execute(() -> {
            lastRequest = true;
            if (phase == Phase.RECEIVING) channel.close();
        });
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (phase == Phase.CLOSING || !(message instanceof HttpObject part)) {
            ReferenceCountUtil.release(message);
            return;
        }
        backlog.add(part);
        advance();
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof ChannelInputShutdownEvent) {
            inputShutdown = true;
            // At a half-close epoll reads all that the socket holds, even if reading has paused.
            long sizeBytes = backlog.stream().mapToLong(HttpConnection::sizeOf).sum();
            if (sizeBytes <= MAX_BODY_BYTES && heldBacklog.resize((int) sizeBytes)) advance();
            else channel.close();
        }
    }

    private static long sizeOf(HttpObject part) {
        long sizeBytes = PART_OVERHEAD_BYTES;
        if (part instanceof HttpRequest request) sizeBytes += request.uri().length() + sizeOf(request.headers());
        if (part instanceof HttpContent content) sizeBytes += content.content().readableBytes();
        if (part instanceof LastHttpContent last) sizeBytes += sizeOf(last.trailingHeaders());
        return sizeBytes;
    }

    private static long sizeOf(HttpHeaders headers) {
        return headers.entries().stream()
                .mapToLong(header -> PART_OVERHEAD_BYTES
                        + header.getKey().length()
                        + header.getValue().length())
                .sum();
    }

    private void advance() {
        while (phase == Phase.RECEIVING && !backlog.isEmpty()) {
            HttpObject part = backlog.remove();
            try {
                receive(part);
            } catch (HttpError refusal) {
                refuse(refusal);
            } finally {
                ReferenceCountUtil.release(part);
            }
        }
        if (!inputShutdown) channel.config().setAutoRead(backlog.isEmpty());
        else if (phase == Phase.RECEIVING || phase == Phase.CLOSING) channel.close();
    }

    private void receive(HttpObject part) {
        if (part.decoderResult().isFailure())
            throw malformed(part.decoderResult().cause());
        if (part instanceof HttpRequest request) {
            head = request;
            RequestTarget.normalize(request);
            if (HttpUtil.getContentLength(request, 0L) > MAX_BODY_BYTES) throw tooLarge();
            identify(request);
        }
        if (part instanceof HttpContent content) {
            if (!hold(body.size() + content.content().readableBytes())) return;
            body.writeBytes(ByteBufUtil.getBytes(content.content()));
        }
        if (part instanceof LastHttpContent) {
            byte[] sent = body.toByteArray();
            byte[] whole = ContentCoding.decode(
                    requireNonNull(head).headers(), sent, sizeBytes -> hold(Math.max(sizeBytes, sent.length)));
            if (whole != null) serve(requireNonNull(head), whole);
        }
    }

    /** Makes room for a body of this size, or refuses the request. */
    private boolean hold(int sizeBytes) {
        if (sizeBytes > MAX_BODY_BYTES) {
            refuse(tooLarge());
        } else if (sizeBytes > SMALL_BYTES && user.isCompletedExceptionally()) {
            // Unauthenticated clients must not use up the memory for bodies.
            refuse(user.handle((nobody, failure) ->
                            router.explain(failure, requireNonNull(head).headers()))
                    .join());
        } else if (held.resize(sizeBytes)) {
            return true;
        } else {
            refuse(HttpMemory.noRoom());
        }
        return false;
    }

    private void identify(HttpRequest request) {
        String authorization = request.headers().get(HttpHeaderNames.AUTHORIZATION);
        user = router.authenticator().identify(authorization, certified, client.getAddress());
        if (HttpUtil.is100ContinueExpected(request)) {
            channel.writeAndFlush(new DefaultFullHttpResponse(HTTP_1_1, HttpResponseStatus.CONTINUE));
        }
        if (user.isDone()) return;
        phase = Phase.IDENTIFYING;
        user.whenCompleteAsync(
                (known, failure) -> {
                    if (phase != Phase.IDENTIFYING) return;
                    phase = Phase.RECEIVING;
                    advance();
                },
                channel.eventLoop());
    }

    private void serve(HttpRequest request, byte[] whole) {
        phase = Phase.SERVING;
        requireNonNull(timer).cancel(false);
        lastRequest |= !HttpUtil.isKeepAlive(request);
        var incoming = new RouteRequest.Incoming(
                request.method().name(),
                request.uri(),
                request.headers(),
                whole,
                client,
                user,
                loop,
                lost,
                () -> inputShutdown,
                /* isForwarded= */ false);
        body = new ByteArrayOutputStream();
        // Counted on the loop that made it, which goes on to make more while this one may be busy.
        loop.await(router.answer(incoming).thenApply(this::makeRoom), (response, never) -> reply(response));
    }

    /** The reply to send, which is a refusal if there is no room. The connection's loop leaves what this uses alone while it serves. */
    private Response makeRoom(Response response) {
        if (held.resize(response.body().length)) return response;
        lost.complete(null);
        // That undoes a poll, but the effect of a POST remains.
        boolean stands = requireNonNull(head).method().equals(HttpMethod.POST);
        return makeRoom((stands ? HttpMemory.noRoomForOutcome() : HttpMemory.noRoom()).toResponse());
    }

    private void reply(Response response) {
        if (channel.isActive()) write(response);
        else held.resize(0);
    }

    private void refuse(HttpError refusal) {
        refuse(refusal.toResponse());
    }

    private void refuse(Response refusal) {
        lastRequest = true;
        body = new ByteArrayOutputStream();
        reply(makeRoom(refusal));
    }

    private void write(Response response) {
        phase = Phase.REPLYING;
        closeAfter(CLIENT_TIMEOUT);
        var message = new DefaultFullHttpResponse(
                HTTP_1_1, HttpResponseStatus.valueOf(response.status()), Unpooled.wrappedBuffer(response.body()));
        message.headers()
                .set(HttpHeaderNames.DATE, DateFormatter.format(Date.from(Instant.now())))
                .set(HttpHeaderNames.CONTENT_TYPE, response.contentType())
                .setInt(HttpHeaderNames.CONTENT_LENGTH, response.body().length)
                .set(HttpHeaderNames.CONNECTION, lastRequest ? "close" : "keep-alive")
                .set(HttpHeaderNames.CACHE_CONTROL, "no-store")
                .set("x-content-type-options", "nosniff");
        response.headers().forEach(message.headers()::set);
        channel.writeAndFlush(message).addListener(written -> {
            if (written.isSuccess()) onWritten();
            else channel.close();
        });
    }

    private void onWritten() {
        lost = new CompletableFuture<>();
        held.resize(0);
        phase = lastRequest ? Phase.CLOSING : Phase.RECEIVING;
        if (lastRequest) {
            dropBacklog();
            if (tls == null) channel.shutdownOutput();
            else tls.endOutput(channel);
            closeAfter(LINGER);
        }
        advance();
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        // The body of a request that is being served stays in memory until its handler has finished.
        if (phase != Phase.SERVING) held.resize(0);
        heldBacklog.resize(0);
        phase = Phase.CLOSING;
        requireNonNull(timer).cancel(false);
        dropBacklog();
        lost.complete(null);
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (!(cause instanceof IOException))
            LOG.warn("Closing the HTTP connection from {}: {}", channel.remoteAddress(), cause.toString());
        channel.close();
    }

    private void dropBacklog() {
        backlog.forEach(ReferenceCountUtil::release);
        backlog.clear();
    }

    private void closeAfter(Duration delay) {
        if (timer != null) timer.cancel(false);
        timer = channel.eventLoop().schedule(() -> channel.close(), delay.toNanos(), NANOSECONDS);
    }

    private static HttpError tooLarge() {
        return new HttpError(
                413,
                "body_too_large",
                "The body is over " + (MAX_BODY_BYTES >> 20) + " MiB. Send it in smaller parts.");
    }

    private static HttpError malformed(Throwable cause) {
        if (cause instanceof TooLongHttpLineException) {
            return new HttpError(414, "url_too_long", "The URL is over " + (MAX_LINE_BYTES >> 10) + " KiB.");
        }
        if (cause instanceof TooLongHttpHeaderException) {
            return new HttpError(
                    431, "headers_too_large", "The headers are over " + (MAX_HEADER_BYTES >> 10) + " KiB.");
        }
        return new HttpError(
                400,
                "malformed_request",
                "This is not HTTP/1.1. TLS takes an https:// URL in http.listener, and Kafka clients have a port of their own.");
    }
}
