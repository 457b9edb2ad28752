package io.millrace.server.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(QuietLogs.class)
class SimulationTest {
    static final int USUAL_SEEDS = 40;
    private static final int CAMPAIGN_SEEDS = 2000;

    @Test
    void everyPromiseHoldsUnderRandomFaults() {
        Long only = Long.getLong("millrace.seed");
        long first = only != null ? only : Long.getLong("millrace.seeds.from", 1);
        int count = only != null ? 1 : Boolean.getBoolean("millrace.long") ? CAMPAIGN_SEEDS : USUAL_SEEDS;

        List<RandomRun.Result> runs =
                LongStream.range(first, first + count).mapToObj(RandomRun::of).toList();

        long steps = runs.stream().mapToLong(RandomRun.Result::steps).sum();
        long records =
                runs.stream().mapToLong(RandomRun.Result::committedRecords).sum();
        System.out.printf("[simulation] %d seeds, %d steps, %d committed records%n", count, steps, records);
        if (only == null)
            assertThat(records / count).as("committed records in a run").isGreaterThan(200);
    }

    @Test
    void aSeedAlwaysGivesTheSameRun() {
        RandomRun.Result first = RandomRun.of(7);

        assertThat(RandomRun.of(8)).isNotEqualTo(first);
        assertThat(RandomRun.of(7)).isEqualTo(first);
    }
}
