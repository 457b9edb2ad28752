package io.millrace.compat.bench;

import static java.util.stream.Collectors.toCollection;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import javax.xml.stream.XMLStreamException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The command line of {@code bin/bench}. Progress goes to standard error and the table to standard output. */
@Command(
        name = "bin/bench",
        description = "Runs the same loads on Millrace and on Apache Kafka, in turn, and compares the figures.",
        footer = "%nThe exit status is 1 if a load could not be measured. docs/performance.md has the method.",
        sortOptions = false,
        showDefaultValues = true,
        usageHelpWidth = 100)
public final class Bench implements Callable<Integer> {
    @Option(
            names = "--loads",
            split = ",",
            paramLabel = "LOAD",
            description = "The loads to run, of ${COMPLETION-CANDIDATES}.")
    private List<Load> loads =
            Stream.of(Load.values()).filter(Load::runsByDefault).collect(toCollection(ArrayList::new));

    @Option(
            names = "--brokers",
            split = ",",
            paramLabel = "BROKER",
            defaultValue = "millrace,millrace-unsynced,limit,kafka,kafka-synced",
            description =
                    "What to run them on, of ${COMPLETION-CANDIDATES}. The limit is a server that only copies from socket to file.")
    private List<Contender> contenders;

    @Option(names = "--runs", paramLabel = "N", description = "Timed runs of each load; a figure is their median.")
    private int runs = 3;

    @Option(
            names = "--seconds",
            paramLabel = "N",
            description = "The longest that a timed run lasts, but for latency-1 and latency-3.")
    private int seconds = 3;

    @Option(
            names = "--warm-up",
            paramLabel = "N",
            description =
                    "The least untimed load on a new broker, in seconds; a fifth for later loads. It goes on while the broker compiles.")
    private int warmUpSeconds = 15;

    @Option(
            names = "--megabytes",
            paramLabel = "N",
            description = "The most that a run writes, replicas included. Twice that must be free on disk.")
    private int megabytes = 2_000;

    @Option(
            names = "--partitions",
            paramLabel = "N",
            description =
                    "For partitions, wide-failover, tenfold and link-wide, in whole thousands. Dense has five times as many.")
    private int partitions = 10_000;

    @Option(names = "--chart", paramLabel = "FILE.svg", description = "Also draws the ratios in this file.")
    private Path chart;

    @Option(
            names = "--results",
            paramLabel = "FILE.csv",
            description = "Keeps every run's figures in this file, and reports those already there with them.")
    private Path saved;

    @SuppressWarnings("UnusedVariable") // picocli reads it.
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Shows this help.")
    private boolean help;

    @Spec
    private CommandSpec spec;

    public static void main(String[] args) {
        System.exit(new CommandLine(new Bench())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(args));
    }

    @Override
    public Integer call() throws IOException, XMLStreamException {
        if (runs < 1 || seconds < 1 || megabytes < 1 || warmUpSeconds < 0) {
            throw new ParameterException(
                    spec.commandLine(), "--runs, --seconds and --megabytes must be at least 1, --warm-up at least 0");
        }
        if (partitions < 1_000 || partitions % 1_000 != 0) {
            throw new ParameterException(spec.commandLine(), "--partitions must be 1000 or a multiple of it");
        }
        Stream.of(chart, saved).filter(Objects::nonNull).forEach(this::checkWritable);
        var plan = new Plan(
                EnumSet.copyOf(loads),
                runs,
                Duration.ofSeconds(seconds),
                Duration.ofSeconds(warmUpSeconds),
                megabytes * 1_000_000L,
                partitions);
        Results results = earlierResults();
        Rehearsal.hold(plan);
        boolean complete = true;
        for (Contender contender : contenders) {
            complete &= new Trial(contender, plan, results).run();
            if (saved != null) {
                Files.write(saved, results.toLines());
            }
        }
        System.out.print(new Report(plan, results).render());
        if (chart != null) {
            Files.writeString(chart, new Chart(results).render());
        }
        return complete ? 0 : 1;
    }

    /** Now, and not after half an hour of measuring. */
    private void checkWritable(Path file) {
        Path existing = Files.exists(file) ? file : file.toAbsolutePath().getParent();
        if (Files.isDirectory(file) || !Files.isWritable(existing)) {
            throw new ParameterException(
                    spec.commandLine(), "Cannot write " + file + ": name a file in a writable directory");
        }
    }

    private Results earlierResults() {
        var results = new Results();
        if (saved != null && Files.exists(saved)) {
            try {
                Files.readAllLines(saved).stream()
                        .filter(line -> !line.isBlank())
                        .forEach(results::addLine);
            } catch (IOException | IllegalArgumentException e) {
                throw new ParameterException(
                        spec.commandLine(), saved + " is not a file that --results wrote: " + e.getMessage(), e);
            }
        }
        return results;
    }
}
