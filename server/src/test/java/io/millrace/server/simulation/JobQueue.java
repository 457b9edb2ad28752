package io.millrace.server.simulation;

import io.millrace.coordinator.metadata.record.ConfigScope;
import io.millrace.coordinator.metadata.record.InternalTopic;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;

/**
 * A share group whose workers come and go. Every job is accepted or gets a dead letter, none is delivered to a fetch that
 * began after its acknowledgement was confirmed, and under {@code share.ordering=key} each key's are delivered in order.
 */
final class JobQueue implements Application {
    static final String ID = "workers";
    static final String DEAD_LETTERS = "dlq.workers";

    private static final int MAX_WORKERS = 4;
    private static final int DELIVERY_LIMIT = 3;

    final History jobs;

    private final Cluster cluster;
    private final History letters;
    private final Route coordinator;
    private final boolean isOrdered;
    private final List<QueueWorker> workers = new ArrayList<>();
    /** Those that a worker has said are done, whether or not a broker heard it. */
    private final Set<Long> accepted = new HashSet<>();

    private final Map<Long, Long> confirmedAtNs = new HashMap<>();
    private int started;

    JobQueue(Cluster cluster, History jobs, History letters) {
        this.cluster = cluster;
        this.jobs = jobs;
        this.letters = letters;
        this.coordinator = Route.toCoordinator(cluster, InternalTopic.OFFSETS, ID);
        this.isOrdered = cluster.ledger
                .stored()
                .configs(ConfigScope.group(ID))
                .get("share.ordering")
                .equals("key");
        startWorker();
        startWorker();
    }

    static Map<String, String> anySettings(Random random) {
        return Map.of(
                "share.auto.offset.reset",
                "earliest",
                "share.record.lock.duration.ms",
                "1000",
                "share.delivery.count.limit",
                Integer.toString(DELIVERY_LIMIT),
                "share.ordering",
                random.nextBoolean() ? "key" : "none",
                "share.retry.backoff.ms",
                random.nextBoolean() ? "0" : "50",
                "errors.deadletterqueue.topic.name",
                DEAD_LETTERS);
    }

    @Override
    public void churn() {
        if (workers.size() < MAX_WORKERS && cluster.random.nextBoolean()) startWorker();
        if (workers.size() > 1 && cluster.random.nextInt(5) == 0)
            workers.remove(cluster.random.nextInt(workers.size())).stop();
    }

    @Override
    public void checkRecovery() {
        if (isPromised()) {
            while (workers.size() < MAX_WORKERS) startWorker();
            Progress.await(
                    cluster,
                    () -> LongStream.range(0, jobs.committedEnd())
                            .filter(offset -> isPromised() && !mayBeSettled(offset))
                            .mapToObj(offset -> "job " + offset + " is neither accepted nor dead")
                            .findFirst());
        }
        workers.forEach(QueueWorker::stop);
        cluster.tally.add(Tally.Count.DEAD_LETTERS, letters.committedEnd());
    }

    void onDelivered(long offset, int deliveryCount, long askedNs) {
        cluster.tally.add(Tally.Count.JOBS_DELIVERED);
        if (deliveryCount > DELIVERY_LIMIT) throw new Violation("Job %d is delivered %d times", offset, deliveryCount);
        if (!isPromised()) return;
        if (confirmedAtNs.getOrDefault(offset, askedNs) < askedNs)
            throw new Violation("Job %d is delivered after its acknowledgement was confirmed", offset);
        long key = jobs.committed.at(offset).record.key();
        for (long earlier = 0; isOrdered && earlier < offset; earlier++) {
            if (jobs.committed.at(earlier).record.key() == key && !mayBeSettled(earlier))
                throw new Violation("Job %d is delivered before job %d of its key is settled", offset, earlier);
        }
    }

    void onAccepting(long offset) {
        accepted.add(offset);
    }

    void onConfirmed(long offset) {
        confirmedAtNs.putIfAbsent(offset, cluster.time.nowNs());
    }

    /** A job expires if it leaves the log, as those in the bucket do when remote storage is turned off. */
    private boolean mayBeSettled(long offset) {
        long id = jobs.committed.at(offset).record.id();
        return accepted.contains(offset)
                || offset < jobs.deletableBelow()
                || LongStream.range(0, letters.committedEnd())
                        .anyMatch(at -> letters.committed.at(at).record.id() == id);
    }

    private boolean isPromised() {
        return jobs.isPromised() && letters.isPromised() && coordinator.history.isPromised();
    }

    private void startWorker() {
        workers.add(new QueueWorker(cluster, this, "worker-" + ++started));
    }
}
