package io.millrace.server.client.search;

import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import io.millrace.server.common.AsyncSemaphore;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.kafka.common.protocol.Errors;

/** Bounds what all searches on this broker take together, in memory and in bytes a second. Owned by the client's loop. */
public final class SearchLimiter {
    private static final int MAX_RUNNING = 4;
    private static final long BYTES_PER_SECOND = 50 << 20;
    /** What may be read at once after a quiet spell. */
    private static final Duration BURST = Duration.ofMillis(40);

    private final ClusterClient client;
    private final AsyncSemaphore running;
    private long paidUntilNs;

    public SearchLimiter(ClusterClient client) {
        this.client = client;
        this.paidUntilNs = client.loop().nowNs();
        this.running = new AsyncSemaphore(
                client.loop(),
                MAX_RUNNING,
                ClusterClient.RETRY_TIMEOUT,
                () -> new ClusterError(
                        Errors.REQUEST_TIMED_OUT, "This broker is busy with other searches. Try again shortly."));
    }

    <T> CompletableFuture<T> admit(Supplier<CompletableFuture<T>> step) {
        return running.spend(1, step);
    }

    /** Completes in a later task, once the rate allows for these bytes. */
    CompletableFuture<Void> pay(long bytes) {
        long nowNs = client.loop().nowNs();
        long owedNs = Math.max(paidUntilNs - nowNs, -BURST.toNanos()) + bytes * 1_000_000_000 / BYTES_PER_SECOND;
        paidUntilNs = nowNs + owedNs;
        return client.pause(Duration.ofNanos(Math.max(0, owedNs)));
    }
}
