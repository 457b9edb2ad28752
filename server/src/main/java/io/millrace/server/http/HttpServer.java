package io.millrace.server.http;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.millrace.coordinator.loop.ExecutorLoop;
import io.millrace.coordinator.loop.Loop;
import io.millrace.server.common.Futures;
import io.millrace.server.config.HttpListener;
import io.millrace.server.config.view.Limits;
import io.millrace.wire.peer.Dialer;
import io.millrace.wire.server.ConnectionCounts;
import io.millrace.wire.server.ConnectionLimits;
import io.millrace.wire.server.Transport;
import io.millrace.wire.tls.ServerTls;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.SocketChannel;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A broker's HTTP port. Bind, then serve, then close, from a thread that is not an event loop.
 *
 * <p>It has one event loop of its own, which owns all that is behind the routes. So none of that needs a lock, and no
 * amount of JSON delays a Kafka client. Nothing of HTTP or JSON is loaded until the first client connects.
 */
public final class HttpServer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(HttpServer.class);
    private static final long CLOSE_TIMEOUT_MS = 1000;

    private final Transport transport = new Transport("millrace-http", 1);
    private final ScheduledExecutorService eventLoop = transport.nextLoop();
    private final Map<Channel, HttpConnection> connections = new HashMap<>();
    private final List<Supplier<CompletableFuture<?>>> farewells = new ArrayList<>();
    private final HttpMemory heldBytes = new HttpMemory();
    private final ConnectionCounts counts;
    private final String host;
    private final @Nullable ServerTls tls;
    private final PeerAccess peers;
    private final Channel listener;
    private volatile @Nullable Supplier<Router> routerMaker;
    private @Nullable Router router;

    /** Makes dialers that other brokers let in. */
    public interface PeerAccess {
        Dialer dialer(Transport transport, ScheduledExecutorService loop, String clientId);
    }

    /** Takes the port at once. Clients that connect before {@link #serve} wait in the kernel's backlog. */
    public HttpServer(URI url, @Nullable ServerTls tls, PeerAccess peers, Limits limits) throws IOException {
        this.counts = new ConnectionCounts(limits.connections().atMost(HttpLimits.MAX_CONNECTIONS));
        this.tls = tls;
        this.peers = peers;
        host = url.getHost();
        var address = new InetSocketAddress(host, url.getPort());
        ChannelFuture bound = transport
                .listener()
                .option(ChannelOption.AUTO_READ, false)
                .option(ChannelOption.SO_REUSEADDR, true)
                .childHandler(new ChannelInitializer<SocketChannel>() {
                    @Override
                    protected void initChannel(SocketChannel channel) {
                        accept(channel);
                    }
                })
                .bind(address)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            transport.close();
            String reason = address.isUnresolved() ? "the host name is unknown" : Transport.reasonOf(bound.cause());
            throw new IOException("Cannot listen on " + url + ": " + reason
                    + ". Set http.listener to another address, or to nothing to turn HTTP off.");
        }
        listener = bound.channel();
    }

    /** Where a client on this machine finds the port. */
    public String url() {
        var address = (InetSocketAddress) listener.localAddress();
        return (tls == null ? "http://" : "https://") + (address.getAddress().isAnyLocalAddress() ? "localhost" : host)
                + ":" + address.getPort();
    }

    public ScheduledExecutorService eventLoop() {
        return eventLoop;
    }

    /** The event loop. A task that fails there costs a request, and no state that the broker relies on. */
    public Loop loop() {
        return new ExecutorLoop(eventLoop, failure -> LOG.error("A task of the HTTP API failed", failure));
    }

    /** From any thread. */
    public void limit(ConnectionLimits limits) {
        counts.limit(limits.atMost(HttpLimits.MAX_CONNECTIONS));
    }

    public Dialer dialer(String clientId) {
        return peers.dialer(transport, eventLoop, clientId);
    }

    /**
     * Starts accepting.
     *
     * @param hostNames what a request may call this broker, besides {@code localhost} and IP addresses
     * @param routes called once, on the event loop, when the first client connects
     */
    public void serve(Collection<String> hostNames, AccessPolicy policy, Supplier<List<Route>> routes) {
        routerMaker = () -> new Router(routes.get(), new CrossSiteGuard(hostNames), policy, loop());
        listener.config().setAutoRead(true);
    }

    /** Serves a {@link ForwardedRequest}. Call it on the event loop, once serving has begun. */
    public CompletableFuture<ByteBuffer> answerForwarded(ByteBuffer request) {
        return router().answer(ForwardedRequest.decode(request)).thenApply(ForwardedRequest::encodeReply);
    }

    /** Has {@link #close} run {@code farewell} and give its result a moment. Call it on the event loop. */
    public void beforeClosing(Supplier<CompletableFuture<?>> farewell) {
        farewells.add(farewell);
    }

    /** Stops accepting, and gives the requests that are being served a moment to finish. */
    @Override
    public void close() {
        if (!listener.isOpen()) return;
        listener.close().awaitUninterruptibly();
        try {
            CompletableFuture.completedFuture(this)
                    .thenComposeAsync(HttpServer::finish, eventLoop)
                    .completeOnTimeout(null, CLOSE_TIMEOUT_MS, MILLISECONDS)
                    .join();
        } finally {
            transport.close();
        }
    }

    private CompletableFuture<Void> finish() {
        List<CompletableFuture<?>> awaited = new ArrayList<>();
        Map.copyOf(connections).forEach((channel, connection) -> {
            var closed = new CompletableFuture<Boolean>();
            whenClosed(channel, () -> closed.complete(true));
            awaited.add(closed);
            connection.finish();
        });
        farewells.forEach(farewell -> awaited.add(farewell.get()));
        return Futures.allOf(awaited);
    }

    private Router router() {
        if (router == null) router = Objects.requireNonNull(routerMaker).get();
        return router;
    }

    private void accept(SocketChannel channel) {
        var connection = new HttpConnection(channel, tls, router(), heldBytes);
        connection.open();
        InetAddress address = channel.remoteAddress().getAddress();
        Optional<String> refusal = counts.addOrExplain(HttpListener.NAME, address);
        if (refusal.isPresent()) {
            connection.reject(refusal.get());
            return;
        }
        whenClosed(channel, () -> counts.remove(HttpListener.NAME, address));
        connections.put(channel, connection);
        whenClosed(channel, () -> connections.remove(channel));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // a close future cannot fail
    private static void whenClosed(Channel channel, Runnable action) {
        channel.closeFuture().addListener(closed -> action.run());
    }
}
