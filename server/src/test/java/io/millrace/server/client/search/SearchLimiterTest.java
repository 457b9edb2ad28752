package io.millrace.server.client.search;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.loop.SimulatedTime;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SearchLimiterTest {
    @ParameterizedTest
    @CsvSource({
        "2, 1024, 2, 1000", // a tenth of the processors
        "16, 1024, 2, 5000", // which is more than one thread can use
        "2, 1048576, 1, 500", // 50 MiB a second
        "2, 1024, 500, 20" // a read that waits for a disk or a network is not held back further
    })
    void readsInTenSeconds(int processors, int bytes, int tookMs, int expected) {
        var time = new SimulatedTime();
        var limiter = new SearchLimiter(time, processors);
        int reads = 0;
        for (long endNs = time.nowNs() + Duration.ofSeconds(10).toNanos(); time.nowNs() - endNs < 0; reads++) {
            long startNs = time.nowNs();
            time.advance(Duration.ofMillis(tookMs));
            CompletableFuture<Void> paid = limiter.pay(bytes, startNs);
            for (time.settle(); !paid.isDone(); ) time.advance(Duration.ofMillis(1));
        }
        assertThat(reads).isBetween(expected - 1, expected + 1);
    }
}
