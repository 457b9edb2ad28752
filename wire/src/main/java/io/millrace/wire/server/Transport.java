package io.millrace.wire.server;

import io.millrace.wire.client.SocketDialer;
import io.millrace.wire.peer.Dialer;
import io.millrace.wire.tls.ClientTls;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.ResourceLeakDetector;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;

/** The event loops that every socket of a broker runs on: epoll where it is present, else NIO. */
public final class Transport implements AutoCloseable {
    private static final Duration SHUTDOWN_TIMEOUT = Duration.ofSeconds(5);

    static {
        // Netty samples buffers for leaks unless told otherwise, and takes a stack trace for each sample.
        if (System.getProperty("io.netty.leakDetection.level") == null) {
            ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.DISABLED);
        }
    }

    enum Kind {
        EPOLL,
        NIO
    }

    private final Kind kind;
    private final EventLoops loops;
    private final ExecutorService resolver =
            Executors.newCachedThreadPool(new DefaultThreadFactory("millrace-resolver", true));

    public Transport(String threadName, int threads) {
        this(threadName, threads, Epoll.isAvailable() ? Kind.EPOLL : Kind.NIO);
    }

    Transport(String threadName, int threads, Kind kind) {
        this.kind = kind;
        this.loops = new EventLoops(
                threads,
                new DefaultThreadFactory(threadName),
                kind == Kind.EPOLL ? EpollIoHandler.newFactory() : NioIoHandler.newFactory());
    }

    /** Spreads new connections over this many loops. */
    public void resize(int threads) {
        loops.resize(threads);
    }

    /** Every loop, oldest first. After a {@link #resize} to fewer, the oldest are the ones in use. */
    public List<? extends ScheduledExecutorService> loops() {
        return loops.all();
    }

    /** Each loop in turn. */
    public ScheduledExecutorService nextLoop() {
        return loops.next();
    }

    /** A dialer that belongs to {@code loop}, which must be one of this transport's. */
    public Dialer dialer(ScheduledExecutorService loop, String clientId) {
        return dialer(loop, clientId, null);
    }

    /** The same, under TLS unless {@code tls} is null. */
    public Dialer dialer(ScheduledExecutorService loop, String clientId, @Nullable ClientTls tls) {
        var template = new Bootstrap()
                .channelFactory(() -> kind == Kind.EPOLL ? new EpollSocketChannel() : new NioSocketChannel())
                .option(ChannelOption.ALLOCATOR, PooledByteBufAllocator.DEFAULT)
                .option(ChannelOption.TCP_NODELAY, true);
        return new SocketDialer(template, (EventLoop) loop, resolver, clientId, tls);
    }

    /** The start of a listening socket on these loops. */
    public ServerBootstrap listener() {
        return new ServerBootstrap()
                .group(loops)
                .channelFactory(
                        () -> kind == Kind.EPOLL ? new EpollServerSocketChannel() : new NioServerSocketChannel())
                .option(ChannelOption.ALLOCATOR, PooledByteBufAllocator.DEFAULT)
                .childOption(ChannelOption.ALLOCATOR, PooledByteBufAllocator.DEFAULT)
                .childOption(ChannelOption.TCP_NODELAY, true);
    }

    /** Why a bind failed, without the system call and errno that epoll puts in front. */
    public static String reasonOf(Throwable bindFailure) {
        return String.valueOf(bindFailure.getMessage()).replaceFirst("^bind\\(.*?: ", "");
    }

    /** Closes every socket that is left and waits for the loops to end. Not to be called on one of them. */
    @Override
    public void close() {
        loops.shutDown(SHUTDOWN_TIMEOUT);
        // Last, since a loop may dial for as long as it runs.
        resolver.shutdownNow();
    }
}
