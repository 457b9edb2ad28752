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

    /** Forgets a load that failed part of the way, since the runs that it got through are no fair sample. */
    void forget(Contender contender, Load load) {
        samples.removeIf(sample -> sample.contender() == contender && sample.figure().load == load);
    }

    /** NaN if the figure was not measured. */
    double median(Contender contender, Figure figure) {
        double[] values = samples.stream()
                .filter(sample -> sample.contender() == contender && sample.figure() == figure)
                .mapToDouble(Sample::value)
                .sorted()
                .toArray();
        return values.length == 0 ? Double.NaN : (values[(values.length - 1) / 2] + values[values.length / 2]) / 2;
    }
}
