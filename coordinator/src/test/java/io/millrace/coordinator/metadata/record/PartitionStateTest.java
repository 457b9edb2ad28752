package io.millrace.coordinator.metadata.record;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.store.StoreEntry;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

class PartitionStateTest {
    private final PartitionState healthy = PartitionState.initial(List.of(1, 2, 3), 2);

    @Test
    void aReplicaDroppedFromASufficientIsrIsNotEligible() {
        PartitionState state = healthy.withIsr(id -> id != 3);

        assertThat(state.isr()).containsExactly(1, 2);
        assertThat(state.eligible()).isEmpty();
        assertThat(state.lastSufficientIsr()).isEmpty();
    }

    @Test
    void thoseDroppedOnceTheIsrIsTooSmallStayEligible() {
        PartitionState state =
                healthy.withIsr(id -> id != 3).withIsr(id -> id == 1).withIsr(id -> false);

        assertThat(state.eligible()).containsExactly(1, 2);
        assertThat(state.lastSufficientIsr()).containsExactly(1, 2);
    }

    @Test
    void aSufficientIsrEndsEligibility() {
        PartitionState state = healthy.withIsr(id -> id == 1).withIsr(id -> id != 2);

        assertThat(state.eligible()).isEmpty();
        assertThat(state.lastSufficientIsr()).isEmpty();
    }

    @Test
    void changingTheMinimumEndsEligibility() {
        PartitionState state = healthy.withIsr(id -> id == 1);

        assertThat(state.withMinIsr(1).eligible()).isEmpty();
        assertThat(state.withMinIsr(3).eligible()).isEmpty();
        assertThat(state.withMinIsr(3).lastSufficientIsr()).containsExactly(1, 2, 3);
    }

    @Test
    void aDistrustedReplicaLosesItsEligibilityAndItsReport() {
        PartitionState state =
                healthy.withIsr(id -> false).withReport(new LogReport(2, 0, 10)).withUncleanReplica(2);

        assertThat(state.eligible()).containsExactly(1, 3);
        assertThat(state.awaitsReportFrom(2)).isTrue();
    }

    @Test
    void theStoredFormatStaysAsReleased() {
        PartitionState state = healthy.withIsr(id -> false)
                .ledBy(PartitionState.NO_LEADER)
                .withUncleanReplica(1)
                .withReport(new LogReport(1, 0, 300));
        byte[] stored = HexFormat.of()
                .parseHex("01" + "06020406" + "01" + "02" + "00" + "04" + "040406" + "06020406" + "020200d804");

        assertThat(new PartitionRecord(state, 0).encode()).isEqualTo(ByteBuffer.wrap(stored));
        assertThat(PartitionRecord.decode(
                        new StoreEntry("key", ByteBuffer.wrap(stored), 1, StoreEntry.NO_LEASE), List.of()))
                .isEqualTo(new PartitionRecord(state, 0));
    }
}
