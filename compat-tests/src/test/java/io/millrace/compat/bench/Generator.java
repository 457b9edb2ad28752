package io.millrace.compat.bench;

import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;

import io.millrace.compat.harness.Patience;
import io.netty.handler.ssl.SslContext;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.ByteChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Drives lanes from the calling thread. It shares its cores with the broker, so it does as little as it can. */
final class Generator implements AutoCloseable {
    private final Selector selector = Selector.open();
    private int unfinished;

    private record Attached(Lane lane, ByteChannel channel) {}

    private Generator() throws IOException {}

    /** Connects each lane to its port, and returns the time from the first request to the last reply. */
    static Duration drive(List<? extends Lane> lanes, List<Integer> ports, Optional<SslContext> tls) {
        try (var generator = new Generator()) {
            for (int i = 0; i < lanes.size(); i++) {
                generator.connect(lanes.get(i), ports.get(i), tls);
            }
            long startNs = System.nanoTime();
            generator.runToEnd();
            return Duration.ofNanos(System.nanoTime() - startNs);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void connect(Lane lane, int port, Optional<SslContext> tls) throws IOException {
        SocketChannel socket = SocketChannel.open(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
        socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
        ByteChannel channel = tls.isPresent() ? new TlsChannel(socket, tls.get()) : socket;
        socket.configureBlocking(false).register(selector, OP_WRITE, new Attached(lane, channel));
        unfinished++;
    }

    private void runToEnd() throws IOException {
        Consumer<SelectionKey> step = this::step;
        long patienceMs = Patience.LIMIT.toMillis();
        while (unfinished > 0) {
            if (selector.select(step, patienceMs) == 0) {
                throw new IOException("the broker was silent for " + Patience.LIMIT.toSeconds() + " s");
            }
        }
    }

    private void step(SelectionKey key) {
        var attached = (Attached) key.attachment();
        Lane lane = attached.lane();
        ByteChannel socket = attached.channel();
        try {
            if (key.isReadable()) {
                lane.read(socket);
            }
            boolean allSent = lane.write(socket) && (!(socket instanceof TlsChannel tls) || tls.flush());
            key.interestOps(allSent ? OP_READ : OP_READ | OP_WRITE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        if (lane.isDone()) {
            key.interestOps(0);
            unfinished--;
        }
    }

    @Override
    public void close() throws IOException {
        try (selector) {
            for (SelectionKey key : selector.keys()) {
                key.channel().close();
            }
        }
    }
}
