package io.millrace.server.link.sync;

import io.millrace.coordinator.loop.Loop;
import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.metadata.UpdateResult;
import io.millrace.coordinator.metadata.record.LinkFinding;
import io.millrace.coordinator.metadata.record.LinkReport;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * While this broker is the controller, it repeats one link's {@link LinkSync} and stores a {@link LinkReport}, from which
 * any broker can show the link's state. Owned by the link's loop.
 */
public final class LinkMonitor {
    private static final Duration MIN_PAUSE = Duration.ofSeconds(1);
    private static final Duration MAX_PAUSE = Duration.ofSeconds(30);

    /** A large link spends at most a fifth of its time on passes. */
    private static final int PAUSE_PER_PASS = 4;

    private static final long REPORT_PERIOD_MS = 5_000;
    private static final long REPORT_GRACE_MS = 30_000;

    /** The ends that a topic had on the source at some time. */
    private record Target(long atMs, List<CopyProgress.Row> rows) {}

    private final LinkSession session;
    private final Loop loop;

    /** By topic, the oldest that has not been reached. */
    private Map<String, Target> targets = Map.of();

    private long reportedAtMs;
    private boolean closed;

    public LinkMonitor(LinkSession session) {
        this.session = session;
        this.loop = session.loop();
        loop.execute(this::startPass);
    }

    public void close() {
        closed = true;
    }

    private void startPass() {
        loop.checkInLoop();
        if (closed) return;
        if (session.image().controllerId().orElse(-1) != session.local().nodeId()) {
            targets = Map.of();
            reportedAtMs = 0;
            loop.schedule(MIN_PAUSE, this::startPass);
            return;
        }
        long startNs = loop.nowNs();
        loop.await(CopyProgress.read(session), (progress, unreachable) -> {
            if (unreachable != null) {
                LinkReport last = session.image().links().report(session.link());
                endPass(
                        new LinkReport(
                                validUntil(MIN_PAUSE),
                                last.lastContactMs(),
                                last.lag(),
                                /* isLagCurrent= */ false,
                                0,
                                List.of(LinkSync.problemOf(unreachable)),
                                List.of()),
                        MIN_PAUSE);
                return;
            }
            loop.await(
                    LinkSync.run(session, progress, LinkSync.Mode.FOLLOW, caughtUpTimes(progress)), (sync, never) -> {
                        Duration pause = Duration.ofNanos(Math.max(
                                MIN_PAUSE.toNanos(),
                                Math.min(PAUSE_PER_PASS * (loop.nowNs() - startNs), MAX_PAUSE.toNanos())));
                        endPass(reportOf(progress, sync, pause), pause);
                    });
        });
    }

    private Map<String, Long> caughtUpTimes(CopyProgress progress) {
        Map<String, Long> times = new HashMap<>();
        Map<String, Target> next = new HashMap<>();
        progress.byTopic().forEach((topic, rows) -> {
            var now = new Target(progress.atMs(), rows);
            Target earlier = targets.getOrDefault(topic, now);
            if (hasReached(now, rows)) times.put(topic, now.atMs);
            else if (hasReached(earlier, rows)) times.put(topic, earlier.atMs);
            boolean isReachable = earlier.rows.size() == rows.size()
                    && CopyProgress.sizeOf(earlier.rows).isPresent();
            next.put(topic, times.containsKey(topic) || !isReachable ? now : earlier);
        });
        targets = next;
        return times;
    }

    private static boolean hasReached(Target target, List<CopyProgress.Row> rows) {
        return target.rows.size() == rows.size()
                && IntStream.range(0, rows.size()).allMatch(index -> {
                    CopyProgress.Range source = target.rows.get(index).source();
                    CopyProgress.Range copy = rows.get(index).copy();
                    return source != null && copy != null && copy.end() >= source.end();
                });
    }

    private LinkReport reportOf(CopyProgress progress, LinkSync sync, Duration pause) {
        LinkReport last = session.image().links().report(session.link());
        OptionalLong lag = progress.lag();
        long elapsedMs = Math.max(1, progress.atMs() - last.lastContactMs());
        long rate = lag.isPresent() && last.isLagCurrent()
                ? Math.max(0, (last.lag() - lag.getAsLong()) * 1000 / elapsedMs)
                : 0;
        return new LinkReport(
                validUntil(pause.plusMillis(loop.nowEpochMs() - progress.atMs())),
                progress.atMs(),
                lag.orElse(last.lag()),
                lag.isPresent(),
                rate,
                LinkFinding.shortened(progress.findings().stream()),
                LinkFinding.shortened(sync.findings().stream()));
    }

    private long validUntil(Duration untilNextReport) {
        return loop.nowEpochMs() + 2 * untilNextReport.toMillis() + REPORT_GRACE_MS;
    }

    private void endPass(LinkReport report, Duration pause) {
        LinkReport last = session.image().links().report(session.link());
        boolean hasChanged = report.isLagCurrent() != last.isLagCurrent()
                || (report.lag() == 0) != (last.lag() == 0)
                || (report.catchUpPerSecond() == 0) != (last.catchUpPerSecond() == 0)
                || !report.progressFindings().equals(last.progressFindings())
                || !report.syncFindings().equals(last.syncFindings());
        if (closed || (!hasChanged && loop.nowEpochMs() - reportedAtMs < REPORT_PERIOD_MS)) {
            loop.schedule(pause, this::startPass);
            return;
        }
        reportedAtMs = loop.nowEpochMs();
        CompletableFuture<Boolean> stored = session.metadata()
                .update(image -> image.links().active(session.link()).isEmpty()
                        ? UpdateResult.none(false)
                        : new MetadataUpdate(image)
                                .putLinkReport(session.link(), report)
                                .yielding(true));
        loop.await(stored, (done, leftToTheNextPass) -> loop.schedule(pause, this::startPass));
    }
}
