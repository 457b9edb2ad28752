package io.millrace.wire.frame;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.DefaultMaxMessagesRecvByteBufAllocator;
import io.netty.util.UncheckedBooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Cuts one connection's bytes into frames. Owned by the connection's event loop.
 *
 * <p>The reader chooses the buffer that the socket is read into, so a frame is used where it arrived. Small frames
 * share a buffer and a system call. A large one gets a buffer of its own size and a little more, which is enough to
 * learn the next frame's size before reading it. Only the start of a frame that did not fit is ever copied.
 *
 * <p>An announced size buys no memory. A buffer is at most {@value #GROWTH} times what the connection has really
 * delivered at once, and a connection with no partial frame holds none.
 */
public final class FrameReader {
    public static final int PREFIX_BYTES = Integer.BYTES;

    private static final int GROWTH = 4;
    private static final int LOOKAHEAD_BYTES = 1024;
    private static final int LARGE_FRAME_BYTES = 48 * 1024;
    private static final int SHARED_BUFFER_BYTES = 128 * 1024;
    private static final int MAX_FRAME_BYTES = Integer.MAX_VALUE - PREFIX_BYTES - LOOKAHEAD_BYTES;

    /** A read cycle ends after this much, so that replies flow while a fast sender keeps the socket full. */
    private static final int CYCLE_BYTES = 128 * 1024;

    private static final int CYCLE_READS = 16;

    /** Refuses a frame by its first bytes, before the rest is waited for. */
    public interface Screen {
        /** {@code start} is readable from the frame's length prefix, which is whole, to the last byte received. */
        void check(ByteBuf start) throws MalformedFrame;
    }

    private final ByteBufAllocator allocator;
    private final Screen screen;

    /** Readable from the first byte not yet given out. Frames borrow the bytes before it, so it is never compacted. */
    private @Nullable ByteBuf buffer;

    private int mostBytesHeld;
    private boolean lastFrameWasLarge;

    /** Takes over the choice of {@code channel}'s receive buffers, so it has to come before the first read. */
    public FrameReader(Channel channel, Screen screen) {
        this.allocator = channel.alloc();
        this.screen = screen;
        channel.config().setRecvByteBufAllocator(new InPlace());
    }

    /** Takes what the pipeline read, and releases it. Call {@link #next} until it is null before adding more. */
    @SuppressWarnings("ReferenceEquality") // equal contents would not make it the reader's own buffer
    public void add(ByteBuf received) {
        try {
            if (received != buffer) {
                // A handler in front, such as TLS, makes buffers of its own.
                room(received.readableBytes()).writeBytes(received);
            }
        } finally {
            received.release();
        }
    }

    /** The next whole frame, which the caller releases, or null if it has not all arrived. */
    public @Nullable Frame next() throws MalformedFrame {
        ByteBuf in = buffer;
        if (in == null || in.readableBytes() < PREFIX_BYTES) {
            return null;
        }
        mostBytesHeld = Math.max(mostBytesHeld, in.readableBytes());
        screen.check(in);
        int sizeBytes = in.getInt(in.readerIndex());
        if (sizeBytes < 0 || sizeBytes > MAX_FRAME_BYTES) {
            throw new MalformedFrame("a frame announces " + sizeBytes + " bytes");
        }
        if (in.readableBytes() - PREFIX_BYTES < sizeBytes) {
            return null;
        }
        Frame frame = new Frame(in, in.readerIndex() + PREFIX_BYTES, sizeBytes);
        in.skipBytes(PREFIX_BYTES + sizeBytes);
        lastFrameWasLarge = sizeBytes >= LARGE_FRAME_BYTES;
        return frame;
    }

    /** Ends a read cycle: lets go of the buffer unless it holds part of a frame. */
    public void rest() {
        if (buffer != null && !buffer.isReadable()) {
            discard();
        }
    }

    /** Drops whatever has not been given out. */
    public void discard() {
        if (buffer != null) {
            buffer.release();
            buffer = null;
        }
    }

    private ByteBuf room(int neededBytes) {
        ByteBuf old = buffer;
        int heldBytes = old == null ? 0 : old.readableBytes();
        int frameBytes = old == null || heldBytes < PREFIX_BYTES ? 0 : old.getInt(old.readerIndex());
        long earnedBytes = Math.max(LOOKAHEAD_BYTES, (long) GROWTH * mostBytesHeld);
        int capacity = (int) Math.min(earnedBytes, idealCapacity(frameBytes));
        // A frame that is going to outgrow its buffer moves now, while there is least of it to copy.
        if (old != null && old.writableBytes() >= neededBytes && !shouldMove(old, frameBytes, capacity)) {
            return old;
        }
        capacity = Math.max(capacity, heldBytes + neededBytes);
        ByteBuf fresh = allocator.directBuffer(capacity, capacity);
        if (old != null) {
            fresh.writeBytes(old);
            old.release();
        }
        buffer = fresh;
        return fresh;
    }

    private int idealCapacity(int frameBytes) {
        if (frameBytes >= LARGE_FRAME_BYTES) {
            return PREFIX_BYTES + frameBytes + LOOKAHEAD_BYTES;
        }
        return frameBytes == 0 && lastFrameWasLarge ? LOOKAHEAD_BYTES : SHARED_BUFFER_BYTES;
    }

    private static boolean shouldMove(ByteBuf old, int frameBytes, int newCapacity) {
        int wholeBytes = PREFIX_BYTES + frameBytes;
        return old.capacity() - old.readerIndex() < wholeBytes && newCapacity >= wholeBytes;
    }

    /** Has Netty read into the reader's own buffer. */
    private final class InPlace extends DefaultMaxMessagesRecvByteBufAllocator {
        InPlace() {
            maxMessagesPerRead(CYCLE_READS);
        }

        @Override
        public ExtendedHandle newHandle() {
            return new MaxMessageHandle() {
                @Override
                public ByteBuf allocate(ByteBufAllocator ignored) {
                    return room(1).retain();
                }

                @Override
                public int guess() {
                    return LOOKAHEAD_BYTES;
                }

                @Override
                public boolean continueReading(UncheckedBooleanSupplier maybeMoreData) {
                    return totalBytesRead() < CYCLE_BYTES && super.continueReading(maybeMoreData);
                }
            };
        }
    }
}
