package io.millrace.compat.bench;

import java.util.ArrayList;
import java.util.List;

/** Every figure of every run. */
final class Results {
    private record Sample(Contender contender, Figure figure, double value) {}

    private final List<Sample> samples = new ArrayList<>();

    void add(Contender contender, Figure figure, double value) {
        samples.add(new Sample(contender, figure, value));
    }

    /** For a load that is run again, or that failed part of the way: the runs that it got through are no fair sample. */
    void forget(Contender contender, Load load) {
        samples.removeIf(sample -> sample.contender() == contender && sample.figure().load == load);
    }

    boolean has(Contender contender, Figure figure) {
        return !Double.isNaN(median(contender, figure));
    }

    /** One line for each sample, such as {@code KAFKA,SMALL_RATE,30076.0}. */
    List<String> toLines() {
        return samples.stream()
                .map(sample -> sample.contender().name() + "," + sample.figure().name() + "," + sample.value())
                .toList();
    }

    /** Throws {@link IllegalArgumentException} for a line that {@link #toLines} would not write. */
    void addLine(String line) {
        String[] fields = line.strip().split(",", -1);
        if (fields.length != 3) {
            throw new IllegalArgumentException("expected CONTENDER,FIGURE,VALUE but found " + line);
        }
        add(Contender.valueOf(fields[0]), Figure.valueOf(fields[1]), Double.parseDouble(fields[2]));
    }

    /** NaN if the figure was not measured. */
    double median(Contender contender, Figure figure) {
        double[] values = sorted(contender, figure);
        return values.length == 0 ? Double.NaN : (values[(values.length - 1) / 2] + values[values.length / 2]) / 2;
    }

    /** Half the range of the runs, in percent of their median. NaN with fewer than two. */
    double spreadPercent(Contender contender, Figure figure) {
        double[] values = sorted(contender, figure);
        return values.length < 2
                ? Double.NaN
                : 50 * (values[values.length - 1] - values[0]) / median(contender, figure);
    }

    private double[] sorted(Contender contender, Figure figure) {
        return samples.stream()
                .filter(sample -> sample.contender() == contender && sample.figure() == figure)
                .mapToDouble(Sample::value)
                .sorted()
                .toArray();
    }
}
