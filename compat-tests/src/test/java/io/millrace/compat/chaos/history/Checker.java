package io.millrace.compat.chaos.history;

import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Finds the anomalies in a history. */
public final class Checker {
    private Checker() {}

    /** What was wrong, and what was let pass. */
    public record Verdict(List<Anomaly> anomalies, Map<Excuse, List<Event.Excused>> excused) {}

    /** The excuses are bounded by the number of {@code faults} that were injected. */
    public static Verdict check(List<Event> events, int faults) {
        var facts = new Facts(events);
        List<Anomaly> found = new ArrayList<>();
        List<Event.Excused> excused =
                new ArrayList<>(facts.all(Event.Excused.class).toList());
        new RecordRules(facts, found::add, excused::add).check();
        new ReaderRules(facts, found::add).check();
        new PositionRules(facts, found::add).check();
        new TransactionRules(facts, found::add).check();
        new QueueRules(facts, found::add).check();
        facts.all(Event.Alarm.class).forEach(alarm -> found.add(Anomaly.of(alarm.kind(), alarm.text(), alarm)));
        Map<Excuse, List<Event.Excused>> byExcuse = excused.stream().collect(groupingBy(Event.Excused::excuse));
        byExcuse.forEach((excuse, all) -> {
            if (all.size() <= excuse.bound(faults)) return;
            String summary =
                    "%s %d times, and %d faults explain %d".formatted(excuse, all.size(), faults, excuse.bound(faults));
            found.add(Anomaly.of(Anomaly.Kind.TOO_MANY_EXCUSES, summary, all.get(0), all.get(all.size() - 1)));
        });
        return new Verdict(found, byExcuse);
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
