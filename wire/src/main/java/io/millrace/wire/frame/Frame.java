package io.millrace.wire.frame;

import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;

/** The bytes of one frame, without its length prefix. They stay where the socket put them until {@link #release}. */
public final class Frame {
    private final ByteBuf memory;
    private final ByteBuffer bytes;

    private final int pinnedBytes;
    private Runnable onRelease = () -> {};

    Frame(ByteBuf memory, int index, int sizeBytes, int pinnedBytes) {
        this.pinnedBytes = pinnedBytes;
        this.bytes = memory.nioBuffer(index, sizeBytes);
        this.memory = memory.retain();
    }

    public ByteBuffer bytes() {
        return bytes;
    }

    public int sizeBytes() {
        return bytes.capacity();
    }

    /** The memory that it keeps in use. The first frame of a shared buffer answers for all of it. */
    public int pinnedBytes() {
        return pinnedBytes;
    }

    public void onRelease(Runnable action) {
        onRelease = action;
    }

    /** Call once, from any thread. */
    public void release() {
        memory.release();
        onRelease.run();
    }
}
