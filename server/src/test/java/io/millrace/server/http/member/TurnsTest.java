package io.millrace.server.http.member;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

@SuppressWarnings("FutureReturnValueIgnored") // a test reads only the outcomes that it is about
class TurnsTest {
    private final Turns turns = new Turns();
    private final Map<String, CompletableFuture<Void>> begun = new LinkedHashMap<>();

    @Test
    void aSlowLoadIsSharedAndHoldsBackOnlyCommitsOfWhatItLoads() {
        turns.load(step("load"));
        var second = turns.load(step("second load"));
        turns.commit(true, step("rewind"));
        turns.commit(false, step("commit"));
        assertThat(begun.keySet()).containsExactly("load", "commit");

        begun.get("load").completeExceptionally(new IOException("no answer"));

        assertThat(second).isCompletedExceptionally();
        assertThat(begun.keySet()).containsExactly("load", "commit", "rewind");
    }

    @Test
    void aLoadWaitsForEveryEarlierCommitHoweverItEnds() {
        turns.commit(true, step("first"));
        turns.commit(false, step("second"));
        turns.load(step("load"));

        begun.get("second").completeExceptionally(new IOException("no answer"));
        assertThat(begun).doesNotContainKey("load");
        begun.get("first").complete(null);
        assertThat(begun).containsKey("load");
    }

    private Supplier<CompletableFuture<Void>> step(String name) {
        return () -> begun.computeIfAbsent(name, absent -> new CompletableFuture<>());
    }
}
