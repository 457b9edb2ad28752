package io.millrace.server.simulation;

import static java.time.Duration.ofMillis;

import io.millrace.coordinator.loop.Loop;
import io.millrace.log.bucket.Bucket;
import io.millrace.log.bucket.MissingObject;
import io.millrace.log.remote.ManifestEdit;
import io.millrace.server.replica.tier.RemoteEnvironment;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Executor;

/** The cluster's object storage. It can be slow or down, cut a read short, and apply a write that failed, at once or later. */
final class SimulatedBucket implements Bucket {
    static final Duration SWEEP_PERIOD = Duration.ofSeconds(5);

    final TreeMap<String, byte[]> objects = new TreeMap<>();

    /** The same objects with no faults, for the checks. */
    final Bucket sound = new Sound();

    /** Holds back the broker's jobs before they begin. */
    final Gate jobs = new Gate();

    private final Cluster cluster;
    boolean isGiven;

    /** Whether each write of a topic's description takes effect, and is reported to have failed. */
    boolean losesAnswers;

    int outages;
    int flakiness;
    int slowness;
    long deletions;
    private int lateWrites;

    SimulatedBucket(Cluster cluster) {
        this.cluster = cluster;
    }

    /** Blocks and pages are small, so that a short run has several of each. */
    RemoteEnvironment environmentFor(Loop loop) {
        Executor threads = job -> loop.schedule(
                slowness > 0 ? cluster.anyTime(50, 3000) : cluster.anyTime(1, 30),
                () -> jobs.pass(() -> loop.execute(job)));
        return new RemoteEnvironment(
                isGiven ? this : null,
                threads,
                threads,
                4 << 20,
                new ManifestEdit.Layout(300, 2),
                ofMillis(500),
                ofMillis(2000),
                SWEEP_PERIOD);
    }

    boolean hasLateWrites() {
        return lateWrites > 0;
    }

    @Override
    public void put(String key, Body body) throws IOException {
        byte[] bytes = body.open().readAllBytes();
        if (bytes.length != body.sizeBytes())
            throw new Violation("%s has %d bytes, not %d", key, bytes.length, body.sizeBytes());
        write(() -> objects.put(key, bytes));
        if (losesAnswers && key.endsWith(".topic")) throw new IOException("A write timed out.");
    }

    @Override
    public void delete(String key) throws IOException {
        write(() -> {
            objects.remove(key);
            deletions++;
        });
    }

    @Override
    public ByteBuffer get(String key) throws IOException {
        answer();
        return perhapsCut(sound.get(key));
    }

    @Override
    public ByteBuffer get(String key, long position, int length) throws IOException {
        answer();
        return perhapsCut(sound.get(key, position, length));
    }

    @Override
    public List<String> list(String prefix, int limit) throws IOException {
        answer();
        return sound.list(prefix, limit);
    }

    @Override
    public String toString() {
        return "the bucket";
    }

    private void write(Runnable change) throws IOException {
        if (outages > 0) throw new IOException("The bucket is down.");
        if (!strikes()) {
            change.run();
            return;
        }
        if (cluster.random.nextBoolean()) {
            lateWrites++;
            cluster.time.schedule(cluster.anyTime(1, 8000), () -> {
                lateWrites--;
                cluster.tally.add(Tally.Count.LATE_BUCKET_WRITES);
                change.run();
            });
        }
        throw new IOException("A write timed out.");
    }

    private void answer() throws IOException {
        if (outages > 0 || strikes()) throw new IOException("The bucket does not answer.");
    }

    private ByteBuffer perhapsCut(ByteBuffer bytes) {
        return strikes() ? bytes.limit(bytes.limit() / 2) : bytes;
    }

    private boolean strikes() {
        return flakiness > 0 && cluster.random.nextInt(6) == 0;
    }

    private final class Sound implements Bucket {
        @Override
        public void put(String key, Body body) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void delete(String key) {
            throw new UnsupportedOperationException();
        }

        @Override
        public ByteBuffer get(String key) throws IOException {
            if (!objects.containsKey(key)) throw new MissingObject(SimulatedBucket.this, key);
            return ByteBuffer.wrap(objects.get(key).clone());
        }

        @Override
        public ByteBuffer get(String key, long position, int length) throws IOException {
            return get(key).slice((int) position, length);
        }

        @Override
        public List<String> list(String prefix, int limit) {
            return objects.subMap(prefix, prefix + Character.MAX_VALUE).entrySet().stream()
                    .limit(limit)
                    .map(Map.Entry::getKey)
                    .toList();
        }
    }
}
