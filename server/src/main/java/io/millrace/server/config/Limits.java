package io.millrace.server.config;

import static io.millrace.server.config.LimitSettings.MAX_CONNECTIONS;
import static io.millrace.server.config.LimitSettings.MAX_CONNECTIONS_OVERRIDES;
import static io.millrace.server.config.LimitSettings.MAX_CONNECTIONS_PER_IP;
import static io.millrace.server.config.LimitSettings.REQUEST_MEMORY_BYTES;

import io.millrace.wire.server.ConnectionCounts;
import io.millrace.wire.server.RequestMemory;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.HashMap;
import java.util.Map;

/** The limits in force. Those that are not set follow the heap, so that they fit a small broker and spare a large one. */
public record Limits(BrokerConfig config, long heapBytes) {
    private static final int MIN_CONNECTIONS = 16_384;
    private static final int HEAP_BYTES_PER_CONNECTION = 16 << 10;

    public Limits(BrokerConfig config) {
        this(config, Runtime.getRuntime().maxMemory());
    }

    public RequestMemory requestMemory() {
        return new RequestMemory(
                config.find(REQUEST_MEMORY_BYTES).filter(bytes -> bytes > 0).orElse(heapBytes / 8), heapBytes / 4);
    }

    /** A fresh count, of at most {@code ceiling} connections. Throws {@link StartupException} for an unknown host. */
    public ConnectionCounts connections(int ceiling) {
        long byHeap = Math.max(MIN_CONNECTIONS, heapBytes / HEAP_BYTES_PER_CONNECTION);
        long total = config.find(MAX_CONNECTIONS).map(Long::valueOf).orElse(byHeap);
        return new ConnectionCounts((int) Math.min(ceiling, total), config.get(MAX_CONNECTIONS_PER_IP), overrides());
    }

    private Map<InetAddress, Integer> overrides() {
        Map<InetAddress, Integer> limits = new HashMap<>();
        for (String override : config.get(MAX_CONNECTIONS_OVERRIDES)) {
            int colon = override.lastIndexOf(':');
            String host = override.substring(0, colon).strip();
            try {
                for (InetAddress address : InetAddress.getAllByName(host)) {
                    limits.put(
                            address,
                            Integer.valueOf(override.substring(colon + 1).strip()));
                }
            } catch (UnknownHostException unknown) {
                throw new StartupException(MAX_CONNECTIONS_OVERRIDES.name() + " names the unknown host " + host
                        + ". Correct it, or give its address.");
            }
        }
        return limits;
    }
}
