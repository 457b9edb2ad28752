package io.millrace.wire.frame;

import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;

/** The bytes of one frame, without its length prefix. They stay where the socket put them until {@link #release}. */
public final class Frame {
    private final ByteBuf memory;
    private final ByteBuffer bytes;

    Frame(ByteBuf memory, int index, int sizeBytes) {
        this.bytes = memory.nioBuffer(index, sizeBytes);
        this.memory = memory.retain();
    }

    public ByteBuffer bytes() {
        return bytes;
    }

    public int sizeBytes() {
        return bytes.capacity();
    }

    /** Call once, from any thread. */
    public void release() {
        memory.release();
    }
}
