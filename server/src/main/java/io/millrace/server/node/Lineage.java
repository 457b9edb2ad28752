package io.millrace.server.node;

import io.millrace.coordinator.metadata.Delta;
import io.millrace.coordinator.metadata.Era;
import io.millrace.coordinator.metadata.Image;
import io.millrace.coordinator.metadata.UnusableMetadata;
import io.millrace.log.disk.Disk;
import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stops a broker whose store is another cluster's, emptied or rolled back. Acting on such a store would give out leader
 * epochs and producer ids a second time. Only a later {@link Era} may start its revisions again.
 *
 * <p>The highest position seen is saved in the background, for a failover must not wait for the disk.
 */
final class Lineage {
    private static final Logger LOG = LoggerFactory.getLogger(Lineage.class);
    private static final String RECOVER = "see `millrace metadata recover --help`";

    private final Home home;
    private final StoreNotes notes;
    private final Executor diskThreads;
    private final AtomicBoolean saveDue = new AtomicBoolean();
    private final int sealedIn;
    private Era era;
    private volatile long highestPosition;
    private boolean adopted;
    private boolean closed;
    private boolean lastSaveFailed;

    Lineage(Home home, Disk disk, Executor diskThreads) throws IOException {
        this.home = home;
        this.notes = new StoreNotes(disk, home.path());
        this.diskThreads = diskThreads;
        this.sealedIn = notes.sealedIn().orElse(-1);
        this.era = notes.era();
        this.highestPosition = notes.position();
    }

    /** On the metadata loop, before anything else sees the image. */
    void check(Delta delta) {
        Image image = delta.after();
        String clusterId = image.clusterId().orElse(null);
        if (clusterId == null) {
            if (home.clusterId().isEmpty()) return;
            throw new UnusableMetadata("The metadata store is empty, but " + home.path() + " holds data of cluster "
                    + home.clusterId().get() + ". Check etcd.endpoints and etcd.prefix. If the store is lost, "
                    + RECOVER
                    + "; to start a new cluster, set log.dirs to an empty directory.");
        }
        if (!adopted || !delta.before().clusterId().equals(image.clusterId())) home.adopt(clusterId);
        adopted = true;
        follow(image.era());
        if (image.position() < highestPosition) {
            throw new UnusableMetadata("The metadata store was rolled back: it is at revision " + image.revision()
                    + " and this broker has seen " + (highestPosition - era.position(0))
                    + ". Point the broker at the store as it was, or " + RECOVER + ".");
        }
        highestPosition = image.position();
        if (saveDue.compareAndSet(false, true)) diskThreads.execute(this::save);
    }

    synchronized void close() {
        if (saveDue.get() || lastSaveFailed) save();
        closed = true;
    }

    private void follow(Era present) {
        if (present.number() <= sealedIn) {
            throw new UnusableMetadata(home.path() + " was surveyed for a recovery that this store has not had. Finish"
                    + " `millrace metadata recover`, or call it off: discard the survey and delete " + notes.sealPath()
                    + ".");
        }
        if (present.equals(era)) return;
        if (present.number() <= era.number()) {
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
        era = present;
    }

    private synchronized void save() {
        saveDue.set(false);
        if (closed) return;
        try {
            notes.notePosition(highestPosition);
            lastSaveFailed = false;
        } catch (IOException failure) {
            if (!lastSaveFailed) LOG.warn("Could not note the metadata revision: {}", failure.toString());
            lastSaveFailed = true;
        }
    }
}
