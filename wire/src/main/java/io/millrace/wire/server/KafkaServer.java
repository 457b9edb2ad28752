package io.millrace.wire.server;

import static java.util.Objects.requireNonNull;

import io.millrace.wire.api.ConnectionRates;
import io.millrace.wire.sasl.LoginPolicy;
import io.millrace.wire.tls.ServerTls;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultMessageSizeEstimator;
import io.netty.channel.FileRegion;
import io.netty.channel.MessageSizeEstimator;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.SocketChannel;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A broker's Kafka listeners. Bind them all, then serve, then close, from a thread that is not an event loop. */
public final class KafkaServer implements AutoCloseable {
    /** Unsent reply bytes above which a connection starts no request, and below which it starts them again. */
    private static final WriteBufferWaterMark UNSENT_BYTES = new WriteBufferWaterMark(128 * 1024, 256 * 1024);

    private static final Logger LOG = LoggerFactory.getLogger(KafkaServer.class);

    private final Transport transport;
    private final WireLimits limits;
    private final ReservedConnections reserve = new ReservedConnections();
    private final List<Channel> listeners = new ArrayList<>();
    private final Map<Channel, Connection> connections = new ConcurrentHashMap<>();

    private volatile @Nullable RequestDispatcher dispatcher;
    private volatile ClientLimits clientLimits = ClientLimits.unlimited();
    private volatile boolean closed;

    public KafkaServer(Transport transport, WireLimits limits) {
        this.transport = transport;
        this.limits = limits;
    }

    /**
     * Takes the port at once and returns the address bound. Clients that connect before {@link #serve} wait in the
     * kernel's backlog.
     */
    public InetSocketAddress bind(String listenerName, InetSocketAddress address) throws IOException {
        return bind(listenerName, address, null);
    }

    /** The same, under TLS unless {@code tls} is null. */
    public InetSocketAddress bind(String listenerName, InetSocketAddress address, @Nullable ServerTls tls)
            throws IOException {
        String cannotListen =
                "Cannot listen on " + address.getHostString() + ":" + address.getPort() + " for " + listenerName;
        if (address.isUnresolved()) throw new IOException(cannotListen + ": the host name is unknown");
        ChannelFuture bound = bootstrap(listenerName, tls).bind(address).awaitUninterruptibly();
        if (!bound.isSuccess()) {
            throw new IOException(
                    cannotListen + ": " + Transport.reasonOf(bound.cause()) + ". Choose another address in listeners.",
                    bound.cause());
        }
        listeners.add(bound.channel());
        return (InetSocketAddress) bound.channel().localAddress();
    }

    /** Call it before {@link #serve}. */
    public void share(ClientLimits terms) {
        clientLimits = terms;
    }

    /** Starts accepting on every listener that has been bound. */
    public void serve(ApiTable apis) {
        serve(apis, Map.of());
    }

    /** The same, with a login on the listeners that {@code loginPolicies} names. */
    public void serve(ApiTable apis, Map<String, LoginPolicy> loginPolicies) {
        dispatcher = new RequestDispatcher(apis, loginPolicies);
        listeners.forEach(listener -> listener.config().setAutoRead(true));
    }

    /** Stops accepting, sends the replies that are ready, and closes every connection. */
    @Override
    public void close() {
        closed = true;
        listeners.stream().filter(Channel::isOpen).forEach(open -> open.close().awaitUninterruptibly());
        connections.values().forEach(connection -> connection.closer().afterFinishedReplies());
        long deadlineNs = System.nanoTime() + 2 * ConnectionCloser.LINGER.toNanos();
        for (Channel channel : connections.keySet()) {
            channel.closeFuture().awaitUninterruptibly(deadlineNs - System.nanoTime(), TimeUnit.NANOSECONDS);
        }
    }

    private ServerBootstrap bootstrap(String listenerName, @Nullable ServerTls tls) {
        ServerBootstrap bootstrap = transport
                .listener()
                .option(ChannelOption.AUTO_READ, false)
                .option(ChannelOption.SO_REUSEADDR, true)
                .childOption(ChannelOption.SO_KEEPALIVE, true)
                .childOption(ChannelOption.WRITE_BUFFER_WATER_MARK, UNSENT_BYTES)
                .childOption(ChannelOption.MESSAGE_SIZE_ESTIMATOR, countingFileRegions())
                .childHandler(new ChannelInitializer<SocketChannel>() {
                    @Override
                    protected void initChannel(SocketChannel channel) {
                        accept(channel, listenerName, tls);
                    }
                });
        if (limits.sendBufferBytes() != WireLimits.KERNEL_SIZED) {
            bootstrap.childOption(ChannelOption.SO_SNDBUF, limits.sendBufferBytes());
        }
        if (limits.receiveBufferBytes() != WireLimits.KERNEL_SIZED) {
            // Set on the listener, since the window's scale is agreed before a connection is accepted.
            bootstrap.option(ChannelOption.SO_RCVBUF, limits.receiveBufferBytes());
        }
        return bootstrap;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // a close future cannot fail
    private void accept(SocketChannel channel, String listenerName, @Nullable ServerTls tls) {
        InetAddress address = channel.remoteAddress().getAddress();
        ConnectionCounts counts = clientLimits.connections();
        ConnectionRates.Verdict verdict = clientLimits.rates().admit(listenerName, address);
        Optional<String> refusal = verdict.refusal().or(() -> counts.addOrExplain(listenerName, address));
        if (refusal.isPresent() && !clientLimits.brokers().use(listenerName)) {
            LOG.warn("Refusing a connection from {}: {}", address.getHostAddress(), refusal.get());
            channel.close();
            return;
        }
        var connection = new Connection(
                channel, listenerName, channel.remoteAddress(), requireNonNull(dispatcher), limits, clientLimits);

        if (refusal.isEmpty()) connection.ended().thenRun(() -> counts.remove(listenerName, address));
        channel.pipeline().addLast(connection);
        if (tls != null) tls.secure(channel, connection::certify);
        refusal.ifPresent(reason -> connection.admission().putOn(reserve.admit(connection, reason)));
        if (refusal.isEmpty()) connection.admission().delayReading(verdict.delay());
        connections.put(channel, connection);
        channel.closeFuture().addListener(done -> connections.remove(channel));
        if (closed) connection.closer().afterFinishedReplies();
    }

    /** Netty counts a file region as nothing, which would let a consumer that never reads pin files without end. */
    private static MessageSizeEstimator countingFileRegions() {
        MessageSizeEstimator.Handle others = DefaultMessageSizeEstimator.DEFAULT.newHandle();
        return () -> part -> part instanceof FileRegion region ? (int) region.count() : others.size(part);
    }
}
