package io.millrace.compat.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Product;
import java.time.Duration;

/**
 * Times that a test saw. They are always printed, but a shared machine may stretch them, so only a long run, which is
 * meant for an idle one, holds Millrace to its targets.
 */
final class Timing {
    static final boolean LONG_RUN = Boolean.getBoolean("millrace.long");

    private static final Duration GENEROUS = Duration.ofSeconds(45);

    private Timing() {}

    static void check(String what, Duration seen, Duration target) {
        System.out.printf("[timing] %s: %d ms (target %d)%n", what, seen.toMillis(), target.toMillis());
        assertThat(seen)
                .as(what)
                .isLessThanOrEqualTo(LONG_RUN && Product.underTest() == Product.MILLRACE ? target : GENEROUS);
    }

    static Duration of(Runnable action) {
        long startNs = System.nanoTime();
        action.run();
        return Duration.ofNanos(System.nanoTime() - startNs);
    }
}
