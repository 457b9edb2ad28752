package io.millrace.server.config.view;

import static io.millrace.server.config.QueueSettings.AUTO_OFFSET_RESET;
import static io.millrace.server.config.QueueSettings.DEAD_LETTER_COPY;
import static io.millrace.server.config.QueueSettings.DEAD_LETTER_PREFIX;
import static io.millrace.server.config.QueueSettings.DEAD_LETTER_TOPIC;
import static io.millrace.server.config.QueueSettings.DELIVERY_COUNT_LIMIT;
import static io.millrace.server.config.QueueSettings.ISOLATION_LEVEL;
import static io.millrace.server.config.QueueSettings.LOCK_DURATION_MS;
import static io.millrace.server.config.QueueSettings.MAX_RECORD_LOCKS;
import static io.millrace.server.config.QueueSettings.MAX_UNSETTLED_RECORDS;
import static io.millrace.server.config.QueueSettings.ORDERING;
import static io.millrace.server.config.QueueSettings.RENEW_ENABLE;
import static io.millrace.server.config.QueueSettings.RETRY_BACKOFF_MAX_MS;
import static io.millrace.server.config.QueueSettings.RETRY_BACKOFF_MS;
import static io.millrace.server.config.TopicSettings.TAKES_DEAD_LETTERS;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.ConfigScope;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.server.common.Isolation;
import io.millrace.server.config.BoundedSetting;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.BrokerLayers;
import io.millrace.server.config.def.Setting;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * How one share group's records are delivered.
 *
 * @param autoOffsetReset empty unless the group sets it
 * @param deadLetterTopic empty if there is none
 */
public record QueueConfig(
        int lockDurationMs,
        int deliveryLimit,
        int maxLocks,
        int maxUnsettled,
        Optional<String> autoOffsetReset,
        Isolation isolation,
        boolean allowsRenewal,
        int backoffMs,
        int maxBackoffMs,
        boolean ordersByKey,
        String deadLetterTopic,
        boolean copiesDeadRecords) {
    public static QueueConfig of(BrokerConfig broker, MetadataImage image, String groupId) {
        return of(broker, image.configs(ConfigScope.group(groupId)));
    }

    /** From the group's own settings, which were validated when they were set. */
    public static QueueConfig of(BrokerConfig broker, Map<String, String> own) {
        return new QueueConfig(
                get(LOCK_DURATION_MS, own, broker),
                get(DELIVERY_COUNT_LIMIT, own, broker),
                get(MAX_RECORD_LOCKS, own, broker),
                broker.get(MAX_UNSETTLED_RECORDS),
                Optional.ofNullable(own.get(AUTO_OFFSET_RESET.name())),
                get(ISOLATION_LEVEL, own).equals("read_committed")
                        ? Isolation.READ_COMMITTED
                        : Isolation.READ_UNCOMMITTED,
                get(RENEW_ENABLE, own),
                get(RETRY_BACKOFF_MS, own),
                get(RETRY_BACKOFF_MAX_MS, own),
                get(ORDERING, own).equals("key"),
                get(DEAD_LETTER_TOPIC, own),
                get(DEAD_LETTER_COPY, own));
    }

    /** How long a record waits once this many deliveries have failed. */
    public long backoffMsAfter(int deliveries) {
        if (deliveries == 0) return 0;
        return Math.min(
                (long) backoffMs << Math.min(deliveries - 1, Integer.SIZE - 1), Math.max(backoffMs, maxBackoffMs));
    }

    /** What keeps dead letters out of the group's topic for them, and the fix. */
    public Optional<String> deadLetterFault(BrokerConfig broker, MetadataImage image) {
        if (deadLetterTopic.isEmpty()) return Optional.empty();
        String prefix = new BrokerLayers(broker, image).get(DEAD_LETTER_PREFIX);
        Topic topic = image.topic(deadLetterTopic).orElse(null);
        String subject = "The dead-letter topic " + deadLetterTopic;
        if (!deadLetterTopic.startsWith(prefix)) {
            return Optional.of(subject + " does not start with '" + prefix
                    + "'. Choose another, or change the broker's " + DEAD_LETTER_PREFIX.name() + ".");
        }
        if (topic == null)
            return Optional.of(subject + " does not exist. Create it with " + TAKES_DEAD_LETTERS.name() + "=true.");
        return new TopicDefaults(broker).resolve(image, topic).get(TAKES_DEAD_LETTERS)
                ? Optional.empty()
                : Optional.of(
                        subject + " does not take dead letters. Set " + TAKES_DEAD_LETTERS.name() + "=true on it.");
    }

    private static int get(BoundedSetting setting, Map<String, String> own, BrokerConfig broker) {
        String text = own.get(setting.groupName());
        return text == null ? broker.get(setting.fallback()) : Integer.parseInt(text);
    }

    private static <T> T get(Setting<T> setting, Map<String, String> own) {
        return setting.parse(own.getOrDefault(setting.name(), Objects.requireNonNull(setting.defaultText())));
    }
}
