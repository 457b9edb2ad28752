package io.millrace.compat.bench;

import io.millrace.compat.harness.Authority;
import io.millrace.compat.harness.Broker;
import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.SocketChannel;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLEngineResult.Status;
import javax.net.ssl.SSLException;

/** A lane's socket under TLS. It uses BoringSSL with either broker, so that the generator takes little of the cores. */
final class TlsChannel implements ByteChannel {
    private static final int BUFFER_BYTES = 256 * 1024;

    private final SocketChannel socket;
    private final SSLEngine engine;
    private final ByteBuffer received = ByteBuffer.allocateDirect(BUFFER_BYTES);
    private final ByteBuffer unsent = ByteBuffer.allocateDirect(BUFFER_BYTES).flip();

    static SslContext trusting(Authority authority) {
        try {
            return SslContextBuilder.forClient()
                    .trustManager(authority.file().toFile())
                    .build();
        } catch (SSLException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Shakes hands over {@code socket}, which must still block. */
    TlsChannel(SocketChannel socket, SslContext context) throws IOException {
        this.socket = socket;
        engine = context.newEngine(
                ByteBufAllocator.DEFAULT, Broker.HOST, socket.socket().getPort());
        engine.beginHandshake();
        ByteBuffer nothing = ByteBuffer.allocateDirect(engine.getSession().getApplicationBufferSize());
        for (HandshakeStatus next; (next = engine.getHandshakeStatus()) != HandshakeStatus.NOT_HANDSHAKING; ) {
            if (next == HandshakeStatus.NEED_TASK) {
                engine.getDelegatedTask().run();
            } else if (next == HandshakeStatus.NEED_WRAP) {
                engine.wrap(ByteBuffer.allocate(0), unsent.clear());
                socket.write(unsent.flip());
            } else {
                Status status = engine.unwrap(received.flip(), nothing).getStatus();
                received.compact();
                if (status == Status.CLOSED || (status == Status.BUFFER_UNDERFLOW && socket.read(received) < 0)) {
                    throw new EOFException("the broker hung up in the handshake");
                }
            }
        }
    }

    /** {@code into} must have room for all that the broker can have sent. */
    @Override
    public int read(ByteBuffer into) throws IOException {
        if (socket.read(received) < 0) return -1;
        int start = into.position();
        received.flip();
        while (received.hasRemaining()) {
            Status status = engine.unwrap(received, into).getStatus();
            if (status == Status.BUFFER_UNDERFLOW) break;
            if (status != Status.OK) throw new IOException("a TLS record could not be taken: " + status);
        }
        received.compact();
        return into.position() - start;
    }

    @Override
    public int write(ByteBuffer from) throws IOException {
        int start = from.position();
        while (flush() && from.hasRemaining()) {
            unsent.clear();
            SSLEngineResult wrapped;
            do {
                wrapped = engine.wrap(from, unsent);
            } while (from.hasRemaining() && wrapped.getStatus() == Status.OK);
            if (wrapped.getStatus() == Status.CLOSED) throw new EOFException("the broker ended TLS");
            unsent.flip();
        }
        return from.position() - start;
    }

    /** Returns false if the socket had no room for all that has been encrypted. */
    boolean flush() throws IOException {
        if (unsent.hasRemaining()) socket.write(unsent);
        return !unsent.hasRemaining();
    }

    @Override
    public boolean isOpen() {
        return socket.isOpen();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
