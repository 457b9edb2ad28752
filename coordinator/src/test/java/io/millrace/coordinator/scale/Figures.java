package io.millrace.coordinator.scale;

import com.google.errorprone.annotations.FormatMethod;
import java.io.PrintStream;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** Measures steps, and prints each as a row of a Markdown table as soon as it ends. */
final class Figures {
    /** {@code records} are the partitions' records that reached the image, and {@code commits} etcd's revisions. */
    record Counts(long reviewed, long records, long commits) {}

    private final PrintStream out;
    private final Map<String, Counts> steps = new LinkedHashMap<>();
    private final Map<String, Long> amounts = new LinkedHashMap<>();

    Figures(PrintStream out) {
        this.out = out;
        out.println(
                "| Step | Wall s | Metadata thread CPU s | JVM CPU s | etcd CPU s | Reviewed | Records | Commits |");
        out.println("|---|--:|--:|--:|--:|--:|--:|--:|");
    }

    void measure(String step, Seat seat, Runnable action) {
        Seat.Work before = seat.work();
        long jvmNs = cpuNs(ProcessHandle.current());
        long etcdNs = etcdCpuNs();
        long startNs = System.nanoTime();
        action.run();
        long wallNs = System.nanoTime() - startNs;
        Seat.Work after = seat.work();
        long commits = before.revision() == 0 ? 0 : after.revision() - before.revision();
        var counts = new Counts(after.reviewed() - before.reviewed(), after.records() - before.records(), commits);
        steps.put(step, counts);
        print(
                "| %s | %.2f | %.2f | %.2f | %.2f | %,d | %,d | %,d |",
                step,
                wallNs / 1e9,
                (after.threadCpuNs() - before.threadCpuNs()) / 1e9,
                (cpuNs(ProcessHandle.current()) - jvmNs) / 1e9,
                (etcdCpuNs() - etcdNs) / 1e9,
                counts.reviewed(),
                counts.records(),
                counts.commits());
    }

    void note(String name, long amount) {
        amounts.put(name, amount);
    }

    void printAmounts() {
        print("%n| Figure | Amount |%n|---|--:|");
        amounts.forEach((name, amount) -> print("| %s | %,d |", name, amount));
    }

    Counts counts(String step) {
        return steps.get(step);
    }

    long amount(String name) {
        return amounts.get(name);
    }

    @FormatMethod
    private void print(String format, Object... values) {
        out.println(String.format(Locale.ROOT, format, values));
    }

    private static long etcdCpuNs() {
        return ProcessHandle.current().children().mapToLong(Figures::cpuNs).sum();
    }

    private static long cpuNs(ProcessHandle process) {
        return process.info().totalCpuDuration().orElse(Duration.ZERO).toNanos();
    }
}
