package io.millrace.server.config.view;

import static io.millrace.server.config.TopicSettings.MIN_INSYNC_REPLICAS;
import static io.millrace.server.config.TopicSettings.UNCLEAN_ELECTION;
import static java.util.stream.Collectors.joining;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.image.TopicPolicy;
import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.log.model.LogConfig;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.BrokerLayers;
import io.millrace.server.config.BrokerSettings;
import io.millrace.server.config.TopicConfig;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Works out what is in force for a topic on this broker. Each call resolves afresh, so keep what a hot path needs. */
public record TopicDefaults(BrokerConfig config) implements TopicPolicy {

    public TopicConfig resolve(MetadataImage image, Topic topic) {
        return resolve(image, topic.configs(), image.replicationFactor(topic, 0));
    }

    /** For a topic that need not exist yet. */
    public TopicConfig resolve(MetadataImage image, Map<String, String> overrides, int replicaCount) {
        return new TopicConfig(new BrokerLayers(config, image), overrides, replicaCount);
    }

    public LogConfig logConfig(MetadataImage image, Topic topic) {
        TopicConfig resolved = resolve(image, topic);
        return LogConfigs.of(
                resolved,
                resolved.broker().get(BrokerSettings.PRODUCER_ID_EXPIRATION_MS),
                image.links().copying(topic).isPresent());
    }

    /** The lines that make Kafka sync more often make Millrace sync less, which a file from Kafka does not mean to. */
    public Optional<String> syncWarning() {
        TopicConfig fromFile = resolve(MetadataImage.EMPTY, Map.of(), 1);
        if (LogConfigs.of(fromFile, 0, /* isLinked= */ false).isSynced()) return Optional.empty();
        return Optional.of(
                "Writes are acknowledged before they are synced to disk. To sync every acks=all write, remove "
                        + Stream.of("log.flush.interval.messages", "log.flush.interval.ms")
                                .filter(name -> config.given(name).isPresent())
                                .collect(joining(" and "))
                        + ".");
    }

    @Override
    public int minIsr(MetadataImage image, Topic topic, int replicaCount) {
        return minIsr(image, topic.configs(), replicaCount);
    }

    public int minIsr(MetadataImage image, Map<String, String> overrides, int replicaCount) {
        return Math.min(resolve(image, overrides, replicaCount).get(MIN_INSYNC_REPLICAS), replicaCount);
    }

    @Override
    public boolean allowsUncleanElection(MetadataImage image, Topic topic) {
        return resolve(image, topic).get(UNCLEAN_ELECTION);
    }

    @Override
    public int targetReplicas(InternalTopic topic) {
        return config.get(
                switch (topic) {
                    case OFFSETS, IDEMPOTENCY_KEYS -> BrokerSettings.OFFSETS_REPLICAS;
                    case TRANSACTIONS -> BrokerSettings.TRANSACTION_REPLICAS;
                });
    }
}
