package io.millrace.compat.bench;

import java.io.IOException;
import java.util.BitSet;

/**
 * Checks the offsets that one new partition gives to batches of one size, from any number of connections. No two may get
 * the same place, and none a place beyond the number sent, so once all are answered there is no gap either.
 */
final class Offsets {
    private final int partition;
    private final int recordsPerBatch;
    private final BitSet taken = new BitSet();
    private long sent;

    Offsets(int partition, int recordsPerBatch) {
        this.partition = partition;
        this.recordsPerBatch = recordsPerBatch;
    }

    int partition() {
        return partition;
    }

    void countSent() {
        sent++;
    }

    void take(long baseOffset) throws IOException {
        long place = baseOffset / recordsPerBatch;
        if (place >= sent || baseOffset % recordsPerBatch != 0) {
            throw new IOException("a produce was given offset " + baseOffset + ", which leaves a gap");
        }
        if (taken.get(Math.toIntExact(place))) {
            throw new IOException("two produces were given offset " + baseOffset);
        }
        taken.set((int) place);
    }

    /** The offset after the last acknowledged record. */
    long end() {
        return (long) taken.length() * recordsPerBatch;
    }
}
