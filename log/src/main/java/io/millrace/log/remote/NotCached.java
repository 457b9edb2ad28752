package io.millrace.log.remote;

import java.util.concurrent.CompletableFuture;

/** What was asked for is being downloaded, or waits for room in the cache. */
public final class NotCached extends Exception {
    private final transient CompletableFuture<Void> retry;

    NotCached(CompletableFuture<Void> retry) {
        super(null, null, false, false);
        this.retry = retry;
    }

    /** Completes, on any thread, when it is worth asking again. It never fails. */
    public CompletableFuture<Void> retry() {
        return retry;
    }
}
