package io.millrace.server.broker;

import io.millrace.coordinator.loop.Loop;
import io.millrace.log.directory.LogDirectory;
import io.millrace.log.directory.LogManager;
import io.millrace.log.disk.Disk;
import io.millrace.log.disk.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Notices a disk that has stopped answering, or that refuses a write though it has room.
 *
 * <p>If another disk works, that one is failed and the broker goes on. But appends run on the event loops, and a thread
 * that is waiting for a stuck disk cannot be freed. Such a broker serves nobody, while its lease, renewed from a thread of
 * its own, would keep others from taking over. So it gives the lease up for as long as one of those threads, or its last
 * disk, does not answer.
 */
final class DiskWatchdog {
    private static final Logger LOG = LoggerFactory.getLogger(DiskWatchdog.class);

    private static final Duration PROBE_PERIOD = Duration.ofSeconds(2);
    private static final byte PROBE_FORMAT = 1;
    private static final long AMPLE_BYTES = 8 << 20;

    private final Disk disk;
    private final LogManager logs;
    private final List<Executor> users;
    private final long patienceRounds;
    private final List<Probe> probes = new ArrayList<>();

    private volatile boolean responds = true;

    DiskWatchdog(Disk disk, LogManager logs, List<Executor> users, Duration patience) {
        this.disk = disk;
        this.logs = logs;
        this.users = users;
        this.patienceRounds = patience.dividedBy(PROBE_PERIOD);
    }

    void start(Function<String, Loop> loops) {
        for (LogDirectory directory : logs.opened()) probes.add(new Probe(directory, loops.apply("disk-probe")));
        List<Pulse> pulses = users.stream().map(Pulse::new).toList();
        loops.apply("watchdog").repeat(PROBE_PERIOD, () -> judge(pulses));
    }

    boolean diskResponds() {
        return responds;
    }

    private void judge(List<Pulse> pulses) {
        probes.forEach(probe -> probe.pulse.take());
        List<Probe> stuck =
                probes.stream().filter(probe -> probe.pulse.isOverdue()).toList();
        boolean anyWorks = probes.stream().anyMatch(probe -> probe.directory.isOnline() && !probe.pulse.isOverdue());
        if (anyWorks) stuck.forEach(probe -> probe.directory.fail(new IOException("it has stopped answering")));
        // From the first missed probe on, so that a blocked thread is known by the time its disk is failed.
        if (probes.stream().anyMatch(probe -> probe.pulse.isLate())) pulses.forEach(Pulse::take);
        responds = stuck.isEmpty() || (anyWorks && pulses.stream().noneMatch(Pulse::isOverdue));
    }

    /** Whether an executor still gets to its tasks. One task at a time is outstanding. */
    private final class Pulse {
        private final Executor executor;

        private volatile boolean waiting;
        private int missed;

        Pulse(Executor executor) {
            this.executor = executor;
        }

        /** Counts rounds and not time, so that a process which was paused does not blame its disks. */
        void take() {
            missed = waiting ? missed + 1 : 0;
            if (waiting) return;
            waiting = true;
            executor.execute(() -> waiting = false);
        }

        boolean isLate() {
            return waiting && missed > 0;
        }

        boolean isOverdue() {
            return waiting && missed >= patienceRounds;
        }
    }

    private final class Probe {
        private final LogDirectory directory;
        private final Pulse pulse;

        Probe(LogDirectory directory, Loop loop) {
            this.directory = directory;
            this.pulse = new Pulse(answered -> loop.execute(() -> {
                if (directory.isOnline()) write();
                answered.run();
            }));
        }

        /** A failed write is still a response: a full disk serves reads, and so does a broker's last disk. */
        private void write() {
            try (DiskFile file = disk.open(directory.path().resolve("disk-probe"))) {
                file.write(ByteBuffer.wrap(new byte[] {PROBE_FORMAT}), 0);
                file.sync();
            } catch (IOException failure) {
                LOG.debug("{} refused a probe: {}", directory.path(), failure.toString());
                if (logs.online().size() > 1 && isBroken(failure)) directory.fail(failure);
            }
        }

        /** Failing to open a file that is there may only mean that descriptors have run out. */
        private boolean isBroken(IOException failure) {
            if (failure instanceof NoSuchFileException) return true;
            if (failure instanceof FileSystemException) return false;
            try {
                return directory.usableBytes() >= AMPLE_BYTES;
            } catch (IOException unreadable) {
                return true;
            }
        }
    }
}
