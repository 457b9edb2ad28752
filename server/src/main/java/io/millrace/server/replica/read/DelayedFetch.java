package io.millrace.server.replica.read;

import io.millrace.coordinator.loop.Loop;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;

/**
 * A fetch that has not been answered. It reads its partitions on arrival, whenever one of them changes, and when it
 * times out. Owned by the connection's event loop, which hands reads far behind the log end to a disk thread.
 */
final class DelayedFetch {
    /** The most that a new high watermark waits to be sent to a follower. Under load it goes sooner, with records. */
    private static final Duration OFFSETS_LINGER = Duration.ofMillis(10);

    /** How long a fetch that would not wait for new records does wait for old ones from the bucket. */
    private static final Duration DOWNLOAD_WAIT = Duration.ofSeconds(3);

    private enum Phase {
        WAITING,
        ON_DISK,
        DONE
    }

    private final FetchParams params;
    private final FetchSession session;
    private final PartitionReader reader;
    private final FetchReply reply;
    private final Loop loop;
    private final Executor disk;
    private final CompletableFuture<FetchResponseData> result = new CompletableFuture<>();
    private final AtomicBoolean lookScheduled = new AtomicBoolean();

    private Phase phase = Phase.WAITING;
    private Loop.Timer deadline = () -> {};
    private boolean lingering;
    private boolean timeIsUp;
    private boolean abandoned;
    private boolean hasWaitedForDownload;
    private boolean missedLook;

    DelayedFetch(
            FetchParams params,
            FetchSession session,
            PartitionReader reader,
            FetchReply reply,
            Loop loop,
            Executor disk) {
        this.params = params;
        this.session = session;
        this.reader = reader;
        this.reply = reply;
        this.loop = loop;
        this.disk = disk;
    }

    CompletableFuture<FetchResponseData> start() {
        loop.checkInLoop();
        timeIsUp = params.maxWait().isZero() || session.size() == 0;
        session.onWake(this::scheduleCheck);
        look();
        if (phase != Phase.DONE && !lingering && !hasWaitedForDownload && !timeIsUp)
            deadline = loop.schedule(params.maxWait(), this::expire);
        return result;
    }

    void abandon() {
        abandoned = true;
        if (phase == Phase.WAITING) finish();
    }

    /** From any thread. A burst of appends causes only one read. */
    private void scheduleCheck() {
        if (!lookScheduled.compareAndSet(false, true)) return;
        loop.execute(() -> {
            lookScheduled.set(false);
            look();
        });
    }

    private void expire() {
        timeIsUp = true;
        look();
    }

    private void look() {
        loop.checkInLoop();
        missedLook = phase == Phase.ON_DISK;
        if (phase != Phase.WAITING) return;
        Collection<CachedPartition> due = session.due();
        if (!reader.anyIsCold(due)) {
            decide(reader.read(due));
            return;
        }
        phase = Phase.ON_DISK;
        loop.await(CompletableFuture.supplyAsync(() -> readAndWarm(due), disk), (results, failure) -> {
            phase = Phase.WAITING;
            if (failure != null) {
                session.close();
                finish();
                result.completeExceptionally(failure);
            } else if (abandoned) {
                results.forEach(LogReadResult::release);
                finish();
            } else {
                decide(results);
                if (missedLook) look();
            }
        });
    }

    private List<LogReadResult> readAndWarm(Collection<CachedPartition> due) {
        List<LogReadResult> results = reader.read(due);
        try {
            reader.warm(results);
            return results;
        } catch (IOException failure) {
            results.forEach(LogReadResult::release);
            throw new UncheckedIOException(failure);
        }
    }

    /** A client that asks not to wait takes an empty reply to mean that there are no records, so it gets them or an error. */
    private void decide(List<LogReadResult> results) {
        boolean lacksDownload = params.maxWait().isZero()
                && results.stream().anyMatch(LogReadResult::isDownloading)
                && results.stream().allMatch(result -> result.sizeBytes() == 0);
        if (!lacksDownload || session.isEvicted()) {
            answerOrWait(results);
        } else if (!hasWaitedForDownload) {
            hasWaitedForDownload = true;
            timeIsUp = false;
            deadline = loop.schedule(DOWNLOAD_WAIT, this::expire);
        } else if (timeIsUp) {
            answerOrWait(results.stream()
                    .map(result -> result.isDownloading()
                            ? reader.refused(result.cached(), Errors.KAFKA_STORAGE_ERROR)
                            : result)
                    .toList());
        }
    }

    private void answerOrWait(List<LogReadResult> results) {
        if (timeIsUp || areEnough(results) || session.isEvicted()) {
            FetchResponseData response = reply.of(results);
            finish();
            result.complete(response);
            return;
        }
        boolean newOffsets = false;
        for (LogReadResult result : results) {
            newOffsets |= result.cached().hasNewOffsets(result.answer());
            if (!reply.mentions(result) && !result.isWithheld()) session.rest(result.cached());
            result.release();
        }
        if (newOffsets && params.isFollower() && !lingering && params.maxWait().compareTo(OFFSETS_LINGER) > 0) {
            lingering = true;
            deadline.cancel();
            deadline = loop.schedule(OFFSETS_LINGER, this::expire);
        }
    }

    private boolean areEnough(List<LogReadResult> results) {
        long sizeBytes = 0;
        for (LogReadResult result : results) {
            if (result.redirects() || result.hasMore()) return true;
            sizeBytes += result.sizeBytes();
        }
        return sizeBytes >= params.minBytes();
    }

    private void finish() {
        phase = Phase.DONE;
        deadline.cancel();
        if (abandoned) session.close();
        session.release();
        // Nobody reads it, but the request's frame is kept until there is a result.
        if (abandoned) result.complete(new FetchResponseData());
    }
}
