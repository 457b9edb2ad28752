package io.millrace.compat.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;
import org.junit.jupiter.api.Test;

class FixedRateTest {
    private static final long MS = 1_000_000;

    private long nowNs;

    @Test
    void aStallIsChargedToEverySendThatItDelayed() {
        assertThat(latenciesMs(ns -> nowNs += ns, 0, 35, 0, 0, 0, 0)).containsExactly(0L, 35L, 25L, 15L, 5L, 0L);
    }

    @Test
    void aStallPastTheEndDropsNoSend() {
        assertThat(latenciesMs(ns -> nowNs += ns, 100, 0, 0)).containsExactly(100L, 90L, 80L);
    }

    @Test
    void wakingEarlySendsNothingEarly() {
        assertThat(latenciesMs(ns -> nowNs += Math.min(ns, 3 * MS), 1, 1, 1)).containsExactly(1L, 1L, 1L);
    }

    /** Sends are due every 10 ms, and each blocks for as long as given. */
    private List<Long> latenciesMs(LongConsumer sleepNs, int... blocksMs) {
        List<Long> latenciesMs = new ArrayList<>();
        new FixedRate(100, () -> nowNs, sleepNs).run(dueNs -> dueNs < blocksMs.length * 10L * MS, dueNs -> {
            nowNs += blocksMs[latenciesMs.size()] * MS;
            latenciesMs.add((nowNs - dueNs) / MS);
        });
        return latenciesMs;
    }
}
