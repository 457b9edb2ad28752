package io.millrace.server.client.search;

import io.millrace.coordinator.loop.Loop;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import io.millrace.server.common.AsyncSemaphore;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.kafka.common.protocol.Errors;

/**
 * Bounds what all searches on this broker take together: memory, bytes a second, and a share of the processors, which leaves
 * the rest to producers. Reads take longer on a busy machine, so searches slow down there. Owned by the loop.
 */
public final class SearchLimiter {
    private static final int MAX_RUNNING = 4;
    private static final long BYTES_PER_SECOND = 50 << 20;
    private static final int PROCESSOR_PERCENT = 10;
    /** A read that takes longer is waiting for a disk or a network. */
    private static final Duration MAX_WORK_PER_READ = Duration.ofMillis(20);
    /** How much of a quiet spell can be made up for at once, so that a page of records comes without pauses. */
    private static final Duration BURST = Duration.ofMillis(500);

    private final Loop loop;
    private final int processors;
    private final AsyncSemaphore running;
    private long paidUntilNs;

    public SearchLimiter(Loop loop, int processors) {
        this.loop = loop;
        this.processors = processors;
        this.paidUntilNs = loop.nowNs();
        this.running = new AsyncSemaphore(
                loop,
                MAX_RUNNING,
                ClusterClient.RETRY_TIMEOUT,
                () -> new ClusterError(
                        Errors.REQUEST_TIMED_OUT, "This broker is busy with other searches. Try again shortly."));
    }

    <T> CompletableFuture<T> admit(Supplier<CompletableFuture<T>> step) {
        return running.spend(1, step);
    }

    /** Completes in a later task, once the limits allow for these bytes and for the work since {@code startNs}. */
    CompletableFuture<Void> pay(long bytes, long startNs) {
        long nowNs = loop.nowNs();
        long workNs = Math.min(nowNs - startNs, MAX_WORK_PER_READ.toNanos());
        long costNs = Math.max(workNs * 100 / PROCESSOR_PERCENT / processors, bytes * 1_000_000_000 / BYTES_PER_SECOND);
        long owedNs = Math.max(paidUntilNs - nowNs, -BURST.toNanos()) + costNs;
        paidUntilNs = nowNs + owedNs;
        var paid = new CompletableFuture<Void>();
        loop.schedule(Duration.ofNanos(Math.max(0, owedNs)), () -> paid.complete(null));
        return paid;
    }
}
