package io.millrace.compat.chaos.history;

import io.millrace.compat.chaos.history.Anomaly.Kind;
import io.millrace.compat.chaos.history.Event.Acceptance;
import io.millrace.compat.chaos.history.Event.Delivery;
import io.millrace.compat.chaos.history.Event.Isolation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;

/** A queue delivers every job, none after its acceptance was confirmed, and each key's in order. */
record QueueRules(Facts facts, Consumer<Anomaly> report) {
    void check() {
        facts.grouped(Delivery.class, Delivery::partition).forEach(this::checkPartition);
    }

    private void checkPartition(List<Delivery> deliveries) {
        String partition = deliveries.get(0).partition();
        Map<Long, Acceptance> begun = new HashMap<>();
        Map<Long, Acceptance> confirmed = new HashMap<>();
        facts.all(Acceptance.class)
                .filter(acceptance -> acceptance.partition().equals(partition))
                .forEach(acceptance ->
                        (acceptance.isConfirmed() ? confirmed : begun).putIfAbsent(acceptance.offset(), acceptance));
        Map<String, NavigableMap<Long, Delivery>> byKey = new HashMap<>();
        deliveries.forEach(job ->
                byKey.computeIfAbsent(job.key(), absent -> new TreeMap<>()).putIfAbsent(job.offset(), job));
        for (Delivery job : deliveries) {
            Acceptance done = confirmed.get(job.offset());
            if (done != null && done.atMs() < job.fromMs())
                report.accept(Anomaly.of(Kind.JOB_CAME_BACK, "a job came after it was done", done, job));
            Map.Entry<Long, Delivery> before = byKey.get(job.key()).lowerEntry(job.offset());
            if (before != null
                    && !(begun.containsKey(before.getKey())
                            && begun.get(before.getKey()).atMs() <= job.atMs())) {
                report.accept(
                        Anomaly.of(Kind.JOB_OUT_OF_ORDER, "a job overtook one of its key", before.getValue(), job));
            }
        }
        facts.owed(partition, Isolation.READ_COMMITTED).values().stream()
                .filter(stored -> !begun.containsKey(stored.offset()))
                .forEach(stored -> report.accept(Anomaly.of(Kind.LOST_JOB, "a job was never done", stored)));
    }
}
