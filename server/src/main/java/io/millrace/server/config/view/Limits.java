package io.millrace.server.config.view;

import static io.millrace.server.config.LimitSettings.CLUSTER_PARTITIONS;
import static io.millrace.server.config.LimitSettings.CONNECTION_RATE;
import static io.millrace.server.config.LimitSettings.DECOMPRESSED_BATCH_BYTES;
import static io.millrace.server.config.LimitSettings.GROUP_MEMORY_BYTES;
import static io.millrace.server.config.LimitSettings.MAX_CONNECTIONS;
import static io.millrace.server.config.LimitSettings.MAX_CONNECTIONS_OVERRIDES;
import static io.millrace.server.config.LimitSettings.MAX_CONNECTIONS_PER_IP;
import static io.millrace.server.config.LimitSettings.MAX_IDEMPOTENCY_KEYS;
import static io.millrace.server.config.LimitSettings.MAX_PRODUCER_IDS;
import static io.millrace.server.config.LimitSettings.REQUEST_MEMORY_BYTES;

import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.HttpListener;
import io.millrace.server.config.Listener;
import io.millrace.server.config.def.InvalidSetting;
import io.millrace.server.config.def.Setting;
import io.millrace.wire.server.ConnectionLimits;
import io.millrace.wire.server.RequestMemory;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The limits in force. Those that are not set follow the heap, so that they fit a small broker and spare a large one. */
public record Limits(BrokerConfig config, long heapBytes) {
    private static final int MIN_CONNECTIONS = 16_384;
    private static final int HEAP_BYTES_PER_CONNECTION = 16 << 10;
    private static final int MIN_PARTITIONS_PER_BROKER = 65_536;
    private static final int HEAP_BYTES_PER_PARTITION = 4 << 10;
    private static final int HEAP_BYTES_PER_PRODUCER = 1 << 10;
    private static final int HEAP_BYTES_PER_IDEMPOTENCY_KEY = 512;
    private static final int MAX_COMPACTION_BYTES = 256 << 20;

    public Limits(BrokerConfig config) {
        this(config, Runtime.getRuntime().maxMemory());
    }

    public RequestMemory requestMemory() {
        return new RequestMemory(
                config.find(REQUEST_MEMORY_BYTES).filter(bytes -> bytes > 0).orElse(heapBytes / 8), heapBytes / 4);
    }

    /** Looks names up, so it may block. Throws {@link InvalidSetting} for an unknown host. */
    public ConnectionLimits connections() {
        int byHeap =
                (int) Math.min(Integer.MAX_VALUE, Math.max(MIN_CONNECTIONS, heapBytes / HEAP_BYTES_PER_CONNECTION));
        return new ConnectionLimits(
                config.find(MAX_CONNECTIONS).orElse(byHeap),
                byListener(MAX_CONNECTIONS),
                config.get(MAX_CONNECTIONS_PER_IP),
                overrides());
    }

    /** The listeners' own limits on new connections, by name. */
    public Map<String, Integer> listenerConnectionRates() {
        Map<String, Integer> rates = byListener(CONNECTION_RATE);
        if (rates.containsKey(HttpListener.NAME)) {
            throw new InvalidSetting(CONNECTION_RATE.name() + " applies to Kafka listeners only. For HTTP, set "
                    + MAX_CONNECTIONS.ofListener(HttpListener.NAME).name() + ".");
        }
        return rates;
    }

    /** Throws {@link InvalidSetting} if no client could connect, not even to change the limits back. */
    public void checkReachable() {
        for (Setting<Integer> limit : List.of(MAX_CONNECTIONS, CONNECTION_RATE)) {
            Predicate<Setting<Integer>> isZero = setting -> config.find(setting).equals(Optional.of(0));
            if (isZero.test(limit)
                    || config.listeners().stream()
                            .map(each -> limit.ofListener(each.name()))
                            .allMatch(isZero)) {
                throw limit.invalid("0", "No client could connect, not even to change it back.");
            }
        }
        if (config.get(MAX_CONNECTIONS_PER_IP) == 0
                && config.get(MAX_CONNECTIONS_OVERRIDES).isEmpty()) {
            throw MAX_CONNECTIONS_PER_IP.invalid(
                    "0", "It needs " + MAX_CONNECTIONS_OVERRIDES.name() + " to let some clients in.");
        }
    }

    public long decompressedBatchBytes() {
        return config.find(DECOMPRESSED_BATCH_BYTES).orElse(heapBytes / 4);
    }

    public long fetchSessionBytes() {
        return heapBytes / 8;
    }

    /** For the partitions of share groups that this broker leads. */
    public long shareMemoryBytes() {
        return heapBytes / 8;
    }

    public long groupMemoryBytes() {
        return config.find(GROUP_MEMORY_BYTES).orElse(heapBytes / 4);
    }

    public long producerIds() {
        return config.find(MAX_PRODUCER_IDS).orElse(heapBytes / HEAP_BYTES_PER_PRODUCER);
    }

    public long idempotencyKeys() {
        return config.find(MAX_IDEMPOTENCY_KEYS).orElse(heapBytes / HEAP_BYTES_PER_IDEMPOTENCY_KEY);
    }

    /** For the keys of one directory's pass of compaction. All directories may be making one at once. */
    public int compactionBytes(int directories) {
        return (int) Math.min(MAX_COMPACTION_BYTES, heapBytes / 8 / Math.max(1, directories));
    }

    public long clusterPartitions(int brokers) {
        return config.find(CLUSTER_PARTITIONS)
                .orElse(brokers * Math.max(MIN_PARTITIONS_PER_BROKER, heapBytes / HEAP_BYTES_PER_PARTITION));
    }

    private Map<String, Integer> byListener(Setting<Integer> setting) {
        Map<String, Integer> limits = new HashMap<>();
        Stream.concat(config.listeners().stream().map(Listener::name), Stream.of(HttpListener.NAME))
                .forEach(name -> config.find(setting.ofListener(name)).ifPresent(limit -> limits.put(name, limit)));
        return limits;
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
                throw new InvalidSetting(MAX_CONNECTIONS_OVERRIDES.name() + " names the unknown host " + host
                        + ". Correct it, or give its address.");
            }
        }
        return limits;
    }
}
