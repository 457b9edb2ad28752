package io.millrace.server.config;

import static io.millrace.server.config.def.ValidValues.bool;
import static io.millrace.server.config.def.ValidValues.intBetween;
import static io.millrace.server.config.def.ValidValues.intFrom;
import static io.millrace.server.config.def.ValidValues.list;
import static io.millrace.server.config.def.ValidValues.listOf;
import static io.millrace.server.config.def.ValidValues.longFrom;
import static io.millrace.server.config.def.ValidValues.oneOf;
import static io.millrace.server.config.def.ValidValues.ratio;

import io.millrace.server.config.TopicSetting.Synonym;
import io.millrace.server.config.def.Setting;
import io.millrace.server.config.def.ValidValues;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/** Every topic setting of Kafka's, each with the broker settings that give it a default. */
public final class TopicSettings {
    private static final Map<String, TopicSetting<?>> TABLE = new TreeMap<>();
    private static final Map<String, Synonym> SYNONYMS = new TreeMap<>();
    private static final Pattern NOT_FROM_SOURCE = Pattern.compile(
            "min\\.insync\\.replicas|preallocate|(unclean|flush|file|leader|follower|remote|local|errors)\\..+");
    private static final String NEVER = Long.toString(Long.MAX_VALUE);

    // Retention
    public static final TopicSetting<List<String>> CLEANUP_POLICY = add(
            "cleanup.policy",
            listOf("compact", "delete"),
            "delete",
            "Whether old records are deleted, compacted to the last of each key, or both.",
            "log.cleanup.policy");
    public static final TopicSetting<Long> RETENTION_MS = add(
            "retention.ms",
            longFrom(-1),
            "604800000",
            "How long records are kept; -1 for ever.",
            "log.retention.ms",
            "log.retention.minutes",
            "log.retention.hours");
    public static final TopicSetting<Long> RETENTION_BYTES = add(
            "retention.bytes",
            longFrom(Long.MIN_VALUE),
            "-1",
            "How much of a partition is kept; -1 for no limit.",
            "log.retention.bytes");
    public static final TopicSetting<Long> FILE_DELETE_DELAY_MS = add(
            "file.delete.delay.ms",
            longFrom(0),
            "60000",
            "How long a deleted segment's files stay on disk.",
            "log.segment.delete.delay.ms");

    // Remote storage
    public static final TopicSetting<Boolean> REMOTE_STORAGE = add(
            "remote.storage.enable",
            bool(),
            "false",
            "Whether rolled segments go to [remote storage](../guides/tiered-storage.md).");
    public static final TopicSetting<Long> LOCAL_RETENTION_MS = add(
            "local.retention.ms",
            longFrom(-2),
            "-2",
            "How long uploaded records also stay on the brokers' disks; -2 for `retention.ms`.",
            "log.local.retention.ms");
    public static final TopicSetting<Long> LOCAL_RETENTION_BYTES = add(
            "local.retention.bytes",
            longFrom(-2),
            "-2",
            "How much of a tiered partition stays on a broker's disk; -2 for `retention.bytes`.",
            "log.local.retention.bytes");
    public static final TopicSetting<Boolean> REMOTE_COPY_DISABLE =
            add("remote.log.copy.disable", bool(), "false", "Stops uploads, and keeps the remote records readable.");
    public static final TopicSetting<Boolean> REMOTE_DELETE_ON_DISABLE = add(
            "remote.log.delete.on.disable",
            bool(),
            "false",
            "Allows turning `remote.storage.enable` off, which deletes the remote records.");
    public static final TopicSetting<Long> REMOTE_COPY_LAG_MS = add(
            "remote.copy.lag.ms",
            longFrom(-1),
            "0",
            "A rolled segment is uploaded at this age; -1 for `local.retention.ms`.",
            "log.remote.copy.lag.ms");
    public static final TopicSetting<Long> REMOTE_COPY_LAG_BYTES = add(
            "remote.copy.lag.bytes",
            longFrom(-1),
            "-1",
            "A rolled segment is uploaded once this much has been written after it, whatever its age; -1 for `local.retention.bytes`.",
            "log.remote.copy.lag.bytes");

    // Compaction
    public static final TopicSetting<Long> DELETE_RETENTION_MS = add(
            "delete.retention.ms",
            longFrom(0),
            "86400000",
            "How long compaction keeps a tombstone.",
            "log.cleaner.delete.retention.ms");
    public static final TopicSetting<Long> MIN_COMPACTION_LAG_MS = add(
            "min.compaction.lag.ms",
            longFrom(0),
            "0",
            "How long a record is safe from compaction.",
            "log.cleaner.min.compaction.lag.ms");
    public static final TopicSetting<Long> MAX_COMPACTION_LAG_MS = add(
            "max.compaction.lag.ms",
            longFrom(1),
            NEVER,
            "How long a record may wait for compaction.",
            "log.cleaner.max.compaction.lag.ms");
    public static final TopicSetting<Double> MIN_CLEANABLE_RATIO = add(
            "min.cleanable.dirty.ratio",
            ratio(),
            "0.5",
            "The uncompacted share of a log at which compaction starts.",
            "log.cleaner.min.cleanable.ratio");

    // Segments
    public static final TopicSetting<Integer> SEGMENT_BYTES = add(
            "segment.bytes",
            intFrom(1 << 20),
            "1073741824",
            "The size at which a new segment starts.",
            "log.segment.bytes");
    public static final TopicSetting<Long> SEGMENT_MS = add(
            "segment.ms",
            longFrom(1),
            "604800000",
            "The age at which a new segment starts.",
            "log.roll.ms",
            "log.roll.hours");
    public static final TopicSetting<Long> SEGMENT_JITTER_MS = add(
            "segment.jitter.ms",
            longFrom(0),
            "0",
            "Up to this much is taken off `segment.ms`, so that partitions do not roll together.",
            "log.roll.jitter.ms",
            "log.roll.jitter.hours");
    public static final TopicSetting<Integer> SEGMENT_INDEX_BYTES = add(
            "segment.index.bytes",
            intFrom(4),
            "10485760",
            "The index size at which a new segment starts.",
            "log.index.size.max.bytes");
    public static final TopicSetting<Integer> INDEX_INTERVAL_BYTES = add(
            "index.interval.bytes",
            intFrom(0),
            "4096",
            "Bytes of records between index entries.",
            "log.index.interval.bytes");
    public static final TopicSetting<Boolean> PREALLOCATE = add(
            "preallocate", bool(), "false", "Whether a new segment's file starts at its full size.", "log.preallocate");

    // Durability
    public static final TopicSetting<Integer> MIN_INSYNC_REPLICAS = add(
            "min.insync.replicas",
            intFrom(1),
            "1",
            "The replicas that an `acks=all` write needs. Unless set, 2 for a topic with three replicas or more.",
            "min.insync.replicas");
    public static final TopicSetting<Boolean> UNCLEAN_ELECTION = add(
            "unclean.leader.election.enable",
            bool(),
            "false",
            "Whether a replica that may lack acknowledged records leads when no other can.",
            "unclean.leader.election.enable");
    public static final TopicSetting<Long> FLUSH_MESSAGES = add(
            "flush.messages",
            longFrom(1),
            NEVER,
            "Records between syncs to disk. Unless this or `flush.ms` is set, every record is synced before it is committed.",
            "log.flush.interval.messages");
    public static final TopicSetting<Long> FLUSH_MS = add(
            "flush.ms",
            longFrom(0),
            NEVER,
            "The longest that a record stays unsynced. Once it is set, `acks=all` does not wait for a sync.",
            "log.flush.interval.ms");

    // Records
    public static final TopicSetting<Integer> MAX_MESSAGE_BYTES = add(
            "max.message.bytes",
            intFrom(0),
            "1048588",
            "The largest batch, as stored. Unless it is set on the topic, 64 KiB more for one that takes dead letters.",
            "message.max.bytes");
    public static final TopicSetting<Integer> MAX_DECOMPRESSED_BYTES = add(
            "max.decompressed.message.bytes",
            intBetween(1, 2147483639),
            "2147483639",
            "The largest record in a compressed batch, once decompressed.",
            "max.decompressed.message.bytes");
    public static final TopicSetting<String> TIMESTAMP_TYPE = add(
            "message.timestamp.type",
            oneOf("CreateTime", "LogAppendTime"),
            "CreateTime",
            "Whether a record keeps the producer's time or gets the broker's.",
            "log.message.timestamp.type");
    public static final TopicSetting<Long> TIMESTAMP_BEFORE_MAX_MS = add(
            "message.timestamp.before.max.ms",
            longFrom(0),
            NEVER,
            "How far a record's time may be behind the broker's.",
            "log.message.timestamp.before.max.ms");
    public static final TopicSetting<Long> TIMESTAMP_AFTER_MAX_MS = add(
            "message.timestamp.after.max.ms",
            longFrom(0),
            "3600000",
            "How far a record's time may be ahead of the broker's.",
            "log.message.timestamp.after.max.ms");
    public static final TopicSetting<String> COMPRESSION_TYPE = add(
            "compression.type",
            oneOf("producer", "uncompressed", "gzip", "snappy", "lz4", "zstd"),
            "producer",
            "The codec that batches are stored in; `producer` keeps them as sent.",
            "compression.type");
    public static final TopicSetting<Integer> GZIP_LEVEL = add(
            "compression.gzip.level",
            intBetween(-1, 9).where("a whole number from 1 to 9, or -1", level -> level != 0),
            "-1",
            "The level when the broker compresses with gzip.",
            "compression.gzip.level");
    public static final TopicSetting<Integer> LZ4_LEVEL = add(
            "compression.lz4.level",
            intBetween(1, 17),
            "9",
            "The level when the broker compresses with lz4.",
            "compression.lz4.level");
    public static final TopicSetting<Integer> ZSTD_LEVEL = add(
            "compression.zstd.level",
            intBetween(-131072, 22),
            "3",
            "The level when the broker compresses with zstd.",
            "compression.zstd.level");

    static final TopicSetting<List<String>> LEADER_THROTTLED_REPLICAS = add(
            "leader.replication.throttled.replicas",
            replicaList(),
            "",
            "The replicas that `leader.replication.throttled.rate` applies to when they lead.");
    static final TopicSetting<List<String>> FOLLOWER_THROTTLED_REPLICAS = add(
            "follower.replication.throttled.replicas",
            replicaList(),
            "",
            "The replicas that `follower.replication.throttled.rate` applies to.");

    public static final TopicSetting<Boolean> TAKES_DEAD_LETTERS = add(
            "errors.deadletterqueue.group.enable",
            bool(),
            "false",
            "Whether share groups may write their dead letters to the topic.");

    private TopicSettings() {}

    /** The {@code max.message.bytes} that a job of this size needs as a dead letter, with any group id. */
    public static int withRoomForDeadLetters(int maxBytes) {
        return (int) Math.min(Integer.MAX_VALUE, maxBytes + (64L << 10));
    }

    /** Sorted by name. */
    public static Collection<TopicSetting<?>> all() {
        return Collections.unmodifiableCollection(TABLE.values());
    }

    public static Optional<TopicSetting<?>> named(String name) {
        return Optional.ofNullable(TABLE.get(name));
    }

    public static Optional<Synonym> brokerSynonym(String name) {
        return Optional.ofNullable(SYNONYMS.get(name));
    }

    /** Whether a link copies the setting. The others are about this cluster's replicas and disks. */
    public static boolean followsSource(String name) {
        return TABLE.containsKey(name) && !NOT_FROM_SOURCE.matcher(name).matches();
    }

    /** Those of a topic's settings that a link copies. */
    public static Map<String, String> followingSource(Map<String, String> settings) {
        Map<String, String> copied = new TreeMap<>(settings);
        copied.keySet().removeIf(name -> !followsSource(name));
        return copied;
    }

    private static ValidValues<List<String>> replicaList() {
        return list().where("a list of PARTITION:BROKER, or *", ThrottleSettings::isReplicaList);
    }

    private static <T> TopicSetting<T> add(
            String name, ValidValues<T> validValues, String defaultText, String doc, String... brokerNames) {
        var setting = new Setting<>(name, validValues, defaultText, doc);
        List<Synonym> synonyms = new ArrayList<>();
        for (String brokerName : brokerNames) {
            // Of several names for one time, the last and coarsest carries the default.
            Synonym synonym = synonym(setting, brokerName, synonyms.size() == brokerNames.length - 1);
            synonyms.add(synonym);
            SYNONYMS.put(brokerName, synonym);
        }
        var topicSetting = new TopicSetting<>(setting, List.copyOf(synonyms));
        TABLE.put(name, topicSetting);
        return topicSetting;
    }

    private static Synonym synonym(Setting<?> of, String name, boolean hasDefault) {
        String defaultText = hasDefault ? of.defaultText() : null;
        String doc = "The default of a topic's `" + of.name() + "`.";
        if (!name.endsWith(".hours") && !name.endsWith(".minutes")) {
            // Kafka lets a broker, but not a topic, write "for ever" as any negative time.
            ValidValues<?> values = name.equals("log.retention.ms") ? ValidValues.longOrOff(-1) : of.validValues();
            return new Synonym(new Setting<>(name, values, defaultText, doc), 1);
        }
        long scale = (name.endsWith(".hours") ? TimeUnit.HOURS : TimeUnit.MINUTES).toMillis(1);
        ValidValues<Integer> values = of.validValues().parse("-1").isPresent()
                ? ValidValues.intOrOff(-1)
                : intFrom(of.validValues().parse("0").isPresent() ? 0 : 1);
        String scaledDefault = defaultText == null ? null : Long.toString(Long.parseLong(defaultText) / scale);
        return new Synonym(new Setting<>(name, values, scaledDefault, doc), scale);
    }
}
