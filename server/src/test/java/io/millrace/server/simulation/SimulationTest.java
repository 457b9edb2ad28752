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
        Tally totals = totalsOf(UnaryOperator.identity(), seeds);

        if (seeds < USUAL_SEEDS) return;
        for (Tally.Count count :
                EnumSet.complementOf(EnumSet.of(Tally.Count.MOVES_BETWEEN_DISKS, Tally.Count.TOPICS_MIGRATED)))
            assertThat(totals.get(count)).as("%s", count).isPositive();
        assertThat(totals.get(Tally.Count.COMMITTED_RECORDS) / seeds)
                .as("committed records in a run")
                .isGreaterThan(50);
    }

    @Test
    void everyPromiseHoldsWhileReplicasMoveBetweenDisks() {
        long seeds = Long.getLong("millrace.disks.seeds", Boolean.getBoolean("millrace.long") ? 200 : 25);
        assertThat(totalsOf(Plan::withTwoDisks, seeds).get(Tally.Count.MOVES_BETWEEN_DISKS))
                .isGreaterThan(seeds);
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

    private static Tally totalsOf(UnaryOperator<Plan> variant, long seeds) {
        return Campaign.totalsOf(seeds, seed -> RandomRun.of(seed, variant).tally());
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
