package io.millrace.server.api;

import static io.millrace.server.config.BrokerSettings.OFFSETS_PARTITIONS;
import static io.millrace.server.config.BrokerSettings.OFFSETS_SEGMENT_BYTES;
import static io.millrace.server.config.BrokerSettings.TRANSACTION_MIN_ISR;
import static io.millrace.server.config.BrokerSettings.TRANSACTION_PARTITIONS;
import static io.millrace.server.config.BrokerSettings.TRANSACTION_SEGMENT_BYTES;
import static io.millrace.server.config.TopicSettings.CLEANUP_POLICY;
import static io.millrace.server.config.TopicSettings.COMPRESSION_TYPE;
import static io.millrace.server.config.TopicSettings.MIN_INSYNC_REPLICAS;
import static io.millrace.server.config.TopicSettings.RETENTION_BYTES;
import static io.millrace.server.config.TopicSettings.RETENTION_MS;
import static io.millrace.server.config.TopicSettings.SEGMENT_BYTES;
import static io.millrace.server.config.TopicSettings.SEGMENT_MS;
import static io.millrace.server.config.TopicSettings.UNCLEAN_ELECTION;

import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.metadata.UpdateResult;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.image.ReplicaPlacer;
import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.view.TopicDefaults;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Uuid;

/** Creates the internal topics on first use, on the brokers that are there. The controller adds replicas later. */
public record InternalTopics(BrokerConfig config, MetadataManager metadata) {
    private static final int IDEMPOTENCY_KEY_PARTITIONS = 12;

    /**
     * Completes with an image that has the topic, unless no broker is live to hold it. Fails if the store does not answer.
     */
    public CompletableFuture<MetadataImage> ensure(InternalTopic topic) {
        MetadataImage image = metadata.image();
        return image.topic(topic.topicName()).isPresent()
                ? CompletableFuture.completedFuture(image)
                : metadata.update(latest -> create(latest, topic)).thenApply(created -> metadata.image());
    }

    private UpdateResult<Boolean> create(MetadataImage image, InternalTopic topic) {
        var defaults = new TopicDefaults(config);
        var placer = new ReplicaPlacer(image.brokers());
        int replicas = Math.min(defaults.targetReplicas(topic), placer.liveBrokers());
        if (replicas == 0 || image.topic(topic.topicName()).isPresent()) return UpdateResult.none(false);
        int partitions = switch (topic) {
            case OFFSETS -> config.get(OFFSETS_PARTITIONS);
            case TRANSACTIONS -> config.get(TRANSACTION_PARTITIONS);
            case IDEMPOTENCY_KEYS -> IDEMPOTENCY_KEY_PARTITIONS;
        };
        Map<String, String> settings = settings(topic);
        var created = new Topic(
                Uuid.randomUuid(),
                topic.topicName(),
                placer.spread(partitions, replicas, 0),
                settings,
                defaults.minIsr(image, settings, replicas));
        return new MetadataUpdate(image).putTopic(created).yielding(true);
    }

    private Map<String, String> settings(InternalTopic topic) {
        Map<String, String> settings = new TreeMap<>(Map.of(CLEANUP_POLICY.name(), topic.cleanupPolicy()));
        switch (topic) {
            case OFFSETS -> {
                settings.put(COMPRESSION_TYPE.name(), "producer");
                settings.put(
                        SEGMENT_BYTES.name(), config.get(OFFSETS_SEGMENT_BYTES).toString());
            }
            case TRANSACTIONS -> {
                settings.put(COMPRESSION_TYPE.name(), "uncompressed");
                settings.put(
                        SEGMENT_BYTES.name(),
                        config.get(TRANSACTION_SEGMENT_BYTES).toString());
                settings.put(UNCLEAN_ELECTION.name(), "false");
                config.find(TRANSACTION_MIN_ISR)
                        .ifPresent(min -> settings.put(MIN_INSYNC_REPLICAS.name(), min.toString()));
            }
            case IDEMPOTENCY_KEYS -> {
                // Well past a key's lifetime, so that a new replica learns every key from the records.
                String hourMs = String.valueOf(Duration.ofHours(1).toMillis());

                settings.put(COMPRESSION_TYPE.name(), "producer");
                settings.put(RETENTION_MS.name(), hourMs);
                settings.put(RETENTION_BYTES.name(), "-1");
                settings.put(SEGMENT_MS.name(), hourMs);
                settings.put(UNCLEAN_ELECTION.name(), "false");
            }
        }
        return settings;
    }
}
