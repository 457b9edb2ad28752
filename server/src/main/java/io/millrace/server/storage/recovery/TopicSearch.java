package io.millrace.server.storage.recovery;

import static io.millrace.server.config.TopicSettings.CLEANUP_POLICY;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.server.storage.recovery.RecoveryInputs.Folders;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.apache.kafka.common.Uuid;

/** Decides which topics exist and with what settings, where the disks may be ahead of every image. */
record TopicSearch(RecoveryInputs inputs, MetadataRebuilder.Settings settings, Consumer<String> notes) {
    /** Under these no record is removed, whatever the brokers' defaults. */
    static final Map<String, String> KEEP_EVERYTHING = Map.of(
            "cleanup.policy",
            "delete",
            "retention.ms",
            "-1",
            "retention.bytes",
            "-1",
            "unclean.leader.election.enable",
            "false");

    List<FoundTopic> run() {
        NavigableSet<String> names = new TreeSet<>(inputs.folders().keySet());
        inputs.newest().topics().forEach(topic -> names.add(topic.name()));
        return names.stream().flatMap(name -> find(name).stream()).toList();
    }

    private Optional<FoundTopic> find(String name) {
        Map<Uuid, Folders> onDisks = inputs.folders().getOrDefault(name, Map.of());
        Optional<Uuid> chosen = choose(name, onDisks);
        for (Uuid id : onDisks.keySet()) {
            if (chosen.equals(Optional.of(id))) continue;
            notes.accept(name + ": the folders of a deleted topic of this name (id " + id
                    + ") are left on the disks, unused.");
        }
        if (chosen.isEmpty() && onDisks.isEmpty())
            notes.accept(name + ": on no disk, so it was deleted, and is left out.");
        return chosen.map(id -> {
            MetadataImage record = inputs.images().stream()
                    .filter(image -> image.topic(id).isPresent())
                    .findFirst()
                    .orElse(MetadataImage.EMPTY);
            return new FoundTopic(
                    id, name, configsOf(name, id, record), record, onDisks.getOrDefault(id, new Folders()));
        });
    }

    /** A name may have had several ids. The present one is on the disk of the broker that followed the metadata furthest. */
    private Optional<Uuid> choose(String name, Map<Uuid, Folders> onDisks) {
        Optional<Topic> recorded = inputs.newest().topic(name);
        if (recorded.isPresent() && inputs.isCurrent()) return recorded.map(Topic::id);
        return onDisks.entrySet().stream()
                .filter(found -> !isKnownDeleted(found.getKey(), found.getValue()))
                .max(Comparator.<Map.Entry<Uuid, Folders>>comparingLong(found -> found.getValue().position)
                        .thenComparing(
                                found -> inputs.newest().topic(found.getKey()).isPresent()))
                .map(Map.Entry::getKey)
                .or(() -> recorded.filter(this::mayBeOnAnUnseenDisk).map(Topic::id));
    }

    /** A deletion does not wait for a broker that the topic had left, but that removal's record outlives the topic. */
    private boolean isKnownDeleted(Uuid id, Folders folders) {
        MetadataImage newest = inputs.newest();
        if (newest.topic(id).isPresent()) return false;
        return newest.deletion(id).isPresent()
                || folders.holders.keySet().stream()
                        .anyMatch(partition -> newest.replicaRemoval(new TopicIdPartition(id, partition))
                                .isPresent());
    }

    private boolean mayBeOnAnUnseenDisk(Topic topic) {
        return topic.partitionKeys()
                .flatMap(key -> inputs.newest().partition(key).orElseThrow().replicas().stream())
                .anyMatch(nodeId -> !inputs.isSurveyed(nodeId));
    }

    private Map<String, String> configsOf(String name, Uuid id, MetadataImage record) {
        Optional<Topic> restored =
                settings == MetadataRebuilder.Settings.BACKUP ? inputs.backup().topic(id) : Optional.empty();
        if (restored.isPresent()) return restored.get().configs();
        Optional<Map<String, String>> recorded = record.topic(id).map(Topic::configs);
        Optional<String> internalPolicy = InternalTopic.named(name).map(InternalTopic::cleanupPolicy);
        if (internalPolicy.isPresent()) return recorded.orElse(Map.of(CLEANUP_POLICY.name(), internalPolicy.get()));
        if (recorded.isPresent() && inputs.isCurrent()) return recorded.get();

        // Retention may have been lengthened since, and the old value would delete records at once.
        notes.accept(
                name + ": keeps every record until you set cleanup.policy, retention.ms and retention.bytes again. "
                        + recorded.map(configs -> "It was last known to have " + new TreeMap<>(configs) + ".")
                                .orElse("Its settings are lost."));
        Map<String, String> configs = new HashMap<>(recorded.orElse(Map.of()));
        configs.putAll(KEEP_EVERYTHING);
        return configs;
    }
}
