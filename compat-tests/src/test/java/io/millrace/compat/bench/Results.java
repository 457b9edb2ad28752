package io.millrace.compat.bench;

import io.millrace.compat.harness.Product;
import java.util.ArrayList;
import java.util.List;

/** Every figure of every run. */
final class Results {
    private record Sample(Product product, Figure figure, double value) {}

    private final List<Sample> samples = new ArrayList<>();

    void add(Product product, Figure figure, double value) {
        samples.add(new Sample(product, figure, value));
    }

    /** Forgets a load that failed part of the way, since the runs that it got through are no fair sample. */
    void forget(Product product, Load load) {
        samples.removeIf(sample -> sample.product() == product && sample.figure().load == load);
    }

    /** NaN if the figure was not measured. */
    double median(Product product, Figure figure) {
        double[] values = samples.stream()
                .filter(sample -> sample.product() == product && sample.figure() == figure)
                .mapToDouble(Sample::value)
                .sorted()
                .toArray();
        return values.length == 0 ? Double.NaN : (values[(values.length - 1) / 2] + values[values.length / 2]) / 2;
    }
}
