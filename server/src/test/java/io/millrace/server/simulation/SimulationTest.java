package io.millrace.server.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.EnumSet;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(QuietLogs.class)
@Tag("slow")
class SimulationTest {
    private static final int USUAL_SEEDS = 150;

    @Test
    void everyPromiseHoldsUnderRandomFaults() {
        long seeds = Long.getLong("millrace.seeds", USUAL_SEEDS);
        var campaign = new Campaign(UnaryOperator.identity());
        campaign.run(Long.getLong("millrace.seeds.from", 1), seeds);

        for (AssertionError failure : campaign.failures.values()) throw failure;
        if (seeds < USUAL_SEEDS) return;
        for (Tally.Count count :
                EnumSet.complementOf(EnumSet.of(Tally.Count.MOVES_BETWEEN_DISKS, Tally.Count.TOPICS_MIGRATED)))
            assertThat(campaign.totals.get(count)).as("%s", count).isPositive();
        assertThat(campaign.totals.get(Tally.Count.COMMITTED_RECORDS) / seeds)
                .as("committed records in a run")
                .isGreaterThan(50);
    }

    @Test
    void everyPromiseHoldsWhileReplicasMoveBetweenDisks() {
        int seeds = Boolean.getBoolean("millrace.long") ? 200 : 25;
        var totals = new Tally();

        for (long seed = 1; seed <= seeds; seed++)
            totals.addAll(RandomRun.of(seed, Plan::withTwoDisks).tally());

        System.out.printf("[simulation] %d seeds with two disks: %s%n", seeds, totals);
        assertThat(totals.get(Tally.Count.MOVES_BETWEEN_DISKS)).isGreaterThan(seeds);
    }

    @Test
    void everyPromiseHoldsWithRemoteStorage() {
        long seeds = seedsFor("tier");
        assertThat(totalsOf(Plan::withTiering, seeds).get(Tally.Count.MANIFESTS_COMMITTED))
                .isGreaterThan(seeds);
    }

    @Test
    void everyPromiseHoldsThroughAnUpgrade() {
        long seeds = seedsFor("upgrade");
        Tally totals = totalsOf(Plan::withUpgrade, seeds);
        assertThat(totals.get(Tally.Count.TOPICS_MIGRATED)).isGreaterThan(seeds / 2);
        assertThat(totals.get(Tally.Count.CHANGES_IN_BLOCKS)).isPositive();
    }

    private static long seedsFor(String variant) {
        return Long.getLong("millrace." + variant + ".seeds", Boolean.getBoolean("millrace.long") ? 500 : 10);
    }

    /** Throws the first failure, if any seed has one. */
    private static Tally totalsOf(UnaryOperator<Plan> variant, long seeds) {
        var campaign = new Campaign(variant);
        campaign.run(Long.getLong("millrace.seeds.from", 1), seeds);
        for (AssertionError failure : campaign.failures.values()) throw failure;
        return campaign.totals;
    }

    @Test
    void aSeedAlwaysGivesTheSameRun() {
        for (long seed = 1; seed <= 10; seed++) {
            assertThat(RandomRun.of(seed).fingerprint())
                    .isEqualTo(RandomRun.of(seed).fingerprint());
        }
        assertThat(RandomRun.of(1).fingerprint()).isNotEqualTo(RandomRun.of(2).fingerprint());
    }
}
