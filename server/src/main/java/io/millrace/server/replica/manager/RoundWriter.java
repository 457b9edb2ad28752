package io.millrace.server.replica.manager;

import io.millrace.coordinator.loop.Loop;
import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.WriteBackoff;
import io.millrace.coordinator.metadata.WriteRound;
import io.millrace.coordinator.metadata.image.MetadataImage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Batches metadata writes of one kind into rounds, so that a thousand partitions that need one at the same moment take
 * a few transactions. Each item is planned again after its round, since another writer may have come first. Owned by
 * the metadata loop.
 */
public final class RoundWriter<T> {
    public interface Planner<T> {
        /** Adds the subject's write to the round and returns true, if it needs one in this image. */
        boolean plan(T subject, MetadataImage image, WriteRound round);

        default void onSettled(T subject) {}
    }

    private final MetadataManager metadata;
    private final Loop loop;
    private final Planner<T> planner;
    private final Set<T> requested = new LinkedHashSet<>();
    private boolean busy;

    /** Present if many brokers may write the same keys at once. */
    private @Nullable WriteBackoff backoff;

    private List<T> lastWritten = List.of();

    public RoundWriter(MetadataManager metadata, Loop loop, Planner<T> planner) {
        this.metadata = metadata;
        this.loop = loop;
        this.planner = planner;
    }

    /** Backs off after conflicts. For keys that many brokers write at once, and that are not urgent. */
    RoundWriter<T> withBackoff() {
        backoff = new WriteBackoff(loop);
        return this;
    }

    /** From any thread. */
    public void request(T subject) {
        loop.execute(() -> {
            requested.add(subject);
            if (!busy) loop.execute(this::startRound);
            busy = true;
        });
    }

    private void startRound() {
        loop.checkInLoop();
        MetadataImage image = metadata.image();
        var round = new WriteRound(image, UnaryOperator.identity());
        List<T> written = new ArrayList<>();
        for (T subject : requested) {
            if (planner.plan(subject, image, round)) written.add(subject);
        }
        requested.clear();
        busy = !written.isEmpty();
        if (!busy) return;
        round.settle(metadata, () -> {
            written.forEach(planner::onSettled);
            requested.addAll(written);
            if (backoff == null) startRound();
            else backOff(backoff, written);
        });
    }

    /** An item written in two consecutive rounds lost a conflict in the first. */
    private void backOff(WriteBackoff soFar, List<T> written) {
        backoff = Collections.disjoint(Set.copyOf(lastWritten), written) ? new WriteBackoff(loop) : soFar;
        lastWritten = written;
        backoff.retry(this::startRound);
    }
}
