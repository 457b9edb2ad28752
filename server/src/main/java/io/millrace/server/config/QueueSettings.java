package io.millrace.server.config;

import static io.millrace.server.config.def.ValidValues.bool;
import static io.millrace.server.config.def.ValidValues.intBetween;
import static io.millrace.server.config.def.ValidValues.intFrom;
import static io.millrace.server.config.def.ValidValues.oneOf;
import static io.millrace.server.config.def.ValidValues.text;

import io.millrace.coordinator.group.model.ShareSettings;
import io.millrace.server.config.def.Setting;
import io.millrace.server.config.def.SettingTable;
import io.millrace.server.config.def.ValidValues;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Optional;

/** The settings of share groups: the broker's, and those that only a group has. */
public final class QueueSettings {
    static final SettingTable TABLE = new SettingTable();

    public static final BoundedSetting SESSION_TIMEOUT_MS = bounded(
            "session.timeout.ms",
            intFrom(1),
            45_000,
            45_000,
            60_000,
            "How long a member of a share group may be silent.");
    public static final BoundedSetting HEARTBEAT_INTERVAL_MS = bounded(
            "heartbeat.interval.ms",
            intFrom(1),
            5_000,
            5_000,
            15_000,
            "How often a member of a share group sends a heartbeat.");
    public static final BoundedSetting ASSIGNMENT_INTERVAL_MS = bounded(
            "assignment.interval.ms",
            intFrom(0),
            1_000,
            0,
            15_000,
            "The least time between two assignments of a share group.");
    public static final BoundedSetting LOCK_DURATION_MS = bounded(
            "record.lock.duration.ms",
            intBetween(1_000, 3_600_000),
            30_000,
            15_000,
            60_000,
            "How long a worker has a job to itself, unless it renews the lock.");
    public static final BoundedSetting DELIVERY_COUNT_LIMIT = bounded(
            "delivery.count.limit", intBetween(2, 25), 5, 2, 10, "How often a job is delivered before it is given up.");
    public static final BoundedSetting MAX_RECORD_LOCKS = bounded(
            "partition.max.record.locks",
            intBetween(100, 10_000),
            2_000,
            100,
            4_000,
            "How many jobs of one partition a group's workers may hold at once.");

    public static final Setting<Integer> MAX_UNSETTLED_RECORDS = TABLE.add(
            "group.share.partition.max.unsettled.records",
            intBetween(100, 1_000_000),
            "50000",
            "How many jobs of one partition may be in flight, retrying, or waiting for their key or their dead letter.");
    public static final Setting<Integer> MAX_SIZE =
            TABLE.add("group.share.max.size", intBetween(1, 1_000), "200", "The most members in a share group.");
    public static final Setting<Integer> MAX_SESSIONS = TABLE.add(
            "group.share.max.share.sessions",
            intFrom(1),
            "2000",
            "The most share consumers that fetch from this broker.");
    public static final Setting<String> DEAD_LETTER_PREFIX = TABLE.add(
            "errors.deadletterqueue.topic.name.prefix",
            text(),
            "dlq.",
            "What a dead-letter topic's name must start with.");
    public static final Setting<Boolean> DEAD_LETTER_AUTO_CREATE = TABLE.add(
            "errors.deadletterqueue.auto.create.topics.enable",
            bool(),
            "false",
            "Whether a dead-letter topic is created when it is first needed.");

    public static final Setting<String> AUTO_OFFSET_RESET = new Setting<>(
            "share.auto.offset.reset",
            text().where(
                            "earliest, latest, or by_duration: and a duration such as PT1H",
                            text -> text.matches("earliest|latest")
                                    || lookBack(text).isPresent()),
            "latest",
            "Where the group starts in a topic. Unless it is set, workers over HTTP start at the earliest job.");
    public static final Setting<String> ISOLATION_LEVEL = new Setting<>(
            "share.isolation.level",
            oneOf("read_uncommitted", "read_committed"),
            "read_uncommitted",
            "Whether records of open and aborted transactions are delivered.");
    public static final Setting<Boolean> RENEW_ENABLE =
            new Setting<>("share.renew.acknowledge.enable", bool(), "true", "Whether a worker may renew a lock.");
    public static final Setting<Integer> RETRY_BACKOFF_MS = new Setting<>(
            "share.retry.backoff.ms",
            intFrom(0),
            "0",
            "How long a job waits after its first failed delivery. It doubles with each.");
    public static final Setting<Integer> RETRY_BACKOFF_MAX_MS =
            new Setting<>("share.retry.backoff.max.ms", intFrom(0), "300000", "The wait stops doubling here.");
    public static final Setting<String> ORDERING = new Setting<>(
            "share.ordering",
            oneOf("none", "key"),
            "none",
            "With `key`, a job is delivered only once the earlier jobs of its key are settled.");
    public static final Setting<String> DEAD_LETTER_TOPIC = new Setting<>(
            "errors.deadletterqueue.topic.name",
            text().where(
                            "a topic's name that does not start with __",
                            name -> name.matches("(?!__)[a-zA-Z0-9._-]{0,249}")),
            "",
            "Where jobs go that are rejected or reach the delivery limit.");
    public static final Setting<Boolean> DEAD_LETTER_COPY = new Setting<>(
            "errors.deadletterqueue.copy.record.enable",
            bool(),
            "true",
            "Whether a dead letter has the job's key, value and headers.");

    public static final List<BoundedSetting> BOUNDED = List.of(
            SESSION_TIMEOUT_MS,
            HEARTBEAT_INTERVAL_MS,
            ASSIGNMENT_INTERVAL_MS,
            LOCK_DURATION_MS,
            DELIVERY_COUNT_LIMIT,
            MAX_RECORD_LOCKS);
    public static final List<Setting<?>> GROUP_ONLY = List.of(
            AUTO_OFFSET_RESET,
            ISOLATION_LEVEL,
            RENEW_ENABLE,
            RETRY_BACKOFF_MS,
            RETRY_BACKOFF_MAX_MS,
            ORDERING,
            DEAD_LETTER_TOPIC,
            DEAD_LETTER_COPY);

    private QueueSettings() {}

    public static ShareSettings ofMembers(BrokerConfig config) {
        return new ShareSettings(
                config.get(SESSION_TIMEOUT_MS.fallback()),
                config.get(HEARTBEAT_INTERVAL_MS.fallback()),
                config.get(ASSIGNMENT_INTERVAL_MS.fallback()),
                config.get(MAX_SIZE));
    }

    /** The duration in a value of {@code share.auto.offset.reset} such as {@code by_duration:PT1H}. */
    public static Optional<Duration> lookBack(String reset) {
        try {
            return Optional.of(reset)
                    .filter(text -> text.startsWith("by_duration:"))
                    .map(text -> Duration.parse(text.substring("by_duration:".length())))
                    .filter(duration -> !duration.isNegative());
        } catch (DateTimeParseException malformed) {
            return Optional.empty();
        }
    }

    private static BoundedSetting bounded(
            String name, ValidValues<Integer> values, int usual, int min, int max, String doc) {
        return new BoundedSetting(
                TABLE.add("group.share." + name, values, Integer.toString(usual), doc),
                TABLE.add(
                        "group.share.min." + name,
                        values,
                        Integer.toString(min),
                        "The lowest that a group's own `share." + name + "` may be."),
                TABLE.add("group.share.max." + name, values, Integer.toString(max), "The highest that it may be."));
    }
}
