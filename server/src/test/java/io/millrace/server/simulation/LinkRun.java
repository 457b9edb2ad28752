package io.millrace.server.simulation;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.log.batch.Marker;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;

/** A link under the simulation's random faults: it copies a busy source, and is promoted or failed over while they go on. */
final class LinkRun {
    /** Even ids write outside transactions, and odd ones inside. */
    private static final int PRODUCERS = 4;

    private final Cluster cluster;
    private final Random random;
    private final LinkedCluster linked;
    private final SimulatedSource source;

    private LinkRun(Cluster cluster) {
        this.cluster = cluster;
        this.random = cluster.random;
        this.linked = new LinkedCluster(cluster);
        this.source = cluster.source;
    }

    static Tally of(long seed) {
        var random = new Random(new SplittableRandom(seed).nextLong());
        var profile = new Profile(
                random.nextInt(3, 5),
                ofMillis(random.nextInt(1000, 3001)),
                ofMillis(random.nextInt(600, 3000)),
                1,
                random.nextBoolean() ? 300 : 1 << 20,
                false,
                random.nextBoolean());
        var cluster = new Cluster(random, profile);
        cluster.narrate("Link seed " + seed, new LinkRun(cluster)::run);
        return cluster.tally;
    }

    private void run() {
        source.addPartition();
        for (int steps = random.nextInt(60); steps > 0; steps--) changeSource();
        linked.start();
        var faults = new Faults(cluster);
        faults.start();
        for (int steps = random.nextInt(50, 300); steps > 0; steps--) {
            changeSource();
            if (random.nextInt(source.isUp ? 60 : 10) == 0) source.isUp = !source.isUp;
            cluster.run(cluster.anyTime(1, 100));
        }
        cluster.time.schedule(cluster.anyTime(100, 10_000), faults::stop);
        boolean isPromoted = random.nextBoolean();
        if (isPromoted) promote();
        else failOver();
        for (int partition = 0; partition < linked.topic().partitionCount(); partition++)
            checkNewProducers(partition, isPromoted);
        faults.stop();
        cluster.runUntil(faults::areOver, ofSeconds(30));
        new Progress(cluster).awaitRecovery();
        linked.checkReplicasAgree();
        checkGroup(isPromoted);
    }

    private void promote() {
        cluster.note("the link is to be promoted");
        source.isUp = true;
        source.partitions.forEach(log -> log.endTransactions(Marker.Type.COMMIT));
        linked.promote();
        if (linked.topic().partitionCount() != source.partitions.size())
            throw new Violation("A partition was not copied");
    }

    private void failOver() {
        cluster.note("the link is to be failed over");
        source.isUp = random.nextBoolean();
        linked.failOver();
    }

    /** Each id has its first batch stored, at the copy's end, and once. */
    private void checkNewProducers(int partition, boolean isPromoted) {
        long copiedEnd = isPromoted ? source.partitions.get(partition).endOffset : linked.committedEnd(partition);
        for (int producerId = 0; producerId < PRODUCERS; producerId++) {
            long offset = linked.write(partition, producerId, 0);
            if (offset < copiedEnd || (isPromoted && offset != copiedEnd))
                throw new Violation(
                        "Partition %d stores a new record at offset %d, and its copy ended at %d",
                        partition, offset, copiedEnd);
            if (linked.write(partition, producerId, 0) != offset)
                throw new Violation("Partition %d stores a retry twice", partition);
            copiedEnd = offset + 1;
        }
    }

    private void checkGroup(boolean isPromoted) {
        Map<TopicPartition, Long> offsets = linked.groupOffsets();
        source.commits.forEach((partition, offset) -> {
            Long copied = offsets.get(new TopicPartition(SimulatedSource.TOPIC, partition));
            if (isPromoted ? !offset.equals(copied) : copied != null && copied > linked.committedEnd(partition))
                throw new Violation(
                        "The group is at offset %s in partition %d, and at %d on the source",
                        copied, partition, offset);
        });
    }

    private void changeSource() {
        int partition = random.nextInt(source.partitions.size());
        SourceLog log = source.partitions.get(partition);
        switch (random.nextInt(20)) {
            case 0 -> log.epoch += random.nextInt(8) == 0 ? 700 : 1;
            case 1 -> log.compact(batch -> random.nextInt(3) == 0);
            case 2 ->
                log.startOffset =
                        random.nextInt(4) > 0 ? log.startOffset : random.nextLong(log.startOffset, log.endOffset + 1);
            case 3 -> log.endTransactions(random.nextBoolean() ? Marker.Type.COMMIT : Marker.Type.ABORT);
            case 4, 5 -> source.commits.put(partition, random.nextLong(log.endOffset + 1));
            case 6, 7, 8 -> log.appendInTransaction(2L * random.nextInt(PRODUCERS / 2) + 1, random.nextInt(1, 4));
            case 9 -> {
                if (source.partitions.size() < 3 && random.nextInt(4) == 0) source.addPartition();
            }
            default -> log.append(2L * random.nextInt(PRODUCERS / 2), random.nextInt(1, 4));
        }
    }
}
