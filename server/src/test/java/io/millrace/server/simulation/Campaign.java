package io.millrace.server.simulation;

import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;

import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongFunction;

/** Runs one seed after another, past any that fail. */
final class Campaign {
    private static final Duration REPORT_PERIOD = ofSeconds(30);

    final Tally totals = new Tally();
    final Map<Long, AssertionError> failures = new TreeMap<>();

    private final LongFunction<Tally> runOfSeed;
    private long passed;

    Campaign(LongFunction<Tally> runOfSeed) {
        this.runOfSeed = runOfSeed;
    }

    /** From {@code millrace.seeds.from} on. At the end it throws the first failure, if any seed had one. */
    static Tally totalsOf(long seeds, LongFunction<Tally> runOfSeed) {
        var campaign = new Campaign(runOfSeed);
        campaign.run(Long.getLong("millrace.seeds.from", 1), seeds);
        for (AssertionError failure : campaign.failures.values()) throw failure;
        return campaign.totals;
    }

    void run(long firstSeed, long count) {
        long startNs = System.nanoTime();
        long reportedNs = startNs;
        for (long seed = firstSeed; seed < firstSeed + count; seed++) {
            attempt(seed);
            long nowNs = System.nanoTime();
            if (nowNs - reportedNs < REPORT_PERIOD.toNanos() && seed < firstSeed + count - 1) continue;
            reportedNs = nowNs;
            System.out.printf(
                    "[simulation] seeds %d to %d in %d s: %d passed, %d failed. %s%n",
                    firstSeed, seed, ofNanos(nowNs - startNs).toSeconds(), passed, failures.size(), totals);
        }
        if (!failures.isEmpty()) System.out.println("[simulation] failed: " + failures.keySet());
    }

    private void attempt(long seed) {
        try {
            totals.addAll(runOfSeed.apply(seed));
            passed++;
        } catch (AssertionError failure) {
            failures.put(seed, failure);
            System.out.println(
                    "[simulation] " + failure.getMessage().lines().findFirst().orElseThrow());
        }
    }
}
