package io.millrace.compat.bench;

import java.io.IOException;
import java.nio.channels.ByteChannel;

/** What one connection of the {@link Generator} does. Its socket never blocks. */
interface Lane {
    /** Sends what is due. Returns false if the socket had no room for all of it. */
    boolean write(ByteChannel socket) throws IOException;

    /** Takes what has arrived and checks each whole reply. */
    void read(ByteChannel socket) throws IOException;

    /** Whether every request is answered and no more will be sent. */
    boolean isDone();
}
