package io.millrace.log.model;

import io.millrace.log.batch.Codec;
import io.millrace.log.batch.CompressionLevels;
import org.jspecify.annotations.Nullable;

/**
 * The topic settings that a log uses. A component that is not listed here has the name of its setting.
 *
 * @param syncsBeforeCommit neither {@code flush.messages} nor {@code flush.ms} is set, so a record counts once it is
 *     synced
 * @param retentionMs {@code retention.ms}, or -1 for no limit
 * @param retentionBytes {@code retention.bytes}, or -1 for no limit
 * @param deletes {@code cleanup.policy} includes "delete"
 * @param compacts {@code cleanup.policy} includes "compact"
 * @param compression {@code compression.type}, or null for {@code producer}
 * @param compressionLevels {@code compression.gzip.level} and its siblings
 * @param timestampType {@code message.timestamp.type}
 * @param timestampBeforeMaxMs {@code message.timestamp.before.max.ms}
 * @param timestampAfterMaxMs {@code message.timestamp.after.max.ms}
 * @param tier null without {@code remote.storage.enable}
 */
public record LogConfig(
        int segmentBytes,
        long segmentMs,
        long segmentJitterMs,
        int segmentIndexBytes,
        int indexIntervalBytes,
        boolean preallocate,
        boolean syncsBeforeCommit,
        long flushMessages,
        long flushMs,
        long retentionMs,
        long retentionBytes,
        long fileDeleteDelayMs,
        boolean deletes,
        boolean compacts,
        long deleteRetentionMs,
        long minCompactionLagMs,
        long maxCompactionLagMs,
        double minCleanableDirtyRatio,
        int maxMessageBytes,
        int maxDecompressedMessageBytes,
        @Nullable Codec compression,
        CompressionLevels compressionLevels,
        TimestampType timestampType,
        long timestampBeforeMaxMs,
        long timestampAfterMaxMs,
        long producerIdExpirationMs,
        @Nullable TierConfig tier) {

    /** Kafka's defaults, but for {@link #syncsBeforeCommit}. */
    public static final LogConfig DEFAULT = builder().build();

    public enum TimestampType {
        CREATE_TIME,
        LOG_APPEND_TIME
    }

    /** Whether the topic itself names this codec. */
    public boolean compressesWith(Codec codec) {
        return compression == codec;
    }

    /** Whether {@code flush.ms} or {@code flush.messages} asks for syncs beyond those of checkpoints. */
    public boolean hasFlushPolicy() {
        return flushMs != Long.MAX_VALUE || flushMessages != Long.MAX_VALUE;
    }

    /** Whether every {@code acks=all} write is on disk before it is acknowledged. */
    public boolean isSynced() {
        return syncsBeforeCommit || flushMessages == 1;
    }

    public static Builder builder() {
        return new Builder();
    }

    public static final class Builder {
        private static final long DAY_MS = 86_400_000;

        private int segmentBytes = 1 << 30;
        private long segmentMs = 7 * DAY_MS;
        private long segmentJitterMs;
        private int segmentIndexBytes = 10 << 20;
        private int indexIntervalBytes = 4096;
        private boolean preallocate;
        private boolean syncsBeforeCommit = true;
        private long flushMessages = Long.MAX_VALUE;
        private long flushMs = Long.MAX_VALUE;
        private long retentionMs = 7 * DAY_MS;
        private long retentionBytes = -1;
        private long fileDeleteDelayMs = 60_000;
        private boolean deletes = true;
        private boolean compacts;
        private long deleteRetentionMs = DAY_MS;
        private long minCompactionLagMs;
        private long maxCompactionLagMs = Long.MAX_VALUE;
        private double minCleanableDirtyRatio = 0.5;
        private int maxMessageBytes = 1_048_588;
        private int maxDecompressedMessageBytes = Integer.MAX_VALUE;
        private @Nullable Codec compression;
        private CompressionLevels compressionLevels = CompressionLevels.DEFAULT;
        private TimestampType timestampType = TimestampType.CREATE_TIME;
        private long timestampBeforeMaxMs = Long.MAX_VALUE;
        private long timestampAfterMaxMs = 3_600_000;
        private long producerIdExpirationMs = DAY_MS;

        private @Nullable TierConfig tier;

        private Builder() {}

        public Builder segmentBytes(int value) {
            segmentBytes = value;
            return this;
        }

        public Builder segmentMs(long value) {
            segmentMs = value;
            return this;
        }

        public Builder segmentJitterMs(long value) {
            segmentJitterMs = value;
            return this;
        }

        public Builder segmentIndexBytes(int value) {
            segmentIndexBytes = value;
            return this;
        }

        public Builder indexIntervalBytes(int value) {
            indexIntervalBytes = value;
            return this;
        }

        public Builder preallocate(boolean value) {
            preallocate = value;
            return this;
        }

        public Builder flushMessages(long value) {
            syncsBeforeCommit = false;
            flushMessages = value;
            return this;
        }

        public Builder flushMs(long value) {
            syncsBeforeCommit = false;
            flushMs = value;
            return this;
        }

        public Builder retentionMs(long value) {
            retentionMs = value;
            return this;
        }

        public Builder retentionBytes(long value) {
            retentionBytes = value;
            return this;
        }

        public Builder fileDeleteDelayMs(long value) {
            fileDeleteDelayMs = value;
            return this;
        }

        public Builder deletes(boolean value) {
            deletes = value;
            return this;
        }

        public Builder compacts(boolean value) {
            compacts = value;
            return this;
        }

        public Builder deleteRetentionMs(long value) {
            deleteRetentionMs = value;
            return this;
        }

        public Builder minCompactionLagMs(long value) {
            minCompactionLagMs = value;
            return this;
        }

        public Builder maxCompactionLagMs(long value) {
            maxCompactionLagMs = value;
            return this;
        }

        public Builder minCleanableDirtyRatio(double value) {
            minCleanableDirtyRatio = value;
            return this;
        }

        public Builder maxMessageBytes(int value) {
            maxMessageBytes = value;
            return this;
        }

        public Builder maxDecompressedMessageBytes(int value) {
            maxDecompressedMessageBytes = value;
            return this;
        }

        public Builder compression(@Nullable Codec value) {
            compression = value;
            return this;
        }

        public Builder compressionLevels(CompressionLevels value) {
            compressionLevels = value;
            return this;
        }

        public Builder timestampType(TimestampType value) {
            timestampType = value;
            return this;
        }

        public Builder timestampBeforeMaxMs(long value) {
            timestampBeforeMaxMs = value;
            return this;
        }

        public Builder timestampAfterMaxMs(long value) {
            timestampAfterMaxMs = value;
            return this;
        }

        public Builder producerIdExpirationMs(long value) {
            producerIdExpirationMs = value;
            return this;
        }

        public Builder tier(@Nullable TierConfig value) {
            tier = value;
            return this;
        }

        public LogConfig build() {
            return new LogConfig(
                    segmentBytes,
                    segmentMs,
                    segmentJitterMs,
                    segmentIndexBytes,
                    indexIntervalBytes,
                    preallocate,
                    syncsBeforeCommit,
                    flushMessages,
                    flushMs,
                    retentionMs,
                    retentionBytes,
                    fileDeleteDelayMs,
                    deletes,
                    compacts,
                    deleteRetentionMs,
                    minCompactionLagMs,
                    maxCompactionLagMs,
                    minCleanableDirtyRatio,
                    maxMessageBytes,
                    maxDecompressedMessageBytes,
                    compression,
                    compressionLevels,
                    timestampType,
                    timestampBeforeMaxMs,
                    timestampAfterMaxMs,
                    producerIdExpirationMs,
                    tier);
        }
    }
}
