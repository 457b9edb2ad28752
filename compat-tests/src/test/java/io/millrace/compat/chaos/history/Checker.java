package io.millrace.compat.chaos.history;

import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.TreeMap;

/** Finds the anomalies in a history. */
public final class Checker {
    private Checker() {}

    public static List<Anomaly> check(List<Event> events) {
        var facts = new Facts(events);
        List<Anomaly> found = new ArrayList<>();
        new RecordRules(facts, found::add).check();
        new ReaderRules(facts, found::add).check();
        new PositionRules(facts, found::add).check();
        new TransactionRules(facts, found::add).check();
        facts.all(Event.Alarm.class).forEach(alarm -> found.add(Anomaly.of(alarm.kind(), alarm.text(), alarm)));
        return found;
    }

    /** For each kind, how many there are and the evidence of the earliest, since the rest tend to follow from it. */
    public static String describe(List<Anomaly> anomalies) {
        var text = new StringBuilder();
        anomalies.stream()
                .collect(groupingBy(Anomaly::kind, TreeMap::new, toList()))
                .forEach((kind, ofKind) -> {
                    Anomaly first = Collections.min(
                            ofKind,
                            comparingLong(anomaly -> anomaly.evidence().get(0).atMs()));
                    text.append("%s (%d in all): %s%n".formatted(kind, ofKind.size(), first.summary()));
                    first.evidence().stream()
                            .filter(event -> !(event instanceof Event.Alarm))
                            .forEach(event -> text.append("    %s%n".formatted(event)));
                });
        return text.toString();
    }
}
