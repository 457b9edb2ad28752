package io.millrace.compat.harness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The fault tests prove nothing unless the ledger can fail. */
class LedgerTest {
    private final Ledger ledger = new Ledger(1);

    @BeforeEach
    void acknowledgeThreeRecords() {
        for (int offset = 0; offset < 3; offset++) {
            ledger.acknowledge(0, ledger.send(0), offset);
        }
    }

    @Test
    void aRecordConsumedAgainAfterARebalanceIsNoAnomaly() {
        LongStream.of(0, 1, 0, 1, 2).forEach(offset -> ledger.consume(0, offset, offset));
        store("0 1 2");

        ledger.checkStored();
        assertThat(ledger.hasDelivered(ledger.sentCounts())).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"0 1", "0 2", "0 1 1 2", "0 1 2 2", "0 2 1"})
    void aLogWithALostDoubledOrReorderedRecordFails(String numbers) {
        store(numbers);

        assertThatThrownBy(ledger::checkStored).isInstanceOf(AssertionError.class);
    }

    @Test
    void anOffsetAcknowledgedTwiceFails() {
        ledger.acknowledge(0, ledger.send(0), 2);

        assertThatThrownBy(ledger::checkSoFar).hasMessageContaining("record 3 was acknowledged at offset 2");
    }

    @Test
    void aRecordThatTheGroupSkippedFails() {
        ledger.consume(0, 0, 0);
        ledger.consume(0, 2, 2);

        assertThatThrownBy(ledger::checkSoFar).hasMessageContaining("skipped from offset 1 to 2");
    }

    private void store(String numbers) {
        String[] log = numbers.split(" ", -1);
        for (int offset = 0; offset < log.length; offset++) {
            ledger.store(0, Long.parseLong(log[offset]), offset);
        }
    }
}
