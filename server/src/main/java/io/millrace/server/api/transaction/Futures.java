package io.millrace.server.api.transaction;

import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** For requests whose entries are answered side by side. */
final class Futures {
    private Futures() {}

    /** The answers, in the order of their entries. */
    static <E, A> CompletableFuture<List<A>> all(Collection<E> entries, Function<E, CompletableFuture<A>> serve) {
        List<CompletableFuture<A>> answers = entries.stream().map(serve).toList();
        return CompletableFuture.allOf(answers.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> answers.stream().map(CompletableFuture::join).toList());
    }
}
