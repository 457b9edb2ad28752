package io.millrace.server.config;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.ConfigScope;
import io.millrace.coordinator.metadata.record.Reassignment;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.server.config.def.Setting;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;

/** Reads the replication throttles in force on this broker from an image. */
public record ThrottleSettings(BrokerConfig config) implements ThrottleRules {
    private static final String EVERY_REPLICA = "*";

    static boolean isReplicaList(List<String> items) {
        return items.equals(List.of(EVERY_REPLICA)) || items.stream().allMatch(item -> item.matches("\\d+:\\d+"));
    }

    @Override
    public long leaderRate(MetadataImage image, Topic topic, int partition) {
        return lists(topic, TopicSettings.LEADER_THROTTLED_REPLICAS, partition, config.nodeId())
                ? new BrokerLayers(config, image).get(BalanceSettings.LEADER_RATE)
                : UNLIMITED;
    }

    @Override
    public long followerRate(MetadataImage image, Topic topic, int partition) {
        return lists(topic, TopicSettings.FOLLOWER_THROTTLED_REPLICAS, partition, config.nodeId())
                ? new BrokerLayers(config, image).get(BalanceSettings.FOLLOWER_RATE)
                : UNLIMITED;
    }

    @Override
    public long balancerRate(MetadataImage image) {
        return new BrokerLayers(config, image).get(BalanceSettings.BALANCER_RATE);
    }

    @Override
    public long logDirsRate(MetadataImage image) {
        return new BrokerLayers(config, image).get(BalanceSettings.LOG_DIRS_RATE);
    }

    /** For all that this broker fetches from links' sources. */
    public long linkRate(MetadataImage image) {
        return new BrokerLayers(config, image).get(BalanceSettings.LINK_RATE);
    }

    /** The rates that limit a move between two brokers, by setting. Their files are taken to be like this broker's. */
    public Map<String, Long> ofMove(
            MetadataImage image, TopicIdPartition key, Reassignment.Cause cause, int follower, int leader) {
        Topic topic = image.topic(key.topicId()).orElseThrow();
        Map<String, Long> rates = new TreeMap<>();
        BiConsumer<Setting<Long>, Integer> add = (rate, nodeId) -> rates.put(
                rate.name(),
                new BrokerLayers(config, image.configs(ConfigScope.broker(nodeId)), image.configs(ConfigScope.CLUSTER))
                        .get(rate));
        if (cause != Reassignment.Cause.OPERATOR) add.accept(BalanceSettings.BALANCER_RATE, follower);
        else if (lists(topic, TopicSettings.FOLLOWER_THROTTLED_REPLICAS, key.partition(), follower))
            add.accept(BalanceSettings.FOLLOWER_RATE, follower);
        if (lists(topic, TopicSettings.LEADER_THROTTLED_REPLICAS, key.partition(), leader))
            add.accept(BalanceSettings.LEADER_RATE, leader);
        rates.values().removeIf(rate -> rate == UNLIMITED);
        return rates;
    }

    /** A stored list has no spaces, and may be too long to split for each fetch. */
    private static boolean lists(Topic topic, TopicSetting<?> setting, int partition, int nodeId) {
        String list = topic.configs().getOrDefault(setting.name(), "");
        return list.equals(EVERY_REPLICA) || ("," + list + ",").contains("," + partition + ":" + nodeId + ",");
    }
}
