package io.millrace.server.config;

import java.net.InetSocketAddress;

/**
 * A port that the broker serves Kafka's protocol on.
 *
 * @param bindHost empty for every interface
 * @param bindPort 0 for any free port
 * @param advertisedPort 0 for whichever port was bound
 */
public record Listener(
        String name,
        SecurityProtocol protocol,
        String bindHost,
        int bindPort,
        String advertisedHost,
        int advertisedPort) {
    public InetSocketAddress bindAddress() {
        return bindHost.isEmpty() ? new InetSocketAddress(bindPort) : new InetSocketAddress(bindHost, bindPort);
    }

    public int advertisedPortOnceBoundTo(int boundPort) {
        return advertisedPort == 0 ? boundPort : advertisedPort;
    }
}
