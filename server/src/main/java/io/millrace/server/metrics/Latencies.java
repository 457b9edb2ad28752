package io.millrace.server.metrics;

import java.util.Arrays;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.DoubleStream;

/** A histogram of durations that any thread adds to, without a lock or an allocation. */
final class Latencies {
    private static final double NS_PER_SECOND = 1e9;
    private static final long[] BOUNDS_NS = Arrays.stream(new long[] {
                25,
                100,
                250,
                500,
                1_000,
                2_500,
                5_000,
                10_000,
                25_000,
                50_000,
                100_000,
                250_000,
                500_000,
                1_000_000,
                2_500_000,
                10_000_000,
                30_000_000
            })
            .map(micros -> micros * 1000)
            .toArray();

    private final LongAdder[] buckets = new LongAdder[BOUNDS_NS.length + 1];
    private final LongAdder totalNs = new LongAdder();

    Latencies() {
        Arrays.setAll(buckets, index -> new LongAdder());
    }

    /** Each bucket's upper end, included. The last is infinite. */
    static double[] boundsSeconds() {
        return DoubleStream.concat(
                        Arrays.stream(BOUNDS_NS).mapToDouble(ns -> ns / NS_PER_SECOND),
                        DoubleStream.of(Double.POSITIVE_INFINITY))
                .toArray();
    }

    void addSince(long startNs) {
        long elapsedNs = System.nanoTime() - startNs;
        int bucket = 0;
        while (bucket < BOUNDS_NS.length && elapsedNs > BOUNDS_NS[bucket]) bucket++;
        buckets[bucket].increment();
        totalNs.add(elapsedNs);
    }

    /** Of each bucket alone. */
    long[] counts() {
        return Arrays.stream(buckets).mapToLong(LongAdder::sum).toArray();
    }

    long count() {
        return Arrays.stream(counts()).sum();
    }

    double totalSeconds() {
        return totalNs.sum() / NS_PER_SECOND;
    }
}
