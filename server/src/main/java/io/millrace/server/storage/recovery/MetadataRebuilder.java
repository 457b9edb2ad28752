package io.millrace.server.storage.recovery;

import io.millrace.coordinator.metadata.MetadataSnapshot;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.Link;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.ReplicaRemoval;
import io.millrace.coordinator.metadata.record.StoreGeneration;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Computes the metadata of a new store generation from what is left of the last. It writes nothing.
 *
 * <p>The lost store may have handed out leader epochs and producer ids that no disk shows, so both jump far past the
 * highest found. A coordinator's epoch is its partition's leader epoch, and a broker epoch is based on the store
 * generation.
 *
 * @param notes what the operator should know of the outcome
 */
record MetadataRebuilder(MetadataSnapshot snapshot, List<String> notes) {
    static final int EPOCH_LEAP = 1_000_000;
    static final long PRODUCER_ID_LEAP = 1L << 40;

    /** Where settings, users and ACLs come from. */
    enum Settings {
        NEWEST,
        BACKUP
    }

    /**
     * Plans a recovery.
     *
     * @param absent the brokers whose disks were not surveyed
     * @param present what the store holds now, used only to avoid reusing its epochs and ids
     */
    static MetadataRebuilder of(
            RecoveryInputs inputs, Settings settings, Set<Integer> absent, MetadataImage present, UUID generationId) {
        List<MetadataImage> witnesses =
                Stream.concat(inputs.images().stream(), Stream.of(present)).toList();
        int lastGeneration = highest(
                witnesses.stream().mapToInt(image -> image.generation().number()),
                inputs.surveys().stream().mapToInt(Survey::generation));
        int lastEpoch = highest(
                witnesses.stream().flatMap(RecoveryInputs::partitionsOf).mapToInt(PartitionState::leaderEpoch),
                inputs.surveys().stream().mapToInt(Survey::highestEpoch));
        long nextProducerId = witnesses.stream()
                .mapToLong(MetadataImage::nextProducerId)
                .max()
                .orElseThrow();
        // Each earlier generation may have jumped too, whether or not an image of it is left.
        int epoch = Math.addExact(Math.max(lastEpoch, lastGeneration * EPOCH_LEAP), EPOCH_LEAP);

        var snapshot = new MetadataSnapshot(
                        inputs.clusterId().orElseThrow(), new StoreGeneration(lastGeneration + 1, generationId))
                .putSettings(settings == Settings.BACKUP ? inputs.backup() : inputs.newest())
                .putLinks(inputs.newest())
                .putLogouts(inputs.newest())
                .putBucket(inputs.newest());
        // A backup may be older than a format that the disks already hold.
        witnesses.forEach(image -> snapshot.raiseFeatures(image.features()));
        snapshot.putNextProducerId(Math.max(nextProducerId, lastGeneration * PRODUCER_ID_LEAP) + PRODUCER_ID_LEAP);
        // An admission names a broker's disks. A stale one would have a good log treated as lost with a replaced disk.
        if (inputs.isCurrent()) {
            inputs.newest().brokers().admitted().stream()
                    .filter(broker -> absent.contains(broker.nodeId()))
                    .forEach(snapshot::putAdmission);
        }

        List<String> notes = new ArrayList<>();
        for (Link link : inputs.newest().links().all()) {
            if (inputs.isCurrent() || link.ended()) continue;
            notes.add("The link " + link.name()
                    + " is as it was last known. Fail over the topics that were promoted since.");
        }
        for (FoundTopic found : new TopicSearch(inputs, settings, notes::add).run()) {
            List<PartitionState> states = found.partitions(inputs, absent, epoch);
            List<List<Integer>> placement =
                    states.stream().map(PartitionState::replicas).toList();
            snapshot.putTopic(
                    new Topic(found.id(), found.name(), placement, found.configs(), found.initialMinIsr()),
                    inputs.newest(),
                    epoch);
            for (int partition = 0; partition < states.size(); partition++) {
                var key = new TopicIdPartition(found.id(), partition);
                snapshot.putPartition(key, states.get(partition));
                List<Integer> departed = found.departed(partition, inputs);
                if (!departed.isEmpty()) snapshot.putReplicaRemoval(key, new ReplicaRemoval(found.name(), departed));
            }
            long waiting = states.stream()
                    .filter(state -> state.lastSufficientIsr().stream().anyMatch(absent::contains))
                    .count();
            if (waiting > 0) {
                notes.add(found.name() + ": " + waiting + " of " + states.size()
                        + " partitions may have records that only the"
                        + " brokers left out hold. They wait for those brokers, or for an unclean election.");
            }
        }
        return new MetadataRebuilder(snapshot, notes);
    }

    private static int highest(IntStream some, IntStream others) {
        return IntStream.concat(some, others).max().orElse(0);
    }
}
