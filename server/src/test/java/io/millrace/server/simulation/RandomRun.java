package io.millrace.server.simulation;

import static java.time.Duration.ofSeconds;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;

/** A cluster under clients, an operator and faults, and then left in peace to recover. */
final class RandomRun {
    private static final Duration STORM = ofSeconds(30);

    record Result(long steps, long committedRecords, long fingerprint) {}

    private final Cluster cluster;
    private final Map<History, PartitionClients> clients = new LinkedHashMap<>();

    private RandomRun(Cluster cluster) {
        this.cluster = cluster;
    }

    static Result of(long seed) {
        // The first draws of a Random are much alike for neighbouring seeds.
        var random = new Random(new SplittableRandom(seed).nextLong());
        var cluster = new Cluster(random, Profile.random(random));
        cluster.narrate("Seed " + seed + " (replay it with -Dmillrace.seed=" + seed + ")", new RandomRun(cluster)::run);
        return new Result(cluster.steps(), cluster.ledger.committedRecords(), cluster.fingerprint());
    }

    private void run() {
        var operator = new Operator(cluster);
        var faults = new Faults(cluster);
        cluster.machines.forEach(Machine::start);
        cluster.run(cluster.anyTime(10, 500));
        operator.act();
        faults.start();
        while (cluster.time.nowNs() < STORM.toNanos()) {
            cluster.run(cluster.anyTime(100, 2000));
            keepClients();
            operator.act();
        }
        faults.stop();
        cluster.runUntil(faults::areOver, STORM);
        // Half of the runs have to recover under load, and half with no write to prompt them.
        if (cluster.random.nextBoolean()) clients.values().forEach(PartitionClients::stop);
        new Progress(cluster).check();
    }

    private void keepClients() {
        clients.forEach((history, ofPartition) -> {
            if (history.stored().isEmpty()) ofPartition.stop();
        });
        for (History history : cluster.ledger.present()) {
            if (clients.containsKey(history)) continue;
            clients.put(history, new PartitionClients(cluster, history));
            clients.get(history).start();
        }
    }
}
