package io.millrace.compat.bench;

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
        String heading = "\nMillrace and Apache Kafka %s, median of %d; %d cores, %s %s, Java %s\n\n"
                .formatted(
                        AppInfoParser.getVersion(),
                        plan.runs(),
                        Runtime.getRuntime().availableProcessors(),
                        System.getProperty("os.name"),
                        System.getProperty("os.arch"),
                        System.getProperty("java.version"));
        return heading + besideKafka() + besideTheLimit();
    }

    private String besideKafka() {
        List<Figure> figures = Stream.of(Figure.values())
                .filter(figure -> plan.loads().contains(figure.load) || results.has(Contender.MILLRACE, figure))
                .toList();
        return table(
                figures,
                new Column("Figure", false, figure -> figure.label),
                median("Millrace", Contender.MILLRACE),
                median("Kafka", Contender.KAFKA),
                ratio("Ratio", Contender.MILLRACE, Contender.KAFKA),
                median("Tuned Kafka", Contender.KAFKA_TUNED),
                ratio("Ratio", Contender.MILLRACE, Contender.KAFKA_TUNED),
                new Column("Target", false, figure -> figure.target.toString()),
                new Column(
                        "Result",
                        false,
                        figure -> figure.target.verdict(
                                results.median(Contender.MILLRACE, figure), results.median(Contender.KAFKA, figure))));
    }

    /** The last ratio shows whether any broker could meet the target on this machine. */
    private String besideTheLimit() {
        List<Figure> figures = Stream.of(Figure.values())
                .filter(figure -> results.has(Contender.LIMIT, figure))
                .toList();
        if (figures.isEmpty()) {
            return "";
        }
        return "\n"
                + table(
                        figures,
                        new Column("Figure", false, figure -> figure.label),
                        median("Millrace", Contender.MILLRACE),
                        median("Socket to file", Contender.LIMIT),
                        ratio("Millrace / limit", Contender.MILLRACE, Contender.LIMIT),
                        ratio("Limit / Kafka", Contender.LIMIT, Contender.KAFKA));
    }

    private Column median(String heading, Contender contender) {
        return new Column(heading, true, figure -> number(results.median(contender, figure)));
    }

    private Column ratio(String heading, Contender above, Contender below) {
        return new Column(heading, true, figure -> {
            double ratio = results.median(above, figure) / results.median(below, figure);
            return Double.isFinite(ratio) ? number(ratio) + "x" : "-";
        });
    }

    private static String table(List<Figure> figures, Column... columns) {
        List<List<String>> laidOut =
                Stream.of(columns).map(column -> layOut(column, figures)).toList();
        var text = new StringBuilder();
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
