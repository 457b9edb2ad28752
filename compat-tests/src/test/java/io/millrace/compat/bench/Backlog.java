package io.millrace.compat.bench;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Segments;
import io.millrace.compat.harness.Topic;
import java.io.IOException;
import java.nio.channels.ByteChannel;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.HdrHistogram.Histogram;

/** A long partition to be replayed from disk. */
final class Backlog {
    /** Batches of the Java producer's default size. */
    private static final Shape SHAPE = new Shape(1, 5, 16, Events.BYTES, 1, 1, Map.of());

    /** Short of all, since the kernel keeps the pages that a socket still refers to. */
    private static final double LEAST_SHARE_FROM_DISK = 0.9;

    /** Gives up at {@code endNs}, so that a slow disk does not make a long run, but not before it has read something. */
    private record Timed(FetchLane reader, long startNs, long endNs, double maxMegabytesPerSecond) implements Lane {
        @Override
        public boolean write(ByteChannel socket) throws IOException {
            return reader.write(socket);
        }

        @Override
        public void read(ByteChannel socket) throws IOException {
            reader.read(socket);
            long dueNs = startNs + (long) (reader.nextOffset() * SHAPE.valueBytes() * 1e3 / maxMegabytesPerSecond);
            LockSupport.parkNanos(dueNs - System.nanoTime());
        }

        @Override
        public boolean isDone() {
            return reader.isDone() || (reader.nextOffset() > 0 && System.nanoTime() - endNs >= 0);
        }
    }

    private final Broker broker;
    private final Topic topic;
    private final long endOffset;

    /** Fills the topic's one partition with that many bytes. */
    Backlog(Broker broker, Topic topic, long bytes) {
        this.broker = broker;
        this.topic = topic;
        var finish = new ProduceLane.Finish(Duration.ofHours(1), bytes / ProduceLane.batchBytes(SHAPE));
        var offsets = new Offsets(0, SHAPE.records());
        var lane = new ProduceLane(topic.id(), offsets, SHAPE, finish, new Histogram(3));
        drive(lane);
        endOffset = offsets.end();
    }

    long endOffset() {
        return endOffset;
    }

    /** Reads it from start to end, wherever it is, and returns the MB/s. */
    double replayAll() {
        return endOffset
                * SHAPE.valueBytes()
                * 1e3
                / drive(new FetchLane(topic.id(), 0, endOffset)).toNanos();
    }

    void evict() {
        Segments.of(broker, topic.partition(0)).forEach(PageCache::evict);
    }

    /** Reads from the start until the end or the time is up, and returns the MB/s. Fails unless it came from disk. */
    double replay(Duration maxTime, double maxMegabytesPerSecond) {
        long missedBefore = PageCache.missedBytes(broker);
        var reader = new FetchLane(topic.id(), 0, endOffset);
        long startNs = System.nanoTime();
        Duration time = drive(new Timed(reader, startNs, startNs + maxTime.toNanos(), maxMegabytesPerSecond));
        long missedBytes = PageCache.missedBytes(broker) - missedBefore;
        long valueBytes = reader.nextOffset() * SHAPE.valueBytes();
        if (missedBytes < LEAST_SHARE_FROM_DISK * valueBytes) {
            throw new IllegalStateException("the replay was not cold: the broker read " + missedBytes + " of its "
                    + valueBytes + " bytes from disk. Is the temporary directory in memory?");
        }
        return valueBytes * 1e3 / time.toNanos();
    }

    private Duration drive(Lane lane) {
        return Generator.drive(List.of(lane), List.of(broker.port()), Optional.empty());
    }
}
