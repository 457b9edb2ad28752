package io.millrace.server.metrics;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.millrace.server.client.admin.GroupLag.Ranking;
import io.millrace.server.client.admin.Lag;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Reads lag for one scraper, one lookup at a time. A scrape that cannot wait for the lookup gets the result of the one
 * before, marked stale. Owned by the HTTP home loop.
 */
final class LagLookup {
    private final Duration timeout;
    private CompletableFuture<Optional<Ranking>> latest = CompletableFuture.completedFuture(Optional.empty());
    private Optional<Ranking> previous = Optional.empty();

    LagLookup(Duration timeout) {
        this.timeout = timeout;
    }

    /** Completes within the timeout, on any thread. Empty if the lookup failed, or is late with none before it. */
    CompletableFuture<Optional<Ranking>> next(Supplier<CompletableFuture<Ranking>> lookUp) {
        if (latest.isDone()) {
            previous = latest.join().map(LagLookup::asStale);
            latest = lookUp.get().handle((ranking, failure) -> Optional.ofNullable(ranking));
        }
        return latest.copy().completeOnTimeout(previous, timeout.toMillis(), MILLISECONDS);
    }

    private static Ranking asStale(Ranking ranking) {
        Map<String, Lag> lags = new LinkedHashMap<>(ranking.furthestBehind());
        lags.replaceAll((group, lag) -> lag.asStale());
        return new Ranking(ranking.groups(), Math.max(ranking.staleGroups(), lags.size()), lags);
    }
}
