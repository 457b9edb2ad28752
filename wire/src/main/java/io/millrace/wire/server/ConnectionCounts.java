package io.millrace.wire.server;

import java.net.InetAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Counts open connections against {@code max.connections} and {@code max.connections.per.ip}. Any thread may call it. */
public final class ConnectionCounts {
    private final int maxTotal;
    private final int maxPerAddress;
    private final Map<InetAddress, Integer> overrides;
    private final Map<InetAddress, Integer> byAddress = new HashMap<>();
    private int total;
    private long refusals;

    public ConnectionCounts(int maxTotal, int maxPerAddress, Map<InetAddress, Integer> overrides) {
        this.maxTotal = maxTotal;
        this.maxPerAddress = maxPerAddress;
        this.overrides = Map.copyOf(overrides);
    }

    /** Counts a connection until it is {@link #remove}d, or says why there is no room for it. */
    public synchronized Optional<String> addOrExplain(InetAddress address) {
        int limit = overrides.getOrDefault(address, maxPerAddress);
        if (total >= maxTotal || byAddress.getOrDefault(address, 0) >= limit) {
            refusals++;
            return Optional.of(
                    total >= maxTotal
                            ? maxTotal + " connections are open, which is the limit (see max.connections)"
                            : address.getHostAddress() + " has " + limit
                                    + " connections, which is its limit (max.connections.per.ip)");
        }
        total++;
        byAddress.merge(address, 1, Integer::sum);
        return Optional.empty();
    }

    public synchronized void remove(InetAddress address) {
        total--;
        byAddress.computeIfPresent(address, (same, count) -> count == 1 ? null : count - 1);
    }

    public synchronized int open() {
        return total;
    }

    /** How many connections have found no room. */
    public synchronized long refusals() {
        return refusals;
    }
}
