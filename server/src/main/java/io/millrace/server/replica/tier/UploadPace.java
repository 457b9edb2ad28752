package io.millrace.server.replica.tier;

import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import java.util.function.LongSupplier;

/**
 * Slows the sending of one segment, so that it does not take a disk or a network link from producers for seconds at a time.
 * It may always send a multiple of what the partition takes in meanwhile, so pacing cannot make uploads fall behind.
 */
final class UploadPace implements IntConsumer {
    /** More than the two passes that the AWS SDK may make. */
    private static final int TIMES_TRAFFIC = 3;

    private final long bytesPerSecond;
    private final LongSupplier trafficBytes;
    private final LongSupplier clockNs;
    private final long startNs;
    private final long startTraffic;
    private long sentBytes;

    UploadPace(long bytesPerSecond, LongSupplier trafficBytes, LongSupplier clockNs) {
        this.bytesPerSecond = bytesPerSecond;
        this.trafficBytes = trafficBytes;
        this.clockNs = clockNs;
        this.startNs = clockNs.getAsLong();
        this.startTraffic = trafficBytes.getAsLong();
    }

    /** Blocks until so many more bytes may be sent. */
    @Override
    public void accept(int bytes) {
        LockSupport.parkNanos(delayNs(bytes));
    }

    long delayNs(int bytes) {
        sentBytes += bytes;
        long pacedBytes = sentBytes - TIMES_TRAFFIC * (trafficBytes.getAsLong() - startTraffic);
        return Math.max(0, (long) (pacedBytes * 1e9 / bytesPerSecond) - (clockNs.getAsLong() - startNs));
    }
}
