package io.millrace.coordinator.store;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Whether a store takes writes. While it does not, nothing fails over, and its content says nothing of new faults.
 *
 * @param failure why it does not, as one line with the cause and the fix; null if it does
 * @param usage null if the store has no quota, or did not say
 * @param failingFor how long it has been known not to
 */
public record StoreHealth(
        @Nullable String failure, @Nullable Usage usage, Duration failingFor) {
    public static final StoreHealth WELL = new StoreHealth(null, null);

    private static final int WARNING_PERCENT = 80;

    public StoreHealth(@Nullable String failure, @Nullable Usage usage) {
        this(failure, usage, Duration.ZERO);
    }

    public record Usage(long sizeBytes, long quotaBytes) {
        public double percent() {
            return 100.0 * sizeBytes / quotaBytes;
        }
    }

    public boolean isFailing() {
        return failure != null;
    }

    /** One line, if the store is near its quota. */
    public Optional<String> warning() {
        return Optional.ofNullable(usage)
                .filter(known -> known.percent() >= WARNING_PERCENT)
                .map(known -> "etcd is at " + (int) known.percent() + "% of its quota, where it refuses all writes:"
                        + " compact and defragment it, or raise --quota-backend-bytes");
    }
}
