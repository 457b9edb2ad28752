package io.millrace.compat.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/** Stands in front of an HTTP server on loopback, and holds each request back for a while. */
final class LatencyRelay implements AutoCloseable {
    private final ServerSocketChannel listener;
    private volatile Duration delay = Duration.ZERO;

    LatencyRelay(int serverPort) {
        try {
            listener = ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 128);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        untilClosed(() -> {
            while (true) {
                SocketChannel client = listener.accept();
                untilClosed(() -> serve(client, serverPort));
            }
        });
    }

    int port() {
        return listener.socket().getLocalPort();
    }

    void delayBy(Duration newDelay) {
        delay = newDelay;
    }

    @Override
    public void close() {
        try {
            listener.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A request begins with the first bytes that a client sends after it has been sent any. */
    private Void serve(SocketChannel client, int serverPort) throws IOException {
        SocketChannel server = SocketChannel.open(new InetSocketAddress(InetAddress.getLoopbackAddress(), serverPort));
        var answered = new AtomicBoolean(true);
        untilClosed(() -> copy(server, client, () -> answered.set(true)));
        return copy(client, server, () -> {
            if (answered.getAndSet(false)) LockSupport.parkNanos(delay.toNanos());
        });
    }

    private static Void copy(SocketChannel from, SocketChannel to, Runnable beforeEachWrite) throws IOException {
        try (from;
                to) {
            to.setOption(StandardSocketOptions.TCP_NODELAY, true);
            for (ByteBuffer bytes = ByteBuffer.allocateDirect(256 << 10); from.read(bytes.clear()) >= 0; ) {
                beforeEachWrite.run();
                to.write(bytes.flip());
            }
        }
        return null;
    }

    private static void untilClosed(Callable<?> task) {
        var thread = new Thread(new FutureTask<>(task), "relay");
        thread.setDaemon(true);
        thread.start();
    }
}
