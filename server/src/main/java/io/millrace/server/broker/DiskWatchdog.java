package io.millrace.server.broker;

import io.millrace.coordinator.runtime.Loop;
import io.millrace.log.disk.Disk;
import io.millrace.log.disk.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Notices a disk that has stopped answering. Appends run on the event loops, so such a broker serves nobody, while its
 * lease, renewed from a thread of its own, would keep others from taking over.
 */
final class DiskWatchdog {
    private static final Logger LOG = LoggerFactory.getLogger(DiskWatchdog.class);
    private static final Duration PROBE_PERIOD = Duration.ofSeconds(2);
    private static final byte PROBE_FORMAT = 1;

    private final Disk disk;
    private final Path probe;
    private final Loop loop;
    private final Duration patience;
    private volatile long answeredNs;

    DiskWatchdog(Disk disk, Path directory, Loop loop, Duration patience) {
        this.disk = disk;
        this.probe = directory.resolve("disk-probe");
        this.loop = loop;
        this.patience = patience;
        this.answeredNs = loop.nowNs();
    }

    void start() {
        loop.repeat(PROBE_PERIOD, this::probe);
    }

    boolean diskResponds() {
        return loop.nowNs() - answeredNs < PROBE_PERIOD.plus(patience).toNanos();
    }

    /** A refusal is an answer too: a full disk still serves reads. */
    private void probe() {
        try (DiskFile file = disk.open(probe)) {
            file.write(ByteBuffer.wrap(new byte[] {PROBE_FORMAT}), 0);
            file.sync();
        } catch (IOException failure) {
            LOG.debug("The disk refused a probe: {}", failure.toString());
        }
        answeredNs = loop.nowNs();
    }
}
