package io.millrace.server.replica.tier;

import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.metadata.UpdateResult;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.BucketClaim;
import io.millrace.coordinator.metadata.record.Feature;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Checks now and then that the bucket answers and is this cluster's, so that a wrong setting shows before anything depends on
 * it. On the controller it also claims an unused prefix, and renews the claim. Owned by the metadata loop.
 *
 * <p>Only the controller claims, and only while the cluster has nothing in any bucket. So brokers that were given different
 * buckets, or a directory that they do not share, cannot each upload to their own.
 */
final class BucketCheck {
    private static final Logger LOG = LoggerFactory.getLogger(BucketCheck.class);
    private static final Duration AFTER_FAILURE = Duration.ofSeconds(2);

    private static final Duration UNTIL_CLAIMED = Duration.ofSeconds(1);

    private enum Finding {
        OURS,
        UNUSED,
        /** The cluster's claim changed during the check, which therefore says nothing. */
        CLAIM_CHANGED
    }

    private final TierContext context;
    private boolean busy;
    private long dueNs;
    private volatile @Nullable Boolean usable;
    private volatile @Nullable String problem;

    BucketCheck(TierContext context) {
        this.context = context;
        this.dueNs = context.loop().nowNs();
    }

    /** Empty before the first answer. */
    Optional<Boolean> isUsable() {
        return Optional.ofNullable(usable);
    }

    Optional<String> problem() {
        return Optional.ofNullable(problem);
    }

    /** Another request has failed. */
    void checkSoon() {
        if (problem == null) checkNow();
    }

    void checkNow() {
        dueNs = context.loop().nowNs();
    }

    void review() {
        MetadataImage image = context.image();
        if (busy || context.loop().nowNs() - dueNs < 0 || !image.isEnabled(Feature.TIERED_STORAGE)) return;
        busy = true;
        long nowMs = context.loop().nowEpochMs();
        context.loop().await(context.download(() -> check(image, nowMs)), (finding, failure) -> {
            busy = false;
            if (failure != null) onFailure(BucketJobs.describe(failure));
            else onFinding(finding, image);
        });
    }

    private Finding check(MetadataImage image, long nowMs) throws IOException {
        BucketOwners owners = context.owners();
        BucketClaim claim = image.tiers().claim().orElse(null);
        boolean isController = image.isController(context.self());
        List<BucketOwners.Claim> highest = owners.highest();
        if (highest.isEmpty()) {
            if (claim != null && !claim.isWritten() && isController)
                highest = List.of(new BucketOwners.Claim(0, claim.token()));
            else if (claim == null
                    || !claim.isWritten()
                    || (isController && !image.tiers().usesBucket())) return Finding.UNUSED;
        } else if (!Objects.equals(TierContext.tokenIn(image), TierContext.tokenIn(context.image()))) {
            return Finding.CLAIM_CHANGED;
        }
        BucketOwners.Claim ours = owners.require(TierContext.tokenIn(image), highest);
        if (isController)
            owners.write(ours, new BucketOwners.Owner(image.clusterId().orElseThrow(), nowMs));
        return Finding.OURS;
    }

    private void onFinding(Finding finding, MetadataImage checked) {
        Optional<BucketClaim> claim = checked.tiers().claim();
        if (finding == Finding.OURS) {
            if (problem != null) LOG.info("Remote storage works again.");
            problem = null;
            usable = true;
        }
        dueNs = context.loop().nowNs()
                + (finding == Finding.OURS ? context.remote().checkPeriod() : UNTIL_CLAIMED).toNanos();
        if (!checked.isController(context.self())) return;
        if (finding == Finding.UNUSED) {
            var token = new UUID(context.random().nextLong(), context.random().nextLong());
            replace(claim, new BucketClaim(token, /* isWritten= */ false));
        } else if (finding == Finding.OURS && !claim.orElseThrow().isWritten()) {
            replace(claim, new BucketClaim(claim.orElseThrow().token(), /* isWritten= */ true));
        }
    }

    private void replace(Optional<BucketClaim> seen, BucketClaim next) {
        busy = true;
        CompletableFuture<Boolean> replaced = context.metadata()
                .update(image -> image.tiers().claim().equals(seen)
                                && (next.isWritten() || !image.tiers().usesBucket() || seen.isEmpty())
                        ? new MetadataUpdate(image).putBucketClaim(next).yielding(true)
                        : UpdateResult.none(false));
        context.loop().await(replaced, (done, failure) -> {
            busy = false;
            if (failure == null) {
                checkNow();
                review();
            }
        });
    }

    private void onFailure(String reason) {
        if (!reason.equals(problem)) LOG.error("Remote storage cannot be used: {}", reason);
        problem = reason;
        usable = false;
        dueNs = context.loop().nowNs()
                + Math.min(
                        AFTER_FAILURE.toNanos(), context.remote().checkPeriod().toNanos());
    }
}
