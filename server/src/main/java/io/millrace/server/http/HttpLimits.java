package io.millrace.server.http;

import java.time.Duration;

/** What bounds the HTTP port itself. docs/reference/http.md gives the answer at each bound. */
final class HttpLimits {
    static final int MAX_CONNECTIONS = 2048;
    static final int MAX_LINE_BYTES = 8 << 10;
    static final int MAX_HEADER_BYTES = 32 << 10;
    static final int MAX_BODY_BYTES = 8 << 20;

    /** Bodies being received or served, and replies not yet taken, over all connections. */
    static final long MAX_HELD_BYTES = 64 << 20;

    /** A body or reply up to this size is never refused for want of room, so that health checks get through. */
    static final int SMALL_BYTES = 16 << 10;

    /** How long a client has to send a whole request, or to take a whole reply. */
    static final Duration CLIENT_TIMEOUT = Duration.ofSeconds(75);

    private HttpLimits() {}

    /** The bodies that the loops may parse side by side, in all. */
    static long parsedBytes(long heapBytes) {
        return heapBytes / 64;
    }
}
