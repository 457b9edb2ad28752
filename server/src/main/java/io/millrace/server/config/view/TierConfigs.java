package io.millrace.server.config.view;

import static io.millrace.server.config.TopicSettings.CLEANUP_POLICY;
import static io.millrace.server.config.TopicSettings.LOCAL_RETENTION_BYTES;
import static io.millrace.server.config.TopicSettings.LOCAL_RETENTION_MS;
import static io.millrace.server.config.TopicSettings.REMOTE_COPY_DISABLE;
import static io.millrace.server.config.TopicSettings.REMOTE_COPY_LAG_BYTES;
import static io.millrace.server.config.TopicSettings.REMOTE_COPY_LAG_MS;
import static io.millrace.server.config.TopicSettings.REMOTE_DELETE_ON_DISABLE;
import static io.millrace.server.config.TopicSettings.REMOTE_STORAGE;
import static io.millrace.server.config.TopicSettings.RETENTION_BYTES;
import static io.millrace.server.config.TopicSettings.RETENTION_MS;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.Feature;
import io.millrace.log.model.TierConfig;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.RemoteSettings;
import io.millrace.server.config.TopicConfig;
import io.millrace.server.config.TopicSetting;
import io.millrace.server.config.def.InvalidSetting;
import org.jspecify.annotations.Nullable;

/** Checks and translates a topic's settings for remote storage. */
public final class TierConfigs {
    private static final long UNLIMITED = -1;
    private static final long SAME_AS_RETENTION = -2;

    private TierConfigs() {}

    /**
     * Throws {@link InvalidSetting} unless a topic may have these settings.
     *
     * @param wasTiered whether it has remote storage now
     */
    public static void check(TopicConfig topic, boolean wasTiered, BrokerConfig broker, MetadataImage image) {
        if (!topic.get(REMOTE_STORAGE)) {
            if (!wasTiered || topic.get(REMOTE_DELETE_ON_DISABLE)) return;
            throw new InvalidSetting(
                    "Turning remote.storage.enable off deletes the topic's remote records. Set remote.log.delete.on.disable=true"
                            + " with it to do that, or set remote.log.copy.disable=true to keep them and stop uploading.");
        }
        if (!wasTiered && !RemoteSettings.isOn(broker)) {
            throw new InvalidSetting(
                    "remote.storage.enable needs remote.log.storage.system.enable=true and remote.storage.url on every broker.");
        }
        if (!image.isEnabled(Feature.TIERED_STORAGE)) {
            throw new InvalidSetting("remote.storage.enable can be set once every broker is upgraded, and "
                    + Feature.TIERED_STORAGE.featureName() + " is at level 1.");
        }
        if (topic.get(CLEANUP_POLICY).contains("compact")) {
            throw new InvalidSetting(
                    "A topic cannot have both remote.storage.enable and cleanup.policy=compact: remote segments are not compacted.");
        }
        checkLimits(topic, RETENTION_MS, LOCAL_RETENTION_MS, REMOTE_COPY_LAG_MS);
        checkLimits(topic, RETENTION_BYTES, LOCAL_RETENTION_BYTES, REMOTE_COPY_LAG_BYTES);
    }

    /** Null without remote storage. */
    static @Nullable TierConfig of(TopicConfig topic) {
        if (!topic.get(REMOTE_STORAGE)) return null;
        boolean copies = !topic.get(REMOTE_COPY_DISABLE);
        long localMs = copies ? local(topic, RETENTION_MS, LOCAL_RETENTION_MS) : UNLIMITED;
        long localBytes = copies ? local(topic, RETENTION_BYTES, LOCAL_RETENTION_BYTES) : UNLIMITED;
        long lagMs = topic.get(REMOTE_COPY_LAG_MS);
        long lagBytes = topic.get(REMOTE_COPY_LAG_BYTES);
        return new TierConfig(
                localMs, localBytes, copies, lagMs < 0 ? localMs : lagMs, lagBytes < 0 ? localBytes : lagBytes);
    }

    private static void checkLimits(
            TopicConfig topic, TopicSetting<Long> whole, TopicSetting<Long> local, TopicSetting<Long> lag) {
        long wholeLimit = Math.max(UNLIMITED, topic.get(whole));
        long localLimit = local(topic, whole, local);
        if (exceeds(localLimit, wholeLimit)) {
            throw new InvalidSetting(local.name() + " (" + localLimit + ") must not be more than " + whole.name() + " ("
                    + wholeLimit + ").");
        }
        if (topic.get(REMOTE_COPY_DISABLE) && localLimit != wholeLimit) {
            throw new InvalidSetting("With remote.log.copy.disable nothing more leaves the disk before " + whole.name()
                    + " says so. Set " + local.name() + " to -2.");
        }
        if (topic.get(lag) > 0 && exceeds(topic.get(lag), localLimit)) {
            throw new InvalidSetting(lag.name() + " (" + topic.get(lag) + ") must not be more than " + local.name()
                    + " (" + localLimit + ").");
        }
    }

    private static boolean exceeds(long limit, long bound) {
        return bound != UNLIMITED && (limit == UNLIMITED || limit > bound);
    }

    private static long local(TopicConfig topic, TopicSetting<Long> whole, TopicSetting<Long> local) {
        return Math.max(UNLIMITED, topic.get(topic.get(local) == SAME_AS_RETENTION ? whole : local));
    }
}
