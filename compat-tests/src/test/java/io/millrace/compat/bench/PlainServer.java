package io.millrace.compat.bench;

import io.millrace.compat.harness.Patience;
import io.millrace.compat.harness.Scratch;
import io.netty.handler.ssl.SslContext;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import org.apache.kafka.common.Uuid;

/**
 * The socket-to-file limit: threads of this process that give each connection a {@link PlainAppender}. Each thread has a
 * port of its own, which is how the connections are dealt out.
 */
final class PlainServer implements Sink {
    private final Shape shape;
    private final Path directory;
    private final List<Loop> loops = new ArrayList<>();
    private volatile boolean closing;

    PlainServer(Shape shape, Path directory) {
        this.shape = shape;
        this.directory = directory;
        // A thread that waits for the disk must not hold up another connection.
        int threads = shape.syncsEachWrite()
                ? shape.connections()
                : Math.min(shape.connections(), Runtime.getRuntime().availableProcessors());
        try {
            while (loops.size() < threads) {
                loops.add(new Loop());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        loops.forEach(loop -> loop.thread.start());
    }

    @Override
    public Uuid topicId() {
        return Uuid.ZERO_UUID;
    }

    @Override
    public int port(int partition) {
        return loops.get(partition % loops.size()).listener.socket().getLocalPort();
    }

    @Override
    public Optional<SslContext> tls() {
        return Optional.empty();
    }

    @Override
    public Duration cpuTime() {
        var threads = ManagementFactory.getThreadMXBean();
        return Duration.ofNanos(loops.stream()
                .mapToLong(loop -> threads.getThreadCpuTime(loop.thread.getId()))
                .sum());
    }

    /** Throws what ended a thread early, if anything did. */
    @Override
    public void close() {
        closing = true;
        loops.forEach(loop -> loop.selector.wakeup());
        try {
            loops.forEach(loop -> Patience.get(loop.outcome));
        } finally {
            Scratch.empty(directory);
        }
    }

    private final class Loop {
        final Selector selector = Selector.open();
        final ServerSocketChannel listener = ServerSocketChannel.open();
        final FutureTask<Void> outcome = new FutureTask<>(this::serve);
        final Thread thread = new Thread(outcome, "plain-server");
        private final List<PlainAppender> appenders = new ArrayList<>();

        Loop() throws IOException {
            listener.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            listener.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
        }

        private Void serve() throws IOException {
            try (selector;
                    listener) {
                while (!closing) {
                    selector.select(this::step);
                }
            } finally {
                for (PlainAppender appender : appenders) {
                    appender.close();
                }
            }
            return null;
        }

        private void step(SelectionKey key) {
            try {
                if (key.attachment() instanceof PlainAppender appender) {
                    appender.step();
                } else {
                    accept();
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        private void accept() throws IOException {
            SocketChannel socket = listener.accept().setOption(StandardSocketOptions.TCP_NODELAY, true);
            Path file = directory.resolve(socket.socket().getLocalPort() + "-" + appenders.size());
            var appender = new PlainAppender(socket, file, shape);
            appenders.add(appender);
            socket.configureBlocking(false).register(selector, SelectionKey.OP_READ, appender);
        }
    }
}
