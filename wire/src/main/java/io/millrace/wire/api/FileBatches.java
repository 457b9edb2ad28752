package io.millrace.wire.api;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import org.apache.kafka.common.record.internal.BaseRecords;
import org.apache.kafka.common.record.internal.RecordsSend;

/**
 * Record batches that go from a file to the socket without passing through the heap. Putting them in a reply hands
 * them over: they are released once, whether or not the reply is ever sent.
 */
public interface FileBatches extends BaseRecords {
    FileChannel channel();

    long position();

    /** Fills {@code target}, which starts at 0, with the first bytes. */
    default void readInto(ByteBuffer target) throws IOException {
        while (target.hasRemaining()) {
            if (channel().read(target, position() + target.position()) < 0) throw new EOFException();
        }
    }

    /** Runs {@code action}, on any thread, if the bytes are or have been truncated away before their release. */
    void onCut(Runnable action);

    void release();

    @Override
    default RecordsSend<? extends BaseRecords> toSend() {
        throw new UnsupportedOperationException("file batches are written by Millrace's own reply writer");
    }
}
