package io.millrace.wire.server;

import java.time.Duration;

/**
 * What one connection may take.
 *
 * @param maxRequestBytes {@code socket.request.max.bytes}; a larger request closes its connection
 * @param maxControlRequestBytes the same for requests that carry no records, which grow manyfold when decoded
 * @param maxLoginRequestBytes the same for any request before the client has logged in
 * @param maxInFlightRequests unanswered requests at which reading pauses
 * @param maxInFlightBytes bytes of requests waiting their turn at which reading pauses
 * @param maxIdle {@code connections.max.idle.ms}; negative for no limit
 * @param sendBufferBytes {@code socket.send.buffer.bytes}, or {@link #KERNEL_SIZED}
 * @param receiveBufferBytes {@code socket.receive.buffer.bytes}, or {@link #KERNEL_SIZED}
 */
public record WireLimits(
        int maxRequestBytes,
        int maxControlRequestBytes,
        int maxLoginRequestBytes,
        int maxInFlightRequests,
        int maxInFlightBytes,
        Duration maxIdle,
        int sendBufferBytes,
        int receiveBufferBytes) {
    /** Leaves a socket buffer to the kernel, which grows it with the traffic. */
    public static final int KERNEL_SIZED = -1;

    private static final int MIB = 1024 * 1024;

    public static WireLimits defaults() {
        return new WireLimits(
                100 * MIB, 8 * MIB, MIB / 2, 256, 4 * MIB, Duration.ofMinutes(10), KERNEL_SIZED, KERNEL_SIZED);
    }
}
