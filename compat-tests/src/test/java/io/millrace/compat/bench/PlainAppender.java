package io.millrace.compat.bench;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/**
 * The least that a broker could do for one connection: append whatever arrives to a file, and acknowledge each frame
 * once all of it is there. It reads nothing of a frame but its size, and does not wait for a whole one before writing.
 */
final class PlainAppender implements Closeable {
    /** Small enough to stay in a core's cache between the read and the write. */
    private static final int READ_BYTES = 256 * 1024;

    private static final int REPLY_BYTES = ProduceLane.BASE_OFFSET_AT + Long.BYTES;

    private final ByteChannel socket;
    private final FileChannel file;
    private final Shape shape;
    private final ByteBuffer arrived = ByteBuffer.allocateDirect(READ_BYTES);
    private final ByteBuffer replies;

    private int sizeBytesSeen;
    private int bodyBytesLeft;
    private long nextOffset;

    PlainAppender(ByteChannel socket, Path path, Shape shape) throws IOException {
        this.socket = socket;
        this.file = FileChannel.open(path, CREATE_NEW, WRITE);
        this.shape = shape;
        this.replies = ByteBuffer.allocateDirect(shape.inFlight() * REPLY_BYTES);
    }

    /** Takes what has arrived. Frames that came together share one write, one sync and one reply. */
    void step() throws IOException {
        replies.clear();
        if (socket.read(arrived.clear()) < 0) {
            socket.close();
            return;
        }
        for (arrived.flip(); arrived.hasRemaining(); ) {
            file.write(arrived);
        }
        for (arrived.rewind(); arrived.hasRemaining(); ) {
            followFrame();
        }
        if (replies.flip().hasRemaining() && shape.syncsEachWrite()) {
            file.force(false);
        }
        while (replies.hasRemaining()) {
            socket.write(replies);
        }
    }

    /** A read may end anywhere, even inside a size. */
    private void followFrame() {
        if (sizeBytesSeen < Integer.BYTES) {
            bodyBytesLeft = (bodyBytesLeft << Byte.SIZE) | Byte.toUnsignedInt(arrived.get());
            sizeBytesSeen++;
            return;
        }
        int skipped = Math.min(bodyBytesLeft, arrived.remaining());
        arrived.position(arrived.position() + skipped);
        bodyBytesLeft -= skipped;
        if (bodyBytesLeft == 0) {
            sizeBytesSeen = 0;
            int at = replies.position();
            replies.putInt(REPLY_BYTES - Integer.BYTES)
                    .position(at + ProduceLane.BASE_OFFSET_AT)
                    .putLong(nextOffset);
            nextOffset += shape.records();
        }
    }

    @Override
    public void close() throws IOException {
        try (file) {
            socket.close();
        }
    }
}
