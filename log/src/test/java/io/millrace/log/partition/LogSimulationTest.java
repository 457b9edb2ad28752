package io.millrace.log.partition;

import java.io.IOException;
import org.junit.jupiter.api.Test;

class LogSimulationTest {
    private static final int SEEDS = Boolean.getBoolean("millrace.long") ? 5000 : 200;
    private static final int STEPS = 400;

    @Test
    void whatWasSyncedSurvivesACrashAtAnyDiskOperation() {
        for (long seed = 0; seed < SEEDS; seed++) {
            int step = 0;
            try {
                LogSimulation simulation = new LogSimulation(seed);
                for (; step < STEPS; step++) simulation.step();
                simulation.finish();
            } catch (AssertionError | IOException | RuntimeException e) {
                throw new AssertionError("Seed " + seed + " failed at step " + step, e);
            }
        }
    }
}
