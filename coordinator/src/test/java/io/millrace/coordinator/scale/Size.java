package io.millrace.coordinator.scale;

import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/** A cluster to measure. Node ids count from 0 and go round the racks, and each partition has three replicas. */
record Size(int brokers, int partitions, int racks) {
    static final int REPLICAS = 3;
    static final int PARTITIONS_PER_TOPIC = 100;

    /** Three brokers of one rack fail in turn, and then the rest of it. */
    private static final int FEWEST_PER_RACK = 4;

    Size {
        if (racks < REPLICAS) throw new IllegalArgumentException("--racks must be at least " + REPLICAS);
        if (brokers / racks < FEWEST_PER_RACK)
            throw new IllegalArgumentException("--brokers must be at least " + FEWEST_PER_RACK + " for each rack");
        if (partitions < brokers) throw new IllegalArgumentException("--partitions must be at least --brokers");
    }

    List<Integer> nodeIds() {
        return IntStream.range(0, brokers).boxed().toList();
    }

    int rackOf(int nodeId) {
        return nodeId % racks;
    }

    /** The default, 10 s, at a million partitions, and less below so that a small run does not wait for it. */
    Duration balancerInterval() {
        return Duration.ofMillis(Math.min(Math.max(200, partitions / 100), 10_000));
    }
}
