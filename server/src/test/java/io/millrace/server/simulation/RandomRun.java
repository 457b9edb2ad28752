package io.millrace.server.simulation;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.time.Duration;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** A cluster under clients, an operator and faults, and then left in peace to recover. */
final class RandomRun {
    private static final Duration SET_UP = ofSeconds(2);
    private static final Duration LONGEST_FAULT = ofSeconds(30);

    /** It ends, since a throttled move need not outrun it. */
    private static final Duration LOAD_AFTER_FAULTS = ofSeconds(15);

    record Result(Tally tally, long fingerprint) {}

    private final Cluster cluster;
    private final Plan plan;
    private final Map<History, PartitionClients> clients = new LinkedHashMap<>();
    private final Map<Workload, Application> applications = new EnumMap<>(Workload.class);

    private RandomRun(Cluster cluster, Plan plan) {
        this.cluster = cluster;
        this.plan = plan;
    }

    static Plan planOf(long seed) {
        return Plan.random(randomOf(seed));
    }

    static Result of(long seed) {
        return of(seed, UnaryOperator.identity());
    }

    static Result of(long seed, UnaryOperator<Plan> variation) {
        Random random = randomOf(seed);
        Plan plan = variation.apply(Plan.random(random));
        var cluster = new Cluster(random, Profile.random(random, plan));
        cluster.note("%s", plan);
        cluster.bucket.isGiven = plan.has(Workload.TIERED);
        cluster.narrate("Seed " + seed, new RandomRun(cluster, plan)::run);
        return new Result(cluster.tally, cluster.fingerprint());
    }

    /** The first draws of a Random are much alike for neighbouring seeds. */
    private static Random randomOf(long seed) {
        return new Random(new SplittableRandom(seed).nextLong());
    }

    private void run() {
        var operator = new Operator(cluster, plan);
        var faults = new Faults(cluster);
        cluster.machines.forEach(machine -> machine.isUpgraded = !plan.upgrade());
        cluster.machines.forEach(Machine::start);
        // Some runs have faults while the cluster is still forming.
        if (cluster.random.nextInt(8) > 0) {
            cluster.runUntil(() -> cluster.ledger.stored().brokers().live().size() == cluster.machines.size(), SET_UP);
            operator.createTopics();
            cluster.run(ofMillis(50));
            keepClients();
            cluster.run(cluster.anyTime(10, 500));
        }
        faults.start();
        if (plan.twoDisks()) operator.keepMovingBetweenDisks();
        if (plan.upgrade()) operator.upgrade();
        var flips = new BitFlips(cluster);
        if (plan.has(Workload.DAMAGE)) flips.start();
        for (long endNs = cluster.time.nowNs() + plan.storm().toNanos(); cluster.time.nowNs() < endNs; ) {
            cluster.run(cluster.anyTime(100, 1000));
            keepClients();
            operator.act();
        }
        faults.stop();
        cluster.runUntil(faults::areOver, LONGEST_FAULT);
        // Half of the runs have to recover under load, and half with no write to prompt them.
        cluster.time.schedule(
                cluster.random.nextBoolean() ? LOAD_AFTER_FAULTS : Duration.ZERO,
                () -> clients.values().forEach(PartitionClients::stop));
        var progress = new Progress(cluster);
        progress.awaitRecovery();
        flips.awaitHealing();
        progress.awaitRecovery();
        clients.values().forEach(PartitionClients::stop);
        applications.values().forEach(Application::checkRecovery);
        progress.checkWritesAndReads();
        progress.awaitTidyBucket();
        cluster.tally.add(Tally.Count.SIMULATED_MS, cluster.time.nowNs() / 1_000_000);
    }

    private void keepClients() {
        clients.forEach((history, ofPartition) -> {
            if (history.stored().isEmpty()) ofPartition.stop();
        });
        for (History history : cluster.ledger.present()) {
            if (clients.containsKey(history) || history.isInternal() || isOf(Workload.GROUPS, history)) continue;
            if (history.topicName.equals(JobQueue.DEAD_LETTERS)) continue;
            var ofPartition = new PartitionClients(cluster, history);
            clients.put(history, ofPartition);
            if (isOf(Workload.TRANSACTIONS, history)) ofPartition.startBesideTransactions();
            else ofPartition.start();
        }
        startApplications();
        applications.values().forEach(Application::churn);
    }

    private void startApplications() {
        MetadataImage stored = cluster.ledger.stored();
        if (stored.topic(InternalTopic.OFFSETS.topicName()).isEmpty()) return;
        stored.topic(Workload.GROUPS.topicName())
                .ifPresent(topic -> applications.computeIfAbsent(Workload.GROUPS, absent -> new Group(cluster, topic)));
        Function<String, Optional<History>> historyOf =
                name -> stored.topic(name).map(topic -> cluster.ledger.of(new TopicIdPartition(topic.id(), 0)));
        historyOf
                .apply(Workload.QUEUES.topicName())
                .ifPresent(jobs -> historyOf
                        .apply(JobQueue.DEAD_LETTERS)
                        .filter(known -> cluster.processes().stream()
                                .allMatch(broker -> broker.image()
                                        .topic(JobQueue.DEAD_LETTERS)
                                        .isPresent()))
                        .ifPresent(letters -> applications.computeIfAbsent(
                                Workload.QUEUES, absent -> new JobQueue(cluster, jobs, letters))));
        if (stored.topic(InternalTopic.TRANSACTIONS.topicName()).isEmpty()) return;
        stored.topic(Workload.TRANSACTIONS.topicName())
                .ifPresent(topic -> applications.computeIfAbsent(
                        Workload.TRANSACTIONS,
                        absent -> new Transactions(
                                cluster,
                                topic.partitionKeys().map(cluster.ledger::of).toList())));
    }

    private static boolean isOf(Workload workload, History history) {
        return history.topicName.equals(workload.topicName());
    }
}
