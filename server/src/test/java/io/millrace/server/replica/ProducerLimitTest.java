package io.millrace.server.replica;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ProducerLimitTest {
    @Test
    void onlyThePartitionsWithTheMostProducersLoseAny() {
        assertThat(ProducerLimit.fairShare(new int[] {500, 0, 10, 90}, 100)).isEqualTo(45);
        assertThat(ProducerLimit.fairShare(new int[] {50, 50}, 100)).isGreaterThanOrEqualTo(50);
        assertThat(ProducerLimit.fairShare(new int[] {3, 3, 3}, 2)).isEqualTo(1);
    }
}
