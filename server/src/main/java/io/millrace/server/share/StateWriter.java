package io.millrace.server.share;

import io.millrace.coordinator.loop.Loop;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Sends one share partition's changes to its coordinator. One write is under way at a time, and all who ask meanwhile share the next. */
final class StateWriter {
    private final Loop loop;
    private final Supplier<CompletableFuture<Errors>> write;
    private final Runnable onFailure;
    private @Nullable CompletableFuture<Errors> next;
    private boolean isWriting;
    private boolean isClosed;

    /** @param onFailure must {@link #close} it, since a change may or may not have been stored */
    StateWriter(Loop loop, Supplier<CompletableFuture<Errors>> write, Runnable onFailure) {
        this.loop = loop;
        this.write = write;
        this.onFailure = onFailure;
    }

    /**
     * Completes on the loop with NONE once every change so far is stored, by a write that begins after this call. So it
     * also shows that nobody had taken the partition over by now. Any other outcome is NOT_LEADER_OR_FOLLOWER.
     */
    CompletableFuture<Errors> store() {
        if (isClosed) return CompletableFuture.completedFuture(Errors.NOT_LEADER_OR_FOLLOWER);
        if (next == null) {
            next = new CompletableFuture<>();
            if (!isWriting) loop.execute(this::writeNext);
            isWriting = true;
        }
        return next;
    }

    void close() {
        isClosed = true;
        CompletableFuture<Errors> unsent = next;
        next = null;
        if (unsent != null) unsent.complete(Errors.NOT_LEADER_OR_FOLLOWER);
    }

    private void writeNext() {
        CompletableFuture<Errors> outcome = next;
        next = null;
        isWriting = outcome != null;
        if (outcome == null) return;
        loop.await(write.get(), (error, failure) -> {
            boolean isStored = error == Errors.NONE;
            if (!isStored) onFailure.run();
            writeNext();
            outcome.complete(isStored ? Errors.NONE : Errors.NOT_LEADER_OR_FOLLOWER);
        });
    }
}
