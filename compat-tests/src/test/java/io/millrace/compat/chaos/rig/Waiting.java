package io.millrace.compat.chaos.rig;

import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;

/** Sleeping and polling. */
public final class Waiting {
    /** Only a cluster that is stuck takes this long over anything, however busy the machine. */
    public static final Duration PATIENCE = Duration.ofMinutes(3);

    private static final int POLL_MS = 200;

    private Waiting() {}

    /** Something did not happen within {@link #PATIENCE}. */
    public static final class Stuck extends RuntimeException {
        private static final long serialVersionUID = 1;

        public Stuck(String obstacle) {
            super("after " + PATIENCE.toSeconds() + " s, " + obstacle);
        }
    }

    public static void sleepMs(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }

    /** Polls until {@code obstacle} names none. */
    public static void whileThereIs(Supplier<Optional<String>> obstacle) {
        long deadlineNs = System.nanoTime() + PATIENCE.toNanos();
        for (Optional<String> found = obstacle.get(); found.isPresent(); found = obstacle.get()) {
            if (System.nanoTime() - deadlineNs > 0) throw new Stuck(found.get());
            sleepMs(POLL_MS);
        }
    }

    public static void until(Supplier<Boolean> condition, String otherwise) {
        whileThereIs(() -> condition.get() ? Optional.empty() : Optional.of(otherwise));
    }
}
