package io.millrace.server.api.topic;

import static io.millrace.server.config.BrokerSettings.DEFAULT_REPLICATION_FACTOR;
import static io.millrace.server.config.BrokerSettings.NUM_PARTITIONS;

import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.server.api.ApiError;
import io.millrace.server.api.TopicNames;
import io.millrace.server.api.config.TopicResources;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.TopicConfig;
import io.millrace.server.config.view.TierConfigs;
import io.millrace.server.config.view.TopicDefaults;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableReplicaAssignment;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopicConfig;
import org.apache.kafka.common.protocol.Errors;

/** Validates a request for a new topic, and chooses its replicas. */
public record TopicCreator(BrokerConfig config, TopicDefaults defaults) {
    private static final int USE_DEFAULT = -1;

    public static CreatableTopic withDefaults(String name) {
        return new CreatableTopic().setName(name).setNumPartitions(USE_DEFAULT).setReplicationFactor((short)
                USE_DEFAULT);
    }

    int partitionCount(CreatableTopic asked) {
        if (!asked.assignments().isEmpty()) return asked.assignments().size();
        return asked.numPartitions() == USE_DEFAULT ? config.get(NUM_PARTITIONS) : asked.numPartitions();
    }

    /** Makes the update conditional on the name being free. The caller adds the topic to it. */
    Topic plan(CreatableTopic asked, MetadataImage image, MetadataUpdate update) {
        return plan(asked, Uuid.randomUuid(), image, update);
    }

    public Topic plan(CreatableTopic asked, Uuid id, MetadataImage image, MetadataUpdate update) {
        checkFree(asked.name(), image, update);
        Map<String, String> settings = settings(asked);
        List<List<Integer>> placement = asked.assignments().isEmpty() ? spread(asked, image) : chosen(asked, image);
        int replicaCount = placement.get(0).size();
        TopicConfig resolved = defaults.resolve(image, settings, replicaCount);
        resolved.checkConsistent();
        TierConfigs.check(resolved, /* wasTiered= */ false, config, image);
        return new Topic(id, asked.name(), placement, settings, defaults.minIsr(image, settings, replicaCount));
    }

    /** Chooses the replicas of partitions that are to be added. */
    public static List<List<Integer>> spreadMore(Topic topic, int more, MetadataImage image) {
        int nextTurn = ReplicaAssignments.firstTurn(topic.name()) + topic.partitionCount();
        return ReplicaAssignments.spread(image, more, image.replicationFactor(topic, 0), nextTurn, "Start more.");
    }

    static ApiError collision(String name, String other) {
        return new ApiError(
                Errors.INVALID_TOPIC_EXCEPTION,
                "The topic '" + name + "' collides with '" + other + "': names may not differ only in '.' and '_'.");
    }

    private static void checkFree(String name, MetadataImage image, MetadataUpdate update) {
        TopicNames.checkLegal(name);
        update.relyingOnTopic(name);
        if (image.topic(name).isPresent()) {
            throw new ApiError(Errors.TOPIC_ALREADY_EXISTS, "Topic '" + name + "' already exists.");
        }
        if (InternalTopic.named(TopicNames.unified(name)).isPresent()) {
            throw new ApiError(
                    Errors.INVALID_REQUEST,
                    "The name '" + name + "' is kept for a topic that brokers create when they need it.");
        }
        TopicNames.collision(name, image).ifPresent(other -> {
            update.relyingOnTopic(other);
            throw collision(name, other);
        });
    }

    private static Map<String, String> settings(CreatableTopic asked) {
        Map<String, String> settings = new TreeMap<>();
        for (CreatableTopicConfig setting : asked.configs()) {
            if (setting.value() == null) {
                throw new ApiError(Errors.INVALID_CONFIG, "The setting " + setting.name() + " has no value.");
            }
            settings.put(setting.name(), TopicResources.setting(setting.name()).canonical(setting.value()));
        }
        return settings;
    }

    private List<List<Integer>> spread(CreatableTopic asked, MetadataImage image) {
        boolean byDefault = asked.replicationFactor() == USE_DEFAULT;
        int replicas = byDefault ? config.get(DEFAULT_REPLICATION_FACTOR) : asked.replicationFactor();
        if (replicas < 1) {
            throw new ApiError(
                    Errors.INVALID_REPLICATION_FACTOR,
                    "The replication factor must be 1 or more, or -1 for the default, not " + replicas + ".");
        }
        ReplicaAssignments.checkPartitionCount(partitionCount(asked));
        String fix = byDefault
                ? "Start more, or lower default.replication.factor."
                : "Start more, or ask for fewer replicas.";
        return ReplicaAssignments.spread(
                image, partitionCount(asked), replicas, ReplicaAssignments.firstTurn(asked.name()), fix);
    }

    private static List<List<Integer>> chosen(CreatableTopic asked, MetadataImage image) {
        if (asked.numPartitions() != USE_DEFAULT || asked.replicationFactor() != USE_DEFAULT) {
            throw new ApiError(
                    Errors.INVALID_REQUEST,
                    "With an assignment, the partition count and replication factor must be -1.");
        }
        ReplicaAssignments.checkPartitionCount(asked.assignments().size());
        List<List<Integer>> chosen = new ArrayList<>();
        for (int partition = 0; partition < asked.assignments().size(); partition++) {
            CreatableReplicaAssignment assignment = asked.assignments().find(partition);
            if (assignment == null) {
                throw new ApiError(
                        Errors.INVALID_REPLICA_ASSIGNMENT,
                        "Partitions are numbered from 0 without gaps, and the assignment lacks partition " + partition
                                + ".");
            }
            chosen.add(assignment.brokerIds());
        }
        return ReplicaAssignments.checked(image, chosen, chosen.get(0).size());
    }
}
