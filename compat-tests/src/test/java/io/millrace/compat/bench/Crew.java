package io.millrace.compat.bench;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;

/** Gives each blocking client a thread of its own. */
final class Crew {
    static final Executor THREAD_EACH = task -> new Thread(task, "bench-client").start();

    private Crew() {}

    static <T> CompletableFuture<T> start(Supplier<T> work) {
        return CompletableFuture.supplyAsync(work, THREAD_EACH);
    }

    /** Runs all the clients at once, and adds up what they return. */
    static <C> long sum(List<C> clients, ToLongFunction<C> work) {
        var running = clients.stream()
                .map(client -> start(() -> work.applyAsLong(client)))
                .toList();
        return running.stream().mapToLong(CompletableFuture::join).sum();
    }
}
