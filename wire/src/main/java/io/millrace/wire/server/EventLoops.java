package io.millrace.wire.server;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.netty.channel.EventLoop;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.util.concurrent.Future;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;

/** Event loops whose number can change. A connection never moves, so a loop that is left out keeps those that it has. */
final class EventLoops extends MultiThreadIoEventLoopGroup {
    private final ThreadFactory threadFactory;
    private final IoHandlerFactory handlers;
    private final List<EventLoop> loops = new CopyOnWriteArrayList<>();
    private final AtomicInteger turn = new AtomicInteger();
    private volatile int inUse;

    EventLoops(int threads, ThreadFactory threadFactory, IoHandlerFactory handlers) {
        super(threads, threadFactory, handlers);
        this.threadFactory = threadFactory;
        this.handlers = handlers;
        forEach(loop -> loops.add((EventLoop) loop));
        inUse = threads;
    }

    @Override
    public IoEventLoop next() {
        return (IoEventLoop) loops.get(Math.floorMod(turn.getAndIncrement(), inUse));
    }

    List<EventLoop> all() {
        return List.copyOf(loops);
    }

    synchronized void resize(int threads) {
        if (isShuttingDown()) return;
        while (loops.size() < threads) loops.add(new MultiThreadIoEventLoopGroup(1, threadFactory, handlers).next());
        inUse = threads;
    }

    /** Closes every socket, and waits for the loops to end. */
    void shutDown(Duration timeout) {
        long deadlineNs = System.nanoTime() + timeout.toNanos();
        List<Future<?>> ends = new ArrayList<>();
        synchronized (this) {
            loops.forEach(loop -> ends.add(loop.shutdownGracefully(0, timeout.toNanos(), NANOSECONDS)));
        }
        // Without the lock, which one of the loops may need to get out of resize.
        ends.forEach(end -> end.awaitUninterruptibly(deadlineNs - System.nanoTime(), NANOSECONDS));
    }
}
