package io.millrace.compat.bench;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.internals.AppInfoParser;

/** The results as Markdown tables that also read well in a terminal. */
record Report(Plan plan, Results results) {
    private record Column(String heading, boolean numeric, Function<Figure, String> cell) {}

    String render() {
        String heading = "\nMillrace and Apache Kafka %s, median of %d ± half their range; %d cores, %s %s, Java %s\n"
                .formatted(
                        AppInfoParser.getVersion(),
                        plan.runs(),
                        Runtime.getRuntime().availableProcessors(),
                        System.getProperty("os.name"),
                        System.getProperty("os.arch"),
                        System.getProperty("java.version"));
        return heading + Stream.of(Comparison.values()).map(this::besideKafka).collect(joining()) + besideTheLimit();
    }

    private String besideKafka(Comparison comparison) {
        List<Figure> figures = Stream.of(Figure.values())
                .filter(figure -> figure.load.isIn(comparison))
                .filter(figure -> results.has(comparison.kafka, figure)
                        || (results.has(comparison.millrace, figure) && comparison != Comparison.TUNED))
                .toList();
        return table(
                comparison.title + ": " + comparison.meaning,
                figures,
                new Column("Figure", false, figure -> figure.label),
                median("Millrace", figure -> comparison.millrace),
                median("Kafka", figure -> comparison.kafka),
                ratio("Ratio", figure -> comparison.millrace, figure -> comparison.kafka),
                new Column("Target", false, figure -> figure.target(comparison).toString()),
                new Column(
                        "Result",
                        false,
                        figure -> figure.target(comparison)
                                .verdict(
                                        results.median(comparison.millrace, figure),
                                        results.median(comparison.kafka, figure))));
    }

    /** The last ratio shows whether any broker could meet the target on this machine. */
    private String besideTheLimit() {
        Function<Figure, Comparison> alike =
                figure -> figure.load == Load.FSYNC ? Comparison.SYNCED : Comparison.UNSYNCED;
        Function<Figure, Contender> millrace = alike.andThen(comparison -> comparison.millrace);
        Function<Figure, Contender> limit = figure -> Contender.LIMIT;
        return table(
                "The limit: all sync in fsync, and none in the other loads",
                Stream.of(Figure.values())
                        .filter(figure -> results.has(Contender.LIMIT, figure))
                        .toList(),
                new Column("Figure", false, figure -> figure.label),
                median("Millrace", millrace),
                median("Socket to file", limit),
                ratio("Millrace / limit", millrace, limit),
                ratio("Limit / Kafka", limit, alike.andThen(comparison -> comparison.kafka)));
    }

    private Column median(String heading, Function<Figure, Contender> contender) {
        return new Column(heading, true, figure -> {
            double spread = results.spreadPercent(contender.apply(figure), figure);
            return number(results.median(contender.apply(figure), figure))
                    + (Double.isFinite(spread) ? " ±" + Math.round(spread) + "%" : "");
        });
    }

    private Column ratio(String heading, Function<Figure, Contender> above, Function<Figure, Contender> below) {
        return new Column(heading, true, figure -> {
            double ratio = results.median(above.apply(figure), figure) / results.median(below.apply(figure), figure);
            return Double.isFinite(ratio) ? number(ratio) + "x" : "-";
        });
    }

    private static String table(String title, List<Figure> figures, Column... columns) {
        if (figures.isEmpty()) {
            return "";
        }
        List<List<String>> laidOut =
                Stream.of(columns).map(column -> layOut(column, figures)).toList();
        var text = new StringBuilder("\n" + title + "\n\n");
        for (int line = 0; line < laidOut.get(0).size(); line++) {
            for (List<String> cells : laidOut) {
                text.append("| ").append(cells.get(line)).append(' ');
            }
            text.append("|\n");
        }
        return text.toString();
    }

    /** The heading, the rule and the cells, all of one width. */
    private static List<String> layOut(Column column, List<Figure> figures) {
        var cells = new ArrayList<>(List.of(column.heading()));
        figures.stream().map(column.cell()).forEach(cells::add);
        int width = cells.stream().mapToInt(String::length).max().orElseThrow();
        cells.add(1, "-".repeat(width - 1) + (column.numeric() ? ":" : "-"));
        String format = (column.numeric() ? "%" : "%-") + width + "s";
        return cells.stream().map(format::formatted).toList();
    }

    /** At least three significant digits. */
    static String number(double value) {
        if (Double.isNaN(value)) {
            return "-";
        }
        int decimals = value >= 100 ? 0 : value >= 10 ? 1 : value >= 1 ? 2 : 3;
        return String.format(Locale.ROOT, "%,." + decimals + "f", value);
    }
}
