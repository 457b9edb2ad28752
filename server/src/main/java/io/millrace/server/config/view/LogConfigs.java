package io.millrace.server.config.view;

import static io.millrace.server.config.TopicSettings.CLEANUP_POLICY;
import static io.millrace.server.config.TopicSettings.FLUSH_MESSAGES;
import static io.millrace.server.config.TopicSettings.FLUSH_MS;

import io.millrace.log.batch.Codec;
import io.millrace.log.batch.CompressionLevels;
import io.millrace.log.model.LogConfig;
import io.millrace.log.model.LogConfig.TimestampType;
import io.millrace.server.config.TopicConfig;
import io.millrace.server.config.TopicSettings;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Translates a topic's settings for the log, which knows nothing of names and layers. */
public final class LogConfigs {
    private LogConfigs() {}

    /** A linked log has no retention of its own, so that it keeps everything while its source is away. */
    public static LogConfig of(TopicConfig topic, long producerIdExpirationMs, boolean isLinked) {
        boolean brokerTime = topic.get(TopicSettings.TIMESTAMP_TYPE).equals("LogAppendTime");
        LogConfig.Builder builder = LogConfig.builder();
        if (topic.isSet(FLUSH_MESSAGES)) builder.flushMessages(topic.get(FLUSH_MESSAGES));
        if (topic.isSet(FLUSH_MS)) builder.flushMs(topic.get(FLUSH_MS));
        return builder.segmentBytes(topic.get(TopicSettings.SEGMENT_BYTES))
                .segmentMs(topic.get(TopicSettings.SEGMENT_MS))
                .segmentJitterMs(topic.get(TopicSettings.SEGMENT_JITTER_MS))
                .segmentIndexBytes(topic.get(TopicSettings.SEGMENT_INDEX_BYTES))
                .indexIntervalBytes(topic.get(TopicSettings.INDEX_INTERVAL_BYTES))
                .preallocate(topic.get(TopicSettings.PREALLOCATE))
                .retentionMs(topic.get(TopicSettings.RETENTION_MS))
                .retentionBytes(Math.max(-1, topic.get(TopicSettings.RETENTION_BYTES)))
                .fileDeleteDelayMs(topic.get(TopicSettings.FILE_DELETE_DELAY_MS))
                .deletes(!isLinked && topic.get(CLEANUP_POLICY).contains("delete"))
                // A broker's default or a link can still ask for compaction, which would make the two tiers differ.
                .compacts(topic.get(CLEANUP_POLICY).contains("compact") && !topic.get(TopicSettings.REMOTE_STORAGE))
                .tier(TierConfigs.of(topic))
                .deleteRetentionMs(topic.get(TopicSettings.DELETE_RETENTION_MS))
                .minCompactionLagMs(topic.get(TopicSettings.MIN_COMPACTION_LAG_MS))
                .maxCompactionLagMs(topic.get(TopicSettings.MAX_COMPACTION_LAG_MS))
                .minCleanableDirtyRatio(topic.get(TopicSettings.MIN_CLEANABLE_RATIO))
                .maxMessageBytes(topic.get(TopicSettings.MAX_MESSAGE_BYTES))
                .maxDecompressedMessageBytes(topic.get(TopicSettings.MAX_DECOMPRESSED_BYTES))
                .compression(codec(topic.get(TopicSettings.COMPRESSION_TYPE)))
                .compressionLevels(new CompressionLevels(
                        topic.get(TopicSettings.GZIP_LEVEL),
                        topic.get(TopicSettings.LZ4_LEVEL),
                        topic.get(TopicSettings.ZSTD_LEVEL)))
                .timestampType(brokerTime ? TimestampType.LOG_APPEND_TIME : TimestampType.CREATE_TIME)
                .timestampBeforeMaxMs(topic.get(TopicSettings.TIMESTAMP_BEFORE_MAX_MS))
                .timestampAfterMaxMs(topic.get(TopicSettings.TIMESTAMP_AFTER_MAX_MS))
                .producerIdExpirationMs(producerIdExpirationMs)
                .build();
    }

    private static @Nullable Codec codec(String compressionType) {
        return switch (compressionType) {
            case "producer" -> null;
            case "uncompressed" -> Codec.NONE;
            default -> Codec.valueOf(compressionType.toUpperCase(Locale.ROOT));
        };
    }
}
