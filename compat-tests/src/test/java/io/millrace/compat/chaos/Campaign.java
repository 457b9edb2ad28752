package io.millrace.compat.chaos;

import static java.util.stream.Collectors.joining;

import io.millrace.compat.chaos.fault.Fault;
import io.millrace.compat.chaos.history.Anomaly;
import io.millrace.compat.chaos.history.Checker;
import io.millrace.compat.chaos.history.Event;
import io.millrace.compat.chaos.history.Excuse;
import io.millrace.compat.chaos.load.Topics;
import io.millrace.compat.chaos.rig.ClassArchive;
import io.millrace.compat.harness.Checkout;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalInt;
import java.util.TreeMap;

/** Rounds on consecutive seeds, until the faults or the time are used up or one has an anomaly. */
final class Campaign {
    /** Few enough that a history stays small and a failure is quick to replay. */
    private static final int FAULTS_PER_ROUND = 50;

    private final OptionalInt brokers;
    private final List<Fault> kinds;
    private final ClassArchive classes = new ClassArchive();
    private final Map<Fault, Integer> faults = new EnumMap<>(Fault.class);
    private final Map<String, Long> operations = new TreeMap<>();

    Campaign(OptionalInt brokers, List<Fault> kinds) {
        this.brokers = brokers;
        this.kinds = kinds;
    }

    /** Returns whether every promise held. */
    boolean run(long firstSeed, int mostFaults, Duration mostTime) throws IOException {
        long startNs = System.nanoTime();
        boolean held = true;
        for (long seed = firstSeed; held && faultsSoFar() < mostFaults && !isOver(startNs, mostTime); seed++) {
            int share = Math.min(FAULTS_PER_ROUND, mostFaults - faultsSoFar());
            int before = faultsSoFar();
            classes.makeOnce();
            var round = new Round(seed, brokers, kinds);
            round.run(share, () -> isOver(startNs, mostTime), classes);
            round.timeline().counts().forEach((kind, count) -> faults.merge(kind, count, Integer::sum));
            held = judge(round.history().events(), seed, share, faultsSoFar() - before);
        }
        System.out.println();
        faults.forEach((kind, count) -> System.out.printf("%,10d  %s%n", count, kind));
        System.out.println();
        operations.forEach((name, count) -> System.out.printf("%,10d  %s%n", count, name));
        System.out.printf(
                "%n%d faults in %d s: %s%n",
                faultsSoFar(),
                Duration.ofNanos(System.nanoTime() - startNs).toSeconds(),
                held ? "no anomaly" : "FAILED");
        return held;
    }

    private boolean judge(List<Event> events, long seed, int share, int injected) throws IOException {
        events.forEach(this::count);
        operations.merge("records copied by the link", copied(events), Long::sum);
        Checker.Verdict verdict = Checker.check(events, injected);
        for (Excuse excuse : Excuse.values()) {
            long times = verdict.excused().getOrDefault(excuse, List.of()).size();
            String name = "excused: " + excuse.name().toLowerCase(Locale.ROOT).replace('_', ' ');
            operations.merge(name, times, Long::sum);
            if (times > 0) System.out.printf("seed %d: %s, %d times%n", seed, name, times);
        }
        List<Anomaly> anomalies = verdict.anomalies();
        if (anomalies.isEmpty()) {
            System.out.printf(
                    "seed %d: no anomaly in %,d events; %d faults so far%n%n", seed, events.size(), faultsSoFar());
            return true;
        }
        Path logs = Checkout.processLogs()
                .resolve(Long.toString(ProcessHandle.current().pid()));
        Files.write(
                logs.resolve("history.txt"),
                events.stream().map(Event::toString).toList());
        System.out.printf("%n%s%nThe history and the brokers' logs are in %s%n", Checker.describe(anomalies), logs);
        System.out.printf("To run this round again: bin/chaos --seed %d --faults %d%s%n", seed, share, narrowing());
        return false;
    }

    private String narrowing() {
        String size = brokers.isPresent() ? " --brokers " + brokers.getAsInt() : "";
        return kinds.size() == Fault.values().length
                ? size
                : size + " --only " + kinds.stream().map(Fault::toString).collect(joining(","));
    }

    private void count(Event event) {
        String name = "";
        if (event instanceof Event.Send send)
            name = (Topics.isLinked(send.message().partition()) ? "sends to the link's source " : "sends ")
                    + send.outcome();
        else if (event instanceof Event.Transaction transaction) name = "transactions " + transaction.outcome();
        else if (event instanceof Event.Commit commit) name = "positions committed " + commit.outcome();
        else if (event instanceof Event.Read) name = "records read";
        if (!name.isEmpty()) operations.merge(name.toLowerCase(Locale.ROOT), 1L, Long::sum);
    }

    private static long copied(List<Event> events) {
        return events.stream()
                .filter(event -> event instanceof Event.Read read
                        && read.pass().reader().equals(Event.Pass.CLOSING)
                        && Topics.isLinked(read.partition()))
                .map(event -> ((Event.Read) event).value())
                .distinct()
                .count();
    }

    private int faultsSoFar() {
        return faults.values().stream().mapToInt(Integer::intValue).sum();
    }

    private static boolean isOver(long startNs, Duration time) {
        return Duration.ofNanos(System.nanoTime() - startNs).compareTo(time) >= 0;
    }
}
