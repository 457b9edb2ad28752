package io.millrace.server.common;

import io.millrace.coordinator.loop.Loop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** A semaphore for steps that complete later, served in order of arrival. Use it on {@code loop}; see {@link #on} for others. */
public final class AsyncSemaphore {
    private final Loop loop;
    private final Permits permits;
    private final Duration patience;
    private final Supplier<Exception> refusal;

    /** A step that has waited for {@code maxWait} fails with what {@code refusal} gives. */
    public AsyncSemaphore(Loop loop, long capacity, Duration maxWait, Supplier<Exception> refusal) {
        this(loop, new Permits(capacity), maxWait, refusal);
    }

    private AsyncSemaphore(Loop loop, Permits permits, Duration maxWait, Supplier<Exception> refusal) {
        this.loop = loop;
        this.permits = permits;
        this.patience = maxWait;
        this.refusal = refusal;
    }

    /** The same permits and the same queue, for steps that run on another loop. */
    public AsyncSemaphore on(Loop other) {
        return new AsyncSemaphore(other, permits, patience, refusal);
    }

    /**
     * Runs {@code step} in a later task, once the permits are free. An amount over the capacity runs alone. The permits
     * are held until the result's callbacks have run, and the tasks that they posted.
     */
    public <T> CompletableFuture<T> spend(long amount, Supplier<CompletableFuture<T>> step) {
        loop.checkInLoop();
        var admitted = new CompletableFuture<Void>();
        Loop.Timer timeout = loop.schedule(patience, () -> giveUp(admitted));
        var result = new CompletableFuture<T>();
        loop.await(admitted, (room, failure) -> {
            timeout.cancel();
            if (failure != null) result.completeExceptionally(failure);
            else take(step, amount, result);
        });
        permits.enqueue(admitted, amount);
        admit();
        return result;
    }

    public boolean isSpent() {
        return permits.isSpent();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // both outcomes are handed on
    private <T> void take(Supplier<CompletableFuture<T>> step, long amount, CompletableFuture<T> result) {
        Futures.attempt(step).whenComplete((value, failure) -> {
            if (failure == null) result.complete(value);
            else result.completeExceptionally(failure);
            loop.execute(() -> {
                permits.release(amount);
                admit();
            });
        });
    }

    private void admit() {
        permits.grant().forEach(admitted -> admitted.complete(null));
    }

    private void giveUp(CompletableFuture<Void> admitted) {
        if (!permits.withdraw(admitted)) return;
        admitted.completeExceptionally(refusal.get());
        admit();
    }

    /** What all loops share. */
    @SuppressWarnings("CollectionUndefinedEquality") // each waiter is known by its own future
    private static final class Permits {
        private final long capacity;
        private final Map<CompletableFuture<Void>, Long> waiters = new LinkedHashMap<>();
        private long used;

        Permits(long capacity) {
            this.capacity = capacity;
        }

        synchronized void enqueue(CompletableFuture<Void> waiter, long amount) {
            waiters.put(waiter, amount);
        }

        /** False if the waiter has its permits already. */
        synchronized boolean withdraw(CompletableFuture<Void> waiter) {
            return waiters.remove(waiter) != null;
        }

        /** Gives permits to the first waiters that there is room for, and returns those. */
        synchronized List<CompletableFuture<Void>> grant() {
            List<CompletableFuture<Void>> granted = new ArrayList<>();
            for (var queue = waiters.entrySet().iterator(); queue.hasNext(); ) {
                var first = queue.next();
                if (used > 0 && used + first.getValue() > capacity) break;
                used += first.getValue();
                granted.add(first.getKey());
                queue.remove();
            }
            return granted;
        }

        synchronized void release(long amount) {
            used -= amount;
        }

        synchronized boolean isSpent() {
            return used >= capacity;
        }
    }
}
