package io.millrace.server.simulation;

import io.millrace.coordinator.metadata.Image;
import io.millrace.coordinator.metadata.InternalTopic;
import io.millrace.coordinator.metadata.Topic;
import io.millrace.coordinator.metadata.TopicPolicy;
import io.millrace.log.partition.LogConfig;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.Uuid;

/** The meaning of the two settings that simulated topics have. */
final class TopicRules implements TopicPolicy {
    private static final String MIN_ISR = "min.insync.replicas";
    private static final String FLUSH_MESSAGES = "flush.messages";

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
        Map<String, String> configs = new TreeMap<>(topic.configs());
        configs.put(MIN_ISR, Integer.toString(minIsr));
        return topic.withConfigs(configs);
    }

    static int minIsrOf(Topic topic) {
        return Integer.parseInt(topic.configs().get(MIN_ISR));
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
        return Math.min(minIsrOf(topic), replicaCount);
    }

    @Override
    public boolean allowsUncleanElection(Image image, Topic topic) {
        return false;
    }

    @Override
    public int targetReplicas(InternalTopic topic) {
        return 3;
    }
}
