package io.millrace.server.http;

import static java.util.Objects.requireNonNull;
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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A broker's HTTP port. Bind, then serve, then close, from a thread that is not an event loop.
 *
 * <p>It has event loops of its own, so that no amount of JSON holds up those of Kafka clients. Connections are spread over
 * {@linkplain #connectionLoops most} of them. The first, the {@link #home} loop, owns the state behind the routes, and runs
 * every handler that is not marked {@link Route#onAnyLoop}. Until the first client connects there is no other loop, and
 * nothing of HTTP or JSON is loaded.
 */
public final class HttpServer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(HttpServer.class);
    private static final long CLOSE_TIMEOUT_MS = 1000;

    private final Transport transport = new Transport("millrace-http", 1);
    private final ExecutorLoop home = loopOf(transport.nextLoop());
    private final Map<Channel, HttpConnection> connections = new ConcurrentHashMap<>();
    private final List<Supplier<CompletableFuture<?>>> closeActions = new ArrayList<>();
    private final HttpMemory heldBytes = new HttpMemory();
    private final ConnectionCounts counts;
    private final String host;
    private final @Nullable ServerTls tls;
    private final PeerAccess peers;
    private final Channel listener;
    private volatile @Nullable Supplier<Serving> starter;
    private volatile @Nullable Serving serving;
    private volatile boolean closing;

    private record Serving(Router router, Map<ScheduledExecutorService, ExecutorLoop> loops) {}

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

    public ExecutorLoop home() {
        return home;
    }

    /** A task that fails there costs a request, and no state that the broker relies on. */
    private static ExecutorLoop loopOf(ScheduledExecutorService eventLoop) {
        return new ExecutorLoop(eventLoop, failure -> LOG.error("A task of the HTTP API failed", failure));
    }

    /** From any thread. */
    public void limit(ConnectionLimits limits) {
        counts.limit(limits.atMost(HttpLimits.MAX_CONNECTIONS));
    }

    /** For the home loop. */
    public Dialer dialer(String clientId) {
        return peers.dialer(transport, home.executor(), clientId);
    }

    /**
     * Starts accepting.
     *
     * @param hostNames what a request may call this broker, besides {@code localhost} and IP addresses
     * @param routes called once, on the home loop, when the first client connects. It is given every loop, that one first
     */
    public void serve(
            int threads,
            Collection<String> hostNames,
            AccessPolicy policy,
            Function<List<ExecutorLoop>, List<Route>> routes) {
        starter = () -> {
            transport.resize(threads);
            Map<ScheduledExecutorService, ExecutorLoop> loops = new LinkedHashMap<>(Map.of(home.executor(), home));
            transport.loops().forEach(eventLoop -> loops.computeIfAbsent(eventLoop, HttpServer::loopOf));
            transport.resize(connectionLoops(threads));
            List<ExecutorLoop> all = List.copyOf(loops.values());
            return new Serving(new Router(routes.apply(all), new CrossSiteGuard(hostNames), policy, all), loops);
        };
        listener.config().setAutoRead(true);
    }

    /**
     * How many of the loops, from the first, take connections and writes. Those are bound by wake-ups and syncs, and get
     * slower if they leave no core for the journal.
     */
    public static int connectionLoops(int loops) {
        return Math.max(1, loops - 1);
    }

    /** Serves a {@link ForwardedRequest}. Call it on the home loop, once serving has begun. */
    public CompletableFuture<ByteBuffer> answerForwarded(ByteBuffer request) {
        return serving()
                .router()
                .answer(ForwardedRequest.decode(request, home))
                .thenApply(ForwardedRequest::encodeReply);
    }

    /** Has {@link #close} run {@code action} and give its result a moment. Call it on the home loop. */
    public void beforeClosing(Supplier<CompletableFuture<?>> action) {
        closeActions.add(action);
    }

    /** Stops accepting, and gives the requests that are being served a moment to finish. */
    @Override
    public void close() {
        if (!listener.isOpen()) return;
        listener.close().awaitUninterruptibly();
        try {
            CompletableFuture.completedFuture(this)
                    .thenComposeAsync(HttpServer::finish, home.executor())
                    .completeOnTimeout(null, CLOSE_TIMEOUT_MS, MILLISECONDS)
                    .join();
        } finally {
            transport.close();
        }
    }

    private CompletableFuture<Void> finish() {
        closing = true;
        List<CompletableFuture<?>> awaited = new ArrayList<>();
        connections.forEach((channel, connection) -> {
            var closed = new CompletableFuture<Boolean>();
            whenClosed(channel, () -> closed.complete(true));
            awaited.add(closed);
            connection.finish();
        });
        closeActions.forEach(action -> awaited.add(action.get()));
        return Futures.allOf(awaited);
    }

    /** The first call is on the home loop, which is the only one until then and accepts no other connection meanwhile. */
    private Serving serving() {
        Serving started = serving;
        if (started == null) {
            home.checkInLoop();
            serving = started = requireNonNull(starter).get();
        }
        return started;
    }

    private void accept(SocketChannel channel) {
        Serving started = serving();
        Loop loop = requireNonNull(started.loops().get(channel.eventLoop()));
        var connection = new HttpConnection(channel, loop, tls, started.router(), heldBytes);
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
        if (closing) connection.finish();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // a close future cannot fail
    private static void whenClosed(Channel channel, Runnable action) {
        channel.closeFuture().addListener(closed -> action.run());
    }
}
