package io.millrace.server.config;

import static io.millrace.server.config.def.ValidValues.intBetween;
import static io.millrace.server.config.def.ValidValues.intFrom;
import static io.millrace.server.config.def.ValidValues.list;
import static io.millrace.server.config.def.ValidValues.longFrom;

import io.millrace.server.config.def.Setting;
import io.millrace.server.config.def.SettingTable;
import io.millrace.server.config.def.ValidValues;
import java.util.List;

/** The settings of quotas and of the limits that protect a broker from its clients. */
public final class LimitSettings {
    static final SettingTable TABLE = new SettingTable();

    public static final Setting<Integer> MAX_CONNECTIONS = TABLE.addPerListener(
            "max.connections",
            intFrom(0),
            null,
            "The most client connections, over all Kafka listeners. By default one per 16 KiB of heap, and at least 16,384. A listener's own value is a further limit.");
    public static final Setting<Integer> CONNECTION_RATE = TABLE.addPerListener(
            "max.connection.creation.rate",
            intFrom(0),
            "2147483647",
            "The most [new connections](limits.md#connections) a second, over all Kafka listeners. A listener's own value is a further limit.");
    public static final Setting<Integer> MAX_CONNECTIONS_PER_IP = TABLE.add(
            "max.connections.per.ip",
            intFrom(0),
            "2147483647",
            "The most from one address, to the Kafka listeners and again to HTTP.");
    public static final Setting<List<String>> MAX_CONNECTIONS_OVERRIDES = TABLE.add(
            "max.connections.per.ip.overrides",
            list().where(
                            "a list such as 10.0.0.7:200,gateway:5000",
                            items -> items.stream()
                                    .allMatch(item -> item.matches("\\S+\\s*:\\s*\\+?\\d{1,10}")
                                            && Long.parseLong(item.substring(item.lastIndexOf(':') + 1)
                                                            .strip())
                                                    <= Integer.MAX_VALUE)),
            "",
            "Other limits for some addresses, as `host:count`. Names are looked up when it is applied.");
    public static final Setting<Long> REQUEST_MEMORY_BYTES = TABLE.add(
            "queued.max.request.bytes",
            ValidValues.longOrOff(-1),
            null,
            "The [memory](limits.md#request-memory) for requests that are arriving or waiting. By default, or if -1, an eighth of the heap.");
    public static final Setting<Integer> LOGIN_MAX_BYTES = TABLE.add(
            "sasl.server.max.receive.size", intFrom(1), "524288", "The largest request before a client has logged in.");
    public static final Setting<Long> DECOMPRESSED_BATCH_BYTES = TABLE.add(
            "max.decompressed.batch.bytes",
            longFrom(1),
            null,
            "The most that a produced batch may decompress to. By default a quarter of the heap.");
    public static final Setting<Long> GROUP_MEMORY_BYTES = TABLE.add(
            "group.max.memory.bytes",
            longFrom(1),
            null,
            "The memory for the groups, members and offsets that one broker coordinates. By default a quarter of the heap.");
    public static final Setting<Long> MAX_PRODUCER_IDS = TABLE.add(
            "producer.id.max.count",
            longFrom(1),
            null,
            "The producers that a broker's partitions remember, added up. Near it, new ones are [held back](limits.md#records-producers-and-partitions). By default one per KiB of heap.");
    public static final Setting<Long> MAX_IDEMPOTENCY_KEYS = TABLE.add(
            "http.idempotency.key.max.count",
            longFrom(1),
            null,
            "The [idempotency keys](http.md#sending-again) that a broker's partitions remember, added up. Near it, new ones are held back. By default one per 512 bytes of heap.");
    public static final Setting<Long> CLUSTER_PARTITIONS = TABLE.add(
            "cluster.max.partitions",
            longFrom(1),
            null,
            "The most partitions of all topics together. By default, for each broker, one per 4 KiB of heap and at least 65,536.");
    public static final Setting<Integer> QUOTA_WINDOWS = TABLE.add(
            "quota.window.num",
            intBetween(1, 3600),
            "11",
            "A client that has been quiet may use the [quota](limits.md#quotas) of all but one of this many windows at once.");
    public static final Setting<Integer> QUOTA_WINDOW_SECONDS = TABLE.add(
            "quota.window.size.seconds",
            intBetween(1, 3600),
            "1",
            "The length of such a window, and the longest wait for `request_percentage`.");

    public static final Setting<Integer> MUTATION_WINDOWS = TABLE.add(
            "controller.quota.window.num",
            intFrom(1),
            "11",
            "A client that has been quiet may use the `controller_mutation_rate` of this many windows at once.");
    public static final Setting<Integer> MUTATION_WINDOW_SECONDS =
            TABLE.add("controller.quota.window.size.seconds", intFrom(1), "1", "The length of such a window.");

    private LimitSettings() {}
}
