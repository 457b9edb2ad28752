package io.millrace.server.simulation;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.image.TopicPolicy;
import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.coordinator.metadata.record.TieredTopic;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.log.model.LogConfig;
import io.millrace.log.model.TierConfig;
import io.millrace.server.config.ThrottleRules;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.Uuid;

/** The meaning of the few settings that simulated topics have. Their times are by the logs' fast clock. */
final class TopicRules implements TopicPolicy, ThrottleRules {
    static final String RETENTION_BYTES = "retention.bytes";
    static final String RETENTION_MS = "retention.ms";
    static final String LOCAL_RETENTION_BYTES = "local.retention.bytes";
    /** Only compacted topics have it. */
    static final String DELETE_RETENTION_MS = "delete.retention.ms";

    private static final String MIN_ISR = "min.insync.replicas";
    private static final String FLUSH_MESSAGES = "flush.messages";
    private static final String UNCLEAN_ELECTION = "unclean.leader.election.enable";

    enum Flush {
        /** The default: {@code flush.messages} is not set. */
        BEFORE_COMMIT,
        IN_BACKGROUND,
        EVERY_MESSAGE
    }

    static Topic topic(Uuid id, String name, List<List<Integer>> placement, int minIsr, Flush flush) {
        long flushMessages = flush == Flush.EVERY_MESSAGE ? 1 : Long.MAX_VALUE;
        Map<String, String> configs = new TreeMap<>(Map.of(MIN_ISR, Integer.toString(minIsr)));
        if (flush != Flush.BEFORE_COMMIT) configs.put(FLUSH_MESSAGES, Long.toString(flushMessages));
        return new Topic(
                id, name, placement, configs, Math.min(minIsr, placement.get(0).size()));
    }

    static Topic with(Topic topic, String name, Object value) {
        Map<String, String> configs = new TreeMap<>(topic.configs());
        configs.put(name, value.toString());
        return topic.withConfigs(configs);
    }

    static Topic withMinIsr(Topic topic, int minIsr) {
        return with(topic, MIN_ISR, minIsr);
    }

    static Topic withUncleanElections(Topic topic) {
        return with(topic, UNCLEAN_ELECTION, true);
    }

    static boolean electsUncleanly(Topic topic) {
        return topic.configs().containsKey(UNCLEAN_ELECTION);
    }

    static boolean compacts(Topic topic) {
        return topic.configs().containsKey(DELETE_RETENTION_MS);
    }

    static int minIsrOf(Topic topic, int replicaCount) {
        return Math.min(Integer.parseInt(topic.configs().getOrDefault(MIN_ISR, "2")), replicaCount);
    }

    static Flush flushOf(Topic topic) {
        if (!topic.configs().containsKey(FLUSH_MESSAGES)) return Flush.BEFORE_COMMIT;
        return number(topic, FLUSH_MESSAGES) == 1 ? Flush.EVERY_MESSAGE : Flush.IN_BACKGROUND;
    }

    LogConfig logConfig(MetadataImage image, Topic topic) {
        boolean expires = number(topic, RETENTION_BYTES) >= 0 || number(topic, RETENTION_MS) >= 0;
        LogConfig.Builder builder = LogConfig.builder();
        if (flushOf(topic) != Flush.BEFORE_COMMIT) builder.flushMessages(number(topic, FLUSH_MESSAGES));
        if (TieredTopic.isAskedBy(topic))
            builder.tier(new TierConfig(-1, number(topic, LOCAL_RETENTION_BYTES), true, 0, -1));
        return builder.segmentBytes(expires || compacts(topic) || TieredTopic.isAskedBy(topic) ? 768 : 2048)
                .indexIntervalBytes(256)
                .fileDeleteDelayMs(1000)
                .deletes(expires)
                .retentionBytes(number(topic, RETENTION_BYTES))
                .retentionMs(number(topic, RETENTION_MS))
                .compacts(compacts(topic))
                .deleteRetentionMs(Math.max(0, number(topic, DELETE_RETENTION_MS)))
                .build();
    }

    @Override
    public int minIsr(MetadataImage image, Topic topic, int replicaCount) {
        return minIsrOf(topic, replicaCount);
    }

    @Override
    public long leaderRate(MetadataImage image, Topic topic, int partition) {
        return UNLIMITED;
    }

    @Override
    public long followerRate(MetadataImage image, Topic topic, int partition) {
        return UNLIMITED;
    }

    /** Enough to slow a move down, and more than the coordinators write. */
    @Override
    public long balancerRate(MetadataImage image) {
        return 10_000;
    }

    @Override
    public long logDirsRate(MetadataImage image) {
        return 10_000;
    }

    @Override
    public boolean allowsUncleanElection(MetadataImage image, Topic topic) {
        return electsUncleanly(topic);
    }

    @Override
    public int targetReplicas(InternalTopic topic) {
        return 3;
    }

    static long number(Topic topic, String name) {
        return Long.parseLong(topic.configs().getOrDefault(name, "-1"));
    }
}
