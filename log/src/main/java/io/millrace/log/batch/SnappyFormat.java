package io.millrace.log.batch;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.xerial.snappy.Snappy;
import org.xerial.snappy.SnappyOutputStream;

/**
 * Snappy as Java clients send it, in xerial's framing, or as librdkafka does, in one bare block.
 *
 * <p>The library's own stream allocates whatever size a block claims, so the framing is read here.
 */
final class SnappyFormat implements Inflation {
    private static final long XERIAL_MAGIC = 0x82534E4150505900L;
    private static final int XERIAL_HEADER_BYTES = 16;

    /** Snappy's best case is 64 bytes from three. */
    private static final long MAX_RATIO = 22;

    private final ByteBuffer blocks;
    private final boolean framed;

    SnappyFormat(ByteBuffer compressed) {
        blocks = compressed;
        framed = isAtHeader();
    }

    static long inflatedBytesAtMost(ByteBuffer compressed) {
        return compressed.remaining() * MAX_RATIO;
    }

    static OutputStream deflate(OutputStream target) {
        return new SnappyOutputStream(target);
    }

    @Override
    public @Nullable ByteBuffer next(Scratch scratch) throws IOException {
        while (isAtHeader()) Framing.take(blocks, XERIAL_HEADER_BYTES);
        if (!blocks.hasRemaining()) return null;
        int blockBytes = framed ? Framing.take(blocks, Integer.BYTES).getInt() : blocks.remaining();
        byte[] block = scratch.input(Framing.take(blocks, blockBytes));
        int claimedBytes = Snappy.uncompressedLength(block, 0, blockBytes);
        if (claimedBytes < 0 || claimedBytes > blockBytes * MAX_RATIO) {
            throw new IOException("a block of " + blockBytes + " bytes cannot hold the " + claimedBytes + " it claims");
        }
        byte[] piece = scratch.output(claimedBytes);
        return ByteBuffer.wrap(piece, 0, Snappy.uncompress(block, 0, blockBytes, piece, 0));
    }

    private boolean isAtHeader() {
        return blocks.remaining() >= XERIAL_HEADER_BYTES && blocks.getLong(blocks.position()) == XERIAL_MAGIC;
    }
}
