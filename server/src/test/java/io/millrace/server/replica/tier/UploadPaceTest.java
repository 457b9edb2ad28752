package io.millrace.server.replica.tier;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class UploadPaceTest {
    @Test
    void anUploadKeepsToItsRateUnlessThePartitionIsBusier() {
        var traffic = new AtomicLong(5_000);
        var nowNs = new AtomicLong(7);
        var pace = new UploadPace(1_000, traffic::get, nowNs::get);

        assertThat(pace.delayNs(500)).isEqualTo(500_000_000);
        nowNs.addAndGet(500_000_000);
        traffic.addAndGet(10_000);
        assertThat(pace.delayNs(30_000)).isZero();
        assertThat(pace.delayNs(1_000)).isEqualTo(1_000_000_000);
    }
}
