package io.millrace.server.node;

import io.millrace.coordinator.metadata.Delta;
import io.millrace.coordinator.metadata.Image;
import io.millrace.coordinator.metadata.UnusableMetadata;
import io.millrace.log.disk.Disk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stops a broker whose store is another cluster's, emptied or rolled back. Acting on such a store would give out leader
 * epochs and producer ids a second time.
 *
 * <p>The highest revision seen is saved in the background, for a failover must not wait for the disk.
 */
final class Lineage {
    private static final Logger LOG = LoggerFactory.getLogger(Lineage.class);

    private final Home home;
    private final NoteFile file;
    private final Executor diskThreads;
    private final AtomicBoolean saveDue = new AtomicBoolean();
    private volatile long highestRevision;
    private boolean adopted;
    private boolean closed;

    Lineage(Home home, Disk disk, Executor diskThreads) throws IOException {
        this.home = home;
        this.file = new NoteFile(disk, home.path().resolve("metadata-revision"));
        this.diskThreads = diskThreads;
        this.highestRevision = file.read().map(ByteBuffer::getLong).orElse(0L);
    }

    /** On the metadata loop, before anything else sees the image. */
    void check(Delta delta) {
        Image image = delta.after();
        String clusterId = image.clusterId().orElse(null);
        if (clusterId == null) {
            if (home.clusterId().isEmpty()) return;
            throw new UnusableMetadata(
                    "The metadata store is empty, but " + home.path() + " holds data of cluster "
                            + home.clusterId().get()
                            + ". Check etcd.endpoints and etcd.prefix; to start a new cluster, set log.dirs to an empty directory.");
        }
        if (!adopted || !delta.before().clusterId().equals(image.clusterId())) home.adopt(clusterId);
        adopted = true;
        if (image.revision() < highestRevision) {
            throw new UnusableMetadata("The metadata store was rolled back: it is at revision " + image.revision()
                    + " and this broker has seen " + highestRevision + ". Point the broker at the store as it was.");
        }
        highestRevision = image.revision();
        if (saveDue.compareAndSet(false, true)) diskThreads.execute(this::save);
    }

    synchronized void close() {
        if (saveDue.get()) save();
        closed = true;
    }

    private synchronized void save() {
        saveDue.set(false);
        if (closed) return;
        try {
            file.write(out -> out.writeLong(highestRevision));
        } catch (IOException failure) {
            LOG.warn("Could not note the metadata revision: {}", failure.toString());
        }
    }
}
