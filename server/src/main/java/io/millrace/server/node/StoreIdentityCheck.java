package io.millrace.server.node;

import io.millrace.coordinator.metadata.image.MetadataDelta;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.image.SeenRevisions;
import io.millrace.coordinator.metadata.record.StoreGeneration;
import io.millrace.coordinator.metadata.record.UnusableMetadata;
import io.millrace.log.disk.Disk;
import io.millrace.server.storage.datadir.HomeDirectory;
import io.millrace.server.storage.datadir.StoreNotes;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.Executor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stops a broker whose store is another cluster's, emptied or rolled back. Acting on such a store would give out leader
 * epochs and producer ids a second time, and bring back old settings. Only a later {@link StoreGeneration} may start its revisions again.
 *
 * <p>A change whose undoing could remove records is on disk before the broker acts on it: an old retention would delete
 * them, and an old ISR would elect a replica that lacks them. Other changes are recorded in the background.
 */
final class StoreIdentityCheck {
    private static final Logger LOG = LoggerFactory.getLogger(StoreIdentityCheck.class);
    private static final String RECOVER = "see `millrace metadata recover --help`";

    private final int nodeId;
    private final HomeDirectory home;
    private final StoreNotes notes;
    private final SeenWriter writer;
    private final int sealedIn;
    private StoreGeneration generation;
    private long highestPosition;
    private SeenRevisions seen;

    StoreIdentityCheck(int nodeId, HomeDirectory home, Disk disk, Executor diskThreads) throws IOException {
        this.nodeId = nodeId;
        this.home = home;
        this.notes = new StoreNotes(disk, home);
        this.writer = new SeenWriter(notes.seenFiles(), diskThreads);
        this.sealedIn = notes.sealedIn();
        this.generation = notes.generation();
        this.highestPosition = notes.position();
        this.seen = notes.seen();
    }

    /** On the metadata loop, before anything else sees the image. */
    void check(MetadataDelta delta) {
        MetadataImage image = delta.after();
        String clusterId = image.clusterId().orElse(null);
        if (clusterId == null) {
            if (home.clusterId().isEmpty()) return;
            throw new UnusableMetadata("The metadata store is empty, but " + home.path() + " holds data of cluster "
                    + home.clusterId().get() + ". Check etcd.endpoints and etcd.prefix. If the store is lost, "
                    + RECOVER
                    + "; to start a new cluster, set log.dirs to an empty directory.");
        }
        boolean isFirst = !delta.before().clusterId().equals(image.clusterId());
        if (isFirst) home.adopt(clusterId);
        follow(image.generation());
        checkNotRolledBack(delta);
        if (isFirst) noteHome(image);
        highestPosition = image.position();
        seen = seen.after(delta, nodeId);
        if (delta.touchesSettings() || delta.shrinksIsrLedBy(nodeId) || delta.movesTierPointerOf(nodeId))
            writer.writeAndWait(seen);
        else writer.writeInBackground(seen);
    }

    void close() {
        writer.close();
    }

    private void checkNotRolledBack(MetadataDelta delta) {
        MetadataImage image = delta.after();
        if (image.position() < highestPosition) {
            throw rolledBack("it is at revision " + image.revision() + " and this broker has seen "
                    + (highestPosition - generation.position(0)));
        }
        Optional<String> undone = seen.undoneIn(image).or(() -> SeenRevisions.undoneBy(delta));
        if (undone.isPresent()) {
            // A key may hold a name that a client chose.
            String key = undone.get().replaceAll("\\p{Cntrl}", "?");
            throw rolledBack("it lacks a change to " + key + " that this broker has seen");
        }
    }

    private static UnusableMetadata rolledBack(String evidence) {
        return new UnusableMetadata("The metadata store was rolled back: " + evidence
                + ". Point the broker at the store as it was, or " + RECOVER + ".");
    }

    private void follow(StoreGeneration present) {
        if (present.number() <= sealedIn) {
            throw new UnusableMetadata(home.path() + " was surveyed for a recovery that this store has not had. Finish"
                    + " `millrace metadata recover`, or call it off: discard the survey and delete " + StoreNotes.SEAL
                    + " from each data directory.");
        }
        if (present.equals(generation)) return;
        if (present.number() <= generation.number()) {
            throw new UnusableMetadata(
                    "The metadata store was rolled back or replaced: it lacks the last recovery or move that"
                            + " this broker took part in. Check etcd.endpoints and etcd.prefix, or survey every broker again and "
                            + RECOVER + ".");
        }
        try {
            notes.enter(present);
        } catch (IOException failure) {
            throw new UnusableMetadata(
                    "Cannot note in " + home.path() + " that the metadata store is a new one: " + failure);
        }
        generation = present;
    }

    private void noteHome(MetadataImage image) {
        try {
            notes.noteHome(image.position());
        } catch (IOException failure) {
            LOG.warn("Could not note the metadata revision in {}: {}", home.path(), failure.toString());
        }
    }
}
