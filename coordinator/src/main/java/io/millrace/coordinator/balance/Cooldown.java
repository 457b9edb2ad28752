package io.millrace.coordinator.balance;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** A set whose members leave it some time after they were added. */
final class Cooldown<T> {
    private final Duration time;
    private final Map<T, Long> addedAtNs = new HashMap<>();

    Cooldown(Duration time) {
        this.time = time;
    }

    void add(T member, long nowNs) {
        addedAtNs.put(member, nowNs);
    }

    Set<T> at(long nowNs) {
        addedAtNs.values().removeIf(timeNs -> nowNs - timeNs > time.toNanos());
        return Set.copyOf(addedAtNs.keySet());
    }
}
