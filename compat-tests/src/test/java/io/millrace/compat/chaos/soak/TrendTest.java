package io.millrace.compat.chaos.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class TrendTest {
    @Test
    void aSteadyLeakGrows() {
        assertThat(Trend.of(Gauge.FILES, LongStream.range(100, 160).boxed().toList())
                        .grows())
                .isTrue();
    }

    @Test
    void warmingUpAndASpikeDoNot() {
        assertThat(Trend.of(Gauge.FILES, List.of(1L, 50L, 90L, 100L, 99L, 101L, 100L, 500L, 102L))
                        .grows())
                .isFalse();
    }
}
