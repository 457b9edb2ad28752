package io.millrace.compat.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.MillraceOnly;
import java.util.stream.IntStream;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class IdempotenceTest extends OnePartition {
    private long producer;

    @BeforeEach
    void getProducerId() {
        producer = partition.newProducerId();
    }

    @Test
    void everyProducerGetsItsOwnId() {
        assertThat(partition.newProducerId()).isNotNegative().isNotEqualTo(producer);
    }

    @Test
    void theLastFiveBatchesSentAgainGetTheirFirstOffsets() {
        var batches = IntStream.range(0, 6)
                .mapToObj(n -> Batches.idempotent(producer, 0, 2 * n, "a", "b"))
                .toList();
        batches.forEach(partition::append);

        assertThat(batches.stream().skip(1).map(partition::append)).containsExactly(2L, 4L, 6L, 8L, 10L);
        assertThat(partition.refusal(batches.get(0))).isEqualTo(Errors.OUT_OF_ORDER_SEQUENCE_NUMBER);
        assertThat(partition.endOffset()).isEqualTo(12);
    }

    @Test
    void aGapInTheSequenceIsRefusedUntilItIsFilled() {
        partition.append(Batches.idempotent(producer, 0, 0, "a"));
        var third = Batches.idempotent(producer, 0, 2, "c");

        assertThat(partition.refusal(third)).isEqualTo(Errors.OUT_OF_ORDER_SEQUENCE_NUMBER);
        partition.append(Batches.idempotent(producer, 0, 1, "b"));
        partition.append(third);
        assertThat(partition.values()).containsExactly("a", "b", "c");
    }

    @Test
    void anUnknownProducerMayStartAtAnySequence() {
        partition.append(Batches.of("from another"));

        assertThat(partition.append(Batches.idempotent(producer, 0, 7, "a"))).isEqualTo(1);
        assertThat(partition.append(Batches.idempotent(producer, 0, 8, "b"))).isEqualTo(2);
    }

    @Test
    @MillraceOnly("It checks a rule of Millrace's own, which pipelining calls for")
    void anUnknownProducersSecondBatchCannotOvertakeItsRefusedFirst() {
        configure("max.message.bytes", "200");
        partition.append(Batches.of("from another"));
        var second = Batches.idempotent(producer, 0, 1, "b");

        assertThat(partition.refusal(Batches.idempotent(producer, 0, 0, "a".repeat(300))))
                .isEqualTo(Errors.MESSAGE_TOO_LARGE);
        assertThat(partition.refusal(second)).isEqualTo(Errors.OUT_OF_ORDER_SEQUENCE_NUMBER);

        partition.append(Batches.idempotent(producer, 0, 0, "a"));
        partition.append(second);
        assertThat(partition.values()).containsExactly("from another", "a", "b");
    }

    @Test
    void theSequenceWrapsAround() {
        partition.append(Batches.of("from another"));
        partition.append(Batches.idempotent(producer, 0, Integer.MAX_VALUE, "last", "first"));

        assertThat(partition.append(Batches.idempotent(producer, 0, 1, "second")))
                .isEqualTo(3);
    }

    @Test
    void aProducerThatRaisesItsEpochRestartsAtZeroAndFencesItsPast() {
        partition.append(Batches.idempotent(producer, 0, 0, "old"));

        assertThat(partition.refusal(Batches.idempotent(producer, 1, 1, "skipped")))
                .isEqualTo(Errors.OUT_OF_ORDER_SEQUENCE_NUMBER);
        assertThat(partition.append(Batches.idempotent(producer, 1, 0, "new"))).isEqualTo(1);
        assertThat(partition.refusal(Batches.idempotent(producer, 0, 1, "late")))
                .isEqualTo(Errors.INVALID_PRODUCER_EPOCH);
    }
}
