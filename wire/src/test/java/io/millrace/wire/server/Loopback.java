package io.millrace.wire.server;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;

/** A real server on a free port. */
final class Loopback implements AutoCloseable {
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    final Handlers handlers = new Handlers();
    final Transport transport;
    final KafkaServer server;
    final InetSocketAddress address;

    Loopback(Transport.Kind kind) throws IOException {
        transport = new Transport("loopback", 2, kind);
        server = new KafkaServer(transport, WireLimits.defaults());
        address = server.bind("PLAINTEXT", ANY_PORT);
        server.serve(handlers.table());
    }

    Socket connect() throws IOException {
        return connect(address);
    }

    static Socket connect(InetSocketAddress address) throws IOException {
        var socket = new Socket(address.getAddress(), address.getPort());
        socket.setSoTimeout(30_000);
        return socket;
    }

    static ByteBuffer readFrame(Socket socket) throws IOException {
        var in = new DataInputStream(socket.getInputStream());
        byte[] frame = new byte[in.readInt()];
        in.readFully(frame);
        return ByteBuffer.wrap(frame);
    }

    @Override
    public void close() {
        server.close();
        transport.close();
    }
}
