package io.millrace.server.replica.tier;

import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.metadata.image.MetadataImage;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * On the controller, removes the objects of topics that were deleted or had remote storage turned off. It looks again in
 * every sweep, since an upload may have landed later. A topic that the metadata merely does not know is never touched. Owned
 * by the metadata loop.
 */
final class TopicPurger {
    private static final Logger LOG = LoggerFactory.getLogger(TopicPurger.class);

    private final TierContext context;

    /** The folders that have a record of their deletion in the bucket, and are yet to be emptied. */
    private final Set<String> marked = new LinkedHashSet<>();

    private boolean busy;
    private long sweepDueNs;

    TopicPurger(TierContext context) {
        this.context = context;
        this.sweepDueNs = context.loop().nowNs();
    }

    void review() {
        MetadataImage image = context.image();
        if (busy || !image.isController(context.self())) return;
        UUID token = TierContext.tokenIn(image);

        Optional<String> unmarked = image.tiers().deletions().stream()
                .filter(tierId -> !marked.contains(tierId))
                .findFirst();
        if (unmarked.isPresent()) {
            run(
                    () -> {
                        context.catalog()
                                .markDeleted(unmarked.get(), context.owners().require(token), image.position());
                        return unmarked.get();
                    },
                    marked::add);
        } else if (!marked.isEmpty()) {
            purge(marked.iterator().next(), token);
        } else if (context.loop().nowNs() - sweepDueNs >= 0) {
            run(
                    () -> {
                        context.owners().require(token);
                        return context.catalog().tidy();
                    },
                    deleted -> {
                        marked.addAll(deleted);
                        sweepDueNs = context.loop().nowNs()
                                + context.remote().sweepPeriod().toNanos();
                    });
        }
    }

    private void purge(String tierId, @Nullable UUID token) {
        // A recovery from stale metadata can bring a deleted topic back.
        if (context.image().tiers().isLive(tierId)) {
            marked.remove(tierId);
            return;
        }
        run(
                () -> {
                    context.owners().require(token);
                    return context.catalog().purge(tierId);
                },
                isEmpty -> {
                    if (!isEmpty) return;
                    marked.remove(tierId);
                    if (!context.image().tiers().deletions().contains(tierId)) return;
                    await(
                            context.metadata()
                                    .update(image -> new MetadataUpdate(image)
                                            .confirmTierDeletion(tierId)
                                            .yielding(true)),
                            done -> {});
                });
    }

    private <T> void run(BucketJobs.Job<T> job, Consumer<T> next) {
        await(context.inBackground(job), next);
    }

    private <T> void await(CompletableFuture<T> work, Consumer<T> next) {
        busy = true;
        context.loop().await(work, (result, failure) -> {
            if (failure != null) {
                LOG.warn(
                        "Could not remove deleted topics from remote storage, and will try again: {}",
                        BucketJobs.describe(failure));
                context.loop().schedule(context.remote().checkPeriod(), () -> busy = false);
                return;
            }
            busy = false;
            next.accept(result);
            review();
        });
    }
}
