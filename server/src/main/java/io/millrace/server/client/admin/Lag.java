package io.millrace.server.client.admin;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How far a group is behind, in one partition or in all. A figure that is unknown is null.
 *
 * @param records the offsets that are in the log, below the high watermark, and not yet committed
 * @param stale whether a leader did not answer, so that {@code records} rests on its last answer or is unknown
 * @param seconds the age of the oldest of those records, by its timestamp
 * @param secondsPartial whether some partition's age is missing, so that {@code seconds} may be too low
 */
public record Lag(
        @Nullable Long records, boolean stale, @Nullable Double seconds, boolean secondsPartial) {
    /** The records as of now: empty if a leader did not answer, and 0 for a group that reads nothing. */
    public Optional<Long> current() {
        return stale ? Optional.empty() : Optional.of(records == null ? 0 : records);
    }

    public Lag asStale() {
        return new Lag(records, /* stale= */ true, seconds, secondsPartial);
    }
}
