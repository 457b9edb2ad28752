package io.millrace.server.client;

import io.millrace.coordinator.loop.Loop;
import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.store.StoreTransaction;
import io.millrace.server.common.Futures;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Has the store confirm what the image says of topics. Any client can ask for an unknown topic as often as it likes, so
 * the names that arrive within an interval share a transaction. Owned by {@code loop}. Other threads enter through {@link #confirm}.
 */
final class TopicConfirmations {
    private static final Duration INTERVAL = Duration.ofMillis(20);

    private final MetadataManager metadata;
    private final Loop loop;
    private final Set<String> waiting = new LinkedHashSet<>();
    private CompletableFuture<Void> next = new CompletableFuture<>();
    private boolean paused;

    TopicConfirmations(MetadataManager metadata, Loop loop) {
        this.metadata = metadata;
        this.loop = loop;
    }

    /** Completes once the image shows the topic as the store had it at some time after this call. */
    CompletableFuture<Void> confirm(String name) {
        // No topic has such a name, and it could make the others' transaction too large.
        if (name.length() > TopicAdmin.MAX_NAME_CHARS) return CompletableFuture.allOf();
        return Futures.startOn(loop, () -> add(name));
    }

    private CompletableFuture<Void> add(String name) {
        CompletableFuture<Void> confirmed = next;
        waiting.add(name);
        if (!paused) send();
        return confirmed;
    }

    private void send() {
        paused = !waiting.isEmpty();
        if (!paused) return;
        CompletableFuture<Void> confirmed = next;
        next = new CompletableFuture<>();
        loop.await(
                Futures.inChunks(List.copyOf(waiting), StoreTransaction.MAX_OPERATIONS, this::ask), (done, failure) -> {
                    if (failure == null) confirmed.complete(null);
                    else confirmed.completeExceptionally(Futures.unwrap(failure));
                });
        waiting.clear();
        loop.schedule(INTERVAL, this::send);
    }

    private CompletableFuture<Void> ask(List<String> names) {
        return metadata.update(image -> {
                    var update = new MetadataUpdate(image);
                    names.forEach(update::relyingOnTopic);
                    return update.yielding(true);
                })
                .thenAccept(confirmed -> {});
    }
}
