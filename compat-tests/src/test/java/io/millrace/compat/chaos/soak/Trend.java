package io.millrace.compat.chaos.soak;

import java.util.List;

/** One gauge's median over the middle third of a run and over the last third. The first third is for warming up. */
record Trend(Gauge gauge, long middle, long last) {
    static Trend of(Gauge gauge, List<Long> samples) {
        int size = samples.size();
        return new Trend(
                gauge, median(samples.subList(size / 3, 2 * size / 3)), median(samples.subList(2 * size / 3, size)));
    }

    boolean grows() {
        return last - middle > gauge.slack;
    }

    @Override
    public String toString() {
        return "%-10s %,9d -> %,9d  %s".formatted(gauge, middle, last, grows() ? "GROWS" : "flat");
    }

    private static long median(List<Long> samples) {
        return samples.stream().sorted().toList().get(samples.size() / 2);
    }
}
