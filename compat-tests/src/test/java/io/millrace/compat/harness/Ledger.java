package io.millrace.compat.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * The account of one producer's records, from send to consumer to disk.
 *
 * <p>Each partition's records are numbered from zero as they are sent to a new topic. If none is lost, doubled or
 * reordered, then a record's number is its offset wherever it is seen, so the ledger needs only a few counters however
 * long the load runs. A consumer may see a record again after a rebalance, but may not skip one.
 */
public final class Ledger {
    private static final int MAX_ANOMALIES = 20;

    private final long[] sent;
    private final long[] acknowledged;
    private final long[] consumed;
    private final long[] stored;
    private final List<String> anomalies = new ArrayList<>();

    public Ledger(int partitions) {
        sent = new long[partitions];
        acknowledged = new long[partitions];
        consumed = new long[partitions];
        stored = new long[partitions];
    }

    /** Numbers the next record for a partition. */
    public synchronized long send(int partition) {
        return sent[partition]++;
    }

    public synchronized void acknowledge(int partition, long number, long offset) {
        acknowledged[partition]++;
        checkPlace("acknowledged", partition, number, offset);
    }

    public synchronized void consume(int partition, long number, long offset) {
        checkPlace("consumed", partition, number, offset);
        if (offset > consumed[partition]) {
            report("partition %d: the group skipped from offset %d to %d"
                    .formatted(partition, consumed[partition], offset));
        }
        consumed[partition] = Math.max(consumed[partition], offset + 1);
    }

    /** Enters a record from the closing read of the whole log. */
    public synchronized void store(int partition, long number, long offset) {
        stored[partition]++;
        checkPlace("stored", partition, number, offset);
    }

    public synchronized void report(String anomaly) {
        if (anomalies.size() < MAX_ANOMALIES) {
            anomalies.add(anomaly);
        }
    }

    public synchronized long[] sentCounts() {
        return sent.clone();
    }

    /** Whether each partition has had this many records acknowledged and consumed. */
    public synchronized boolean hasDelivered(long[] counts) {
        return IntStream.range(0, counts.length)
                .allMatch(p -> acknowledged[p] >= counts[p] && consumed[p] >= counts[p]);
    }

    /** Records sent and not yet consumed. */
    public synchronized long backlog() {
        return LongStream.of(sent).sum() - LongStream.of(consumed).sum();
    }

    public synchronized void checkSoFar() {
        assertThat(anomalies).as("anomalies").isEmpty();
    }

    /** Checks that the closing read found exactly what was acknowledged. */
    public synchronized void checkStored() {
        checkSoFar();
        assertThat(stored).as("records stored, by partition").isEqualTo(acknowledged);
    }

    @Override
    public synchronized String toString() {
        return "sent %s, acknowledged %s, consumed %s"
                .formatted(Arrays.toString(sent), Arrays.toString(acknowledged), Arrays.toString(consumed));
    }

    private void checkPlace(String event, int partition, long number, long offset) {
        if (number != offset) {
            report("partition %d: record %d was %s at offset %d".formatted(partition, number, event, offset));
        }
    }
}
