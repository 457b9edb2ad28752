package io.millrace.server.http.member;

import static java.util.concurrent.CompletableFuture.allOf;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Keeps a member's loads of positions apart from its commits. A load that finds no commit may commit the log's end, which
 * would undo a rewind made in between. A load can wait long for a leader, so nothing waits for more than one.
 */
final class Turns {
    private CompletableFuture<Void> loading = completedFuture(null);
    private CompletableFuture<Void> committing = completedFuture(null);

    /** Runs after the commits under way. If a load is under way too, that one stands for this. */
    CompletableFuture<Void> load(Supplier<CompletableFuture<Void>> load) {
        if (loading.isDone()) loading = after(committing, load);
        return loading;
    }

    /** @param ofUnloaded whether it names a partition that has no position yet */
    <T> CompletableFuture<T> commit(boolean ofUnloaded, Supplier<CompletableFuture<T>> commit) {
        CompletableFuture<T> committed = ofUnloaded ? after(loading, commit) : commit.get();
        committing = allOf(committing, committed).exceptionally(failure -> null);
        return committed;
    }

    private static <T> CompletableFuture<T> after(
            CompletableFuture<Void> earlier, Supplier<CompletableFuture<T>> step) {
        return earlier.exceptionally(failure -> null).thenCompose(over -> step.get());
    }
}
