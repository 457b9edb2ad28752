package io.millrace.compat.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Batches;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DeleteRecordsTest extends OnePartition {
    @BeforeEach
    void writeFourRecords() {
        partition.append(Batches.of("a"));
        partition.append(Batches.of("b", "c", "d"));
    }

    @Test
    void theLogStartsWhereItWasCutEvenInsideABatch() {
        assertThat(partition.deleteBefore(2).lowWatermark()).isEqualTo(2);

        assertError(partition.fetch(1).errorCode(), Errors.OFFSET_OUT_OF_RANGE);
        assertThat(partition.fetch(2).logStartOffset()).isEqualTo(2);
        assertThat(clients.readValues(topic)).containsExactly("c", "d");
        assertThat(partition.produce(Batches.of("e")).logStartOffset()).isEqualTo(2);
    }

    @Test
    void minusOneMeansEverythingAndOffsetsGoOn() {
        assertThat(partition.deleteBefore(-1).lowWatermark()).isEqualTo(4);

        assertThat(partition.append(Batches.of("e"))).isEqualTo(4);
        assertThat(clients.readValues(topic)).containsExactly("e");
    }

    @Test
    void theStartNeverMovesBack() {
        partition.deleteBefore(3);

        assertThat(partition.deleteBefore(1).lowWatermark()).isEqualTo(3);
    }

    @ParameterizedTest
    @ValueSource(longs = {-2, 5})
    void anOffsetOutsideTheLogIsRefused(long offset) {
        assertError(partition.deleteBefore(offset).errorCode(), Errors.OFFSET_OUT_OF_RANGE);
        assertThat(partition.startOffset()).isZero();
    }

    @Test
    void aCompactedTopicRefuses() {
        configure("cleanup.policy", "compact");

        assertError(partition.deleteBefore(0).errorCode(), Errors.POLICY_VIOLATION);
    }
}
