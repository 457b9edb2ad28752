package io.millrace.log.directory;

import io.millrace.log.partition.LogUpkeep;
import java.io.IOException;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps short what a recovery would have to read, and looks only at logs that have changed.
 *
 * <p>A log is checkpointed when its changes are as old as Linux lets dirty pages get anyway, so the sync finds most of the
 * work done and adds little to the disk's load. Only a directory that takes in more than its limit in that time is
 * pressed sooner.
 */
final class BackgroundFlush {
    private static final Logger LOG = LoggerFactory.getLogger(BackgroundFlush.class);
    private static final long MAX_AGE_MS = 30_000;
    private static final long MAX_TAIL_BYTES = 8L << 30;

    /** Few enough that {@code flush.ms} is not kept waiting when thousands come of age together. */
    private static final int CHECKPOINTS_PER_ROUND = 64;

    private final Queue<LogUpkeep> announced = new ConcurrentLinkedQueue<>();

    /** Roughly the longest waiting first. */
    private final Set<LogUpkeep> changed = new LinkedHashSet<>();

    private long quietUntilMs;

    private interface Step {
        void run() throws IOException;
    }

    void watch(LogUpkeep log) {
        announced.add(log);
    }

    synchronized void run(long nowMs) {
        for (LogUpkeep log = announced.poll(); log != null; log = announced.poll()) {
            changed.remove(log);
            changed.add(log);
        }
        changed.removeIf(log -> !log.hasChanges());
        for (LogUpkeep log : changed) attempt(log, () -> log.flushIfDue(nowMs), nowMs);

        if (changed.stream().mapToLong(LogUpkeep::tailBytes).sum() > MAX_TAIL_BYTES) {
            changed.stream()
                    .max(Comparator.comparingLong(LogUpkeep::tailBytes))
                    .ifPresent(log -> attempt(log, log::checkpoint, nowMs));
        }
        changed.stream()
                .filter(log -> nowMs - log.changedSinceMs() >= MAX_AGE_MS)
                .limit(CHECKPOINTS_PER_ROUND)
                .forEach(log -> attempt(log, log::checkpoint, nowMs));
    }

    /** A failed sync has already taken the directory offline. Anything else, such as a full disk, is tried again later. */
    private void attempt(LogUpkeep log, Step step, long nowMs) {
        try {
            step.run();
        } catch (IOException e) {
            if (!log.hasChanges() || nowMs < quietUntilMs) return;
            quietUntilMs = nowMs + MAX_AGE_MS;
            LOG.warn("Could not flush or checkpoint {}: {}", log.log(), e.toString());
        }
    }
}
