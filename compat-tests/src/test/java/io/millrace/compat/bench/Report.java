package io.millrace.compat.bench;

import java.util.Locale;
import org.apache.kafka.common.utils.internals.AppInfoParser;

/** The results as a Markdown table that also reads well in a terminal. */
record Report(Plan plan, Results results) {
    private static final String ROW = "| %-28s | %9s | %9s | %7s | %-8s | %-6s |\n";

    String render() {
        var text = new StringBuilder("\nMillrace and Apache Kafka %s, median of %d; %d cores, %s %s, Java %s\n\n"
                .formatted(
                        AppInfoParser.getVersion(),
                        plan.runs(),
                        Runtime.getRuntime().availableProcessors(),
                        System.getProperty("os.name"),
                        System.getProperty("os.arch"),
                        System.getProperty("java.version")));
        text.append(ROW.formatted("Figure", "Millrace", "Kafka", "Ratio", "Target", "Result"));
        text.append(ROW.formatted("", "", "", "", "", "").replace(' ', '-'));
        for (Figure figure : Figure.values()) {
            if (plan.loads().contains(figure.load)) {
                text.append(row(figure));
            }
        }
        return text.toString();
    }

    private String row(Figure figure) {
        double millrace = results.median(Contender.MILLRACE, figure);
        double kafka = results.median(Contender.KAFKA, figure);
        double ratio = millrace / kafka;
        return ROW.formatted(
                figure.label,
                number(millrace),
                number(kafka),
                Double.isNaN(ratio) ? "-" : number(ratio) + "x",
                figure.target,
                figure.target.verdict(millrace, kafka));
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
