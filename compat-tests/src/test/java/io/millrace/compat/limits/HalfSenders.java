package io.millrace.compat.limits;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Connections to a test's own broker that each announce a large produce and never finish it. */
final class HalfSenders implements AutoCloseable {
    private static final ByteBuffer ZEROS = ByteBuffer.allocateDirect(1 << 20);

    private final List<SocketChannel> sockets = new ArrayList<>();
    private final long[] sentBytes;

    HalfSenders(int port, int count, int frameBytes) throws IOException {
        sentBytes = new long[count];
        for (int i = 0; i < count; i++) {
            SocketChannel socket = SocketChannel.open().setOption(StandardSocketOptions.SO_SNDBUF, 256 << 10);
            sockets.add(socket);
            socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
            socket.write(ByteBuffer.allocate(8)
                    .putInt(frameBytes)
                    .putShort((short) 0)
                    .putShort((short) 9)
                    .flip());
            socket.configureBlocking(false);
        }
    }

    /** Sends what the sockets take, up to {@code partBytes} on each, and notices those that the broker has closed. */
    void sendUpTo(int partBytes) throws IOException {
        for (int i = 0; i < sockets.size(); i++) {
            SocketChannel socket = sockets.get(i);
            try {
                for (int written = 1; written > 0 && sentBytes[i] < partBytes; sentBytes[i] += written) {
                    written = socket.write(ZEROS.clear());
                }
                if (socket.read(ByteBuffer.allocate(1)) < 0) socket.close();
            } catch (IOException hungUp) {
                socket.close();
            }
        }
    }

    long mostSentBytes() {
        return Arrays.stream(sentBytes).max().orElseThrow();
    }

    long closedCount() {
        return sockets.stream().filter(socket -> !socket.isOpen()).count();
    }

    @Override
    public void close() throws IOException {
        for (SocketChannel socket : sockets) socket.close();
    }
}
