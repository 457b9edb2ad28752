package io.millrace.compat.chaos.fault;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BurstTest {
    @Test
    void theSeedDecidesTheFaults() {
        assertThat(bursts(7)).isEqualTo(bursts(7)).isNotEqualTo(bursts(8));
    }

    @Test
    void everyKindComesUpAndNoBurstDestroysTwoCopies() {
        assertThat(bursts(1).stream().flatMap(burst -> burst.cues().stream()).map(Burst.Cue::fault))
                .contains(Fault.values());
        assertThat(bursts(1))
                .allSatisfy(burst -> assertThat(burst.cues())
                        .filteredOn(cue -> cue.fault().harm != Fault.Harm.NONE)
                        .hasSizeLessThan(2));
    }

    private static List<Burst> bursts(long seed) {
        var random = new Random(seed);
        return Stream.generate(() -> Burst.draw(random, List.of(Fault.values()), 50))
                .limit(200)
                .toList();
    }
}
