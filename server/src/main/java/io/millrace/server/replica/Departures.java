package io.millrace.server.replica;

import io.millrace.coordinator.metadata.Departure;
import io.millrace.coordinator.metadata.Image;
import io.millrace.coordinator.metadata.Metadata;
import io.millrace.coordinator.metadata.PartitionKey;
import io.millrace.coordinator.metadata.WriteRound;
import io.millrace.coordinator.runtime.Loop;
import io.millrace.log.directory.LogDirectories;
import io.millrace.log.partition.PartitionId;
import java.io.IOException;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Removes the copies that partitions have moved away from, then takes this broker off the record. On the metadata loop. */
final class Departures {
    private static final Logger LOG = LoggerFactory.getLogger(Departures.class);

    /** What has become of a copy that is recorded as left behind here. No new one may be begun until the record has gone. */
    enum OldCopy {
        /** None is on record. */
        NONE,
        /** Nothing is left to do but to take it off the record. */
        REMOVED,
        /** It could not be removed, for a disk that may hold it is offline. */
        STUCK
    }

    private final int nodeId;
    private final Replicas replicas;
    private final LogDirectories logs;
    private final RoundWriter<PartitionKey> confirmations;

    /** A record can name this broker anew, so only those in here may be confirmed. */
    private final Set<PartitionKey> carriedOut = new HashSet<>();

    Departures(int nodeId, Replicas replicas, LogDirectories logs, Metadata metadata, Loop loop) {
        this.nodeId = nodeId;
        this.replicas = replicas;
        this.logs = logs;
        this.confirmations = new RoundWriter<>(metadata, loop, this::planConfirmation);
    }

    OldCopy oldCopy(Image image, PartitionKey key) {
        if (recorded(image, key).isEmpty()) return OldCopy.NONE;
        return carriedOut.contains(key) ? OldCopy.REMOVED : OldCopy.STUCK;
    }

    void carryOut(Image image, Collection<PartitionKey> keys) {
        Map<PartitionKey, PartitionId> doomed = new LinkedHashMap<>();
        for (PartitionKey key : keys) {
            carriedOut.remove(key);
            recorded(image, key).ifPresent(departure -> {
                // The record is stale if a release that did not know of it has since caught the copy up.
                if (image.partition(key)
                        .filter(state -> state.dependsOn(nodeId))
                        .isPresent()) confirm(key);
                else doomed.put(key, PartitionIds.of(key, departure.topicName()));
            });
        }
        if (doomed.isEmpty()) return;
        doomed.keySet().forEach(replicas::remove);
        List<PartitionId> found = doomed.values().stream().filter(this::isHeld).toList();
        try {
            logs.delete(doomed.values().toArray(PartitionId[]::new));
            doomed.keySet().forEach(this::confirm);
        } catch (IOException failure) {
            LOG.error(
                    "Could not remove partitions that have moved away; a restart tries again: {}", failure.toString());
            if (logs.noneHasFailed())
                found.stream().filter(id -> !isHeld(id)).map(PartitionIds::key).forEach(this::confirm);
        }
    }

    private boolean isHeld(PartitionId id) {
        return logs.holderOf(id).isPresent();
    }

    private void confirm(PartitionKey key) {
        carriedOut.add(key);
        confirmations.request(key);
    }

    private Optional<Departure> recorded(Image image, PartitionKey key) {
        return image.departure(key).filter(departure -> departure.holders().contains(nodeId));
    }

    private boolean planConfirmation(PartitionKey key, Image image, WriteRound round) {
        Optional<Departure> departure = recorded(image, key).filter(unused -> carriedOut.contains(key));
        departure.ifPresent(present -> round.draft().confirmDeparture(key, present, nodeId));
        return departure.isPresent();
    }
}
