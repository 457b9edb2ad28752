package io.millrace.compat.chaos.load;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** For each duty of each client, such as to write to one partition, when it last succeeded. Thread-safe. */
final class Progress {
    private final Map<String, Long> lastSuccessMs = new ConcurrentHashMap<>();

    void expect(String duty) {
        lastSuccessMs.putIfAbsent(duty, -1L);
    }

    /** Does nothing for a duty that is not expected. */
    void made(String duty, long atMs) {
        lastSuccessMs.replace(duty, atMs);
    }

    List<String> undoneSince(long sinceMs) {
        return lastSuccessMs.entrySet().stream()
                .filter(duty -> duty.getValue() < sinceMs)
                .map(Map.Entry::getKey)
                .sorted()
                .toList();
    }
}
