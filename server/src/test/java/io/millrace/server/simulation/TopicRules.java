package io.millrace.server.simulation;

import io.millrace.coordinator.metadata.Image;
import io.millrace.coordinator.metadata.InternalTopic;
import io.millrace.coordinator.metadata.Topic;
import io.millrace.coordinator.metadata.TopicPolicy;
import io.millrace.log.partition.LogConfig;
import io.millrace.server.replica.ThrottleRules;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.Uuid;

/** The meaning of the few settings that simulated topics have. */
final class TopicRules implements TopicPolicy, ThrottleRules {
    private static final String MIN_ISR = "min.insync.replicas";
    private static final String FLUSH_MESSAGES = "flush.messages";

    private static final String UNCLEAN_ELECTION = "unclean.leader.election.enable";

    enum Flush {
        IN_BACKGROUND,
        EVERY_MESSAGE
    }

    static Topic topic(Uuid id, String name, List<List<Integer>> placement, int minIsr, Flush flush) {
        long flushMessages = flush == Flush.EVERY_MESSAGE ? 1 : Long.MAX_VALUE;
        var configs = Map.of(MIN_ISR, Integer.toString(minIsr), FLUSH_MESSAGES, Long.toString(flushMessages));
        return new Topic(id, name, placement, configs, minIsr);
    }

    static Topic withMinIsr(Topic topic, int minIsr) {
        return with(topic, MIN_ISR, Integer.toString(minIsr));
    }

    static Topic withUncleanElections(Topic topic) {
        return with(topic, UNCLEAN_ELECTION, "true");
    }

    static boolean electsUncleanly(Topic topic) {
        return topic.configs().containsKey(UNCLEAN_ELECTION);
    }

    static int minIsrOf(Topic topic, int replicaCount) {
        return Math.min(Integer.parseInt(topic.configs().get(MIN_ISR)), replicaCount);
    }

    static boolean syncsEveryMessage(Topic topic) {
        return topic.configs().get(FLUSH_MESSAGES).equals("1");
    }

    LogConfig logConfig(Image image, Topic topic) {
        return LogConfig.builder()
                .segmentBytes(2048)
                .indexIntervalBytes(256)
                .fileDeleteDelayMs(1000)
                .flushMessages(Long.parseLong(topic.configs().get(FLUSH_MESSAGES)))
                .build();
    }

    @Override
    public int minIsr(Image image, Topic topic, int replicaCount) {
        return minIsrOf(topic, replicaCount);
    }

    @Override
    public long leaderRate(Image image, Topic topic, int partition) {
        return UNLIMITED;
    }

    @Override
    public long followerRate(Image image, Topic topic, int partition) {
        return UNLIMITED;
    }

    /** A few batches a second. */
    @Override
    public long balancerRate(Image image) {
        return 2000;
    }

    @Override
    public boolean allowsUncleanElection(Image image, Topic topic) {
        return electsUncleanly(topic);
    }

    @Override
    public int targetReplicas(InternalTopic topic) {
        return 3;
    }

    private static Topic with(Topic topic, String name, String value) {
        Map<String, String> configs = new TreeMap<>(topic.configs());
        configs.put(name, value);
        return topic.withConfigs(configs);
    }
}
