package io.millrace.server.simulation;

import io.millrace.coordinator.store.simulated.SimulatedClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Strikes at random, and undoes each fault after a while. Each run has only some kinds, so that the rarer ones get to
 * meet. Some faults come on the heels of a change in the store, when brokers disagree most.
 */
final class Faults {
    private enum Kind {
        CRASH,
        POWER_CUT,
        DEATH_IN_DISK_WORK,
        WIPE,
        ALL_CRASH,
        BLACKOUT,
        RESTART,
        PAUSE,
        STALLED_THREAD,
        ONE_WAY_SPLIT,
        ISOLATION,
        SLOW_LINK,
        LATE_REQUESTS,
        STORE_SPLIT,
        STORE_DOWN,
        UNCLEAR_WRITES,
        SLOW_WATCH,
        LEASES_REVOKED,
        BUCKET_DOWN,
        BUCKET_SLOW,
        BUCKET_FLAKY
    }

    private static final Set<Kind> CLUSTER_WIDE =
            EnumSet.of(Kind.ALL_CRASH, Kind.BLACKOUT, Kind.STORE_DOWN, Kind.LEASES_REVOKED);

    private final Cluster cluster;
    private final Random random;
    private final List<Kind> kinds = new ArrayList<>();
    private final long maxCalmMs;

    private int lasting;

    Faults(Cluster cluster) {
        this.cluster = cluster;
        this.random = cluster.random;
        this.maxCalmMs = random.nextInt(1000, 4000);
        while (kinds.isEmpty()) {
            for (Kind kind : Kind.values()) {
                if (kind.compareTo(Kind.BUCKET_DOWN) >= 0 && !cluster.bucket.isGiven) continue;
                if (random.nextBoolean()) kinds.addAll(Collections.nCopies(CLUSTER_WIDE.contains(kind) ? 1 : 4, kind));
            }
        }
    }

    void start() {
        cluster.setStormy(true);
        strikeNowAndThen();
        cluster.ledger.onStoreChange(() -> {
            if (random.nextInt(10) == 0) cluster.time.schedule(cluster.anyTime(1, 20), this::strike);
        });
    }

    void stop() {
        cluster.setStormy(false);
    }

    boolean areOver() {
        return lasting == 0;
    }

    private void strikeNowAndThen() {
        strike();
        if (cluster.isStormy()) cluster.time.schedule(cluster.anyTime(20, maxCalmMs), this::strikeNowAndThen);
    }

    private void strike() {
        if (!cluster.isStormy()) return;
        Machine machine = cluster.anyOf(cluster.machines);
        Optional<BrokerProcess> process = machine.process();
        switch (cluster.anyOf(kinds)) {
            case CRASH -> takeDown(machine, Machine::crash);
            case POWER_CUT -> takeDown(machine, this::cutPowerWithinBudget);
            case DEATH_IN_DISK_WORK -> process.ifPresent(this::killInDiskWork);
            case WIPE ->
                takeDown(
                        machine,
                        cluster.ledger.affords(machine.nodeId, LossBudget.Loss.DISK) ? Machine::wipe : Machine::crash);
            case ALL_CRASH -> cluster.machines.forEach(each -> takeDown(each, this::cutPowerWithinBudget));
            case BLACKOUT -> cluster.machines.forEach(each -> takeDown(each, Machine::cutPower));
            case RESTART -> process.ifPresent(running -> running.shutDown(() -> takeDown(machine, stopped -> {})));
            case PAUSE -> process.ifPresent(running -> hold("broker " + running.nodeId, running.threads()));
            case STALLED_THREAD -> process.ifPresent(this::stallThread);
            case ONE_WAY_SPLIT -> split(machine.nodeId, anotherHost(machine));
            case ISOLATION -> isolate(machine);
            case SLOW_LINK -> slowLink(machine.nodeId, anotherHost(machine));
            case LATE_REQUESTS ->
                impose(
                        "some requests are late",
                        cluster.network::startDelayingRequests,
                        cluster.network::stopDelayingRequests);
            case STORE_SPLIT -> process.ifPresent(this::splitFromStore);
            case STORE_DOWN ->
                impose("the store is down", () -> cluster.store.setDown(true), () -> cluster.store.setDown(false));
            case UNCLEAR_WRITES -> process.ifPresent(this::blurWrites);
            case SLOW_WATCH -> process.ifPresent(this::slowWatch);
            case LEASES_REVOKED -> impose("every lease is revoked", cluster.store::revokeAllLeases, () -> {});
            case BUCKET_DOWN ->
                impose("the bucket is down", () -> cluster.bucket.outages++, () -> cluster.bucket.outages--);
            case BUCKET_SLOW ->
                impose("the bucket is slow", () -> cluster.bucket.slowness++, () -> cluster.bucket.slowness--);
            case BUCKET_FLAKY ->
                impose(
                        "requests to the bucket fail, and may land late",
                        () -> cluster.bucket.flakiness++,
                        () -> cluster.bucket.flakiness--);
        }
    }

    private void takeDown(Machine machine, Consumer<Machine> how) {
        how.accept(machine);
        later(anyDuration(), machine::start);
    }

    private void cutPowerWithinBudget(Machine machine) {
        if (cluster.ledger.affords(machine.nodeId, LossBudget.Loss.POWER)) machine.cutPower();
        else machine.crash();
    }

    private void killInDiskWork(BrokerProcess process) {
        Consumer<Machine> how = random.nextBoolean() ? Machine::crash : this::cutPowerWithinBudget;
        impose(
                "broker " + process.nodeId + " is to die in disk work",
                () -> process.dieInDiskWork(() -> takeDown(process.machine, how)),
                process::spare);
    }

    private void stallThread(BrokerProcess process) {
        int thread = random.nextInt(process.threads().size());
        hold(
                "thread " + thread + " of broker " + process.nodeId,
                List.of(process.threads().get(thread)));
    }

    private void split(int from, int to) {
        hold("link " + from + ">" + to, List.of(cluster.network.link(from, to).gate));
    }

    private void isolate(Machine machine) {
        List<Gate> gates = new ArrayList<>();
        for (Machine other : cluster.machines) {
            gates.add(cluster.network.link(machine.nodeId, other.nodeId).gate);
            gates.add(cluster.network.link(other.nodeId, machine.nodeId).gate);
        }
        machine.process()
                .ifPresent(process -> gates.addAll(List.of(process.store.requests, process.store.notifications)));
        hold("all but clients' traffic of broker " + machine.nodeId, gates);
    }

    private void slowLink(int from, int to) {
        Network.Link link = cluster.network.link(from, to);
        Duration delay = cluster.anyTime(20, 1000);
        impose("link " + from + ">" + to + " is slow", () -> link.slowBy(delay), () -> link.slowBy(Duration.ZERO));
    }

    private void splitFromStore(BrokerProcess process) {
        StoreLink store = process.store;
        String broker = "broker " + process.nodeId;
        switch (random.nextInt(5)) {
            case 0 -> hold("link " + broker + ">store", List.of(store.requests));
            case 1 -> hold("link store>" + broker, List.of(store.replies, store.notifications));
            case 2 -> hold("each write of " + broker, List.of(store.commits));
            case 3 -> hold("the watch of " + broker, List.of(store.notifications));
            default ->
                impose(
                        broker + " is cut off from the store",
                        () -> store.client.setCutOff(true),
                        () -> store.client.setCutOff(false));
        }
    }

    private void blurWrites(BrokerProcess process) {
        SimulatedClient client = process.store.client;
        impose(
                "writes of broker " + process.nodeId + " are unclear",
                () -> client.failWrites(0.7, SimulatedClient.WriteFault.values()),
                () -> client.failWrites(0));
    }

    private void slowWatch(BrokerProcess process) {
        SimulatedClient client = process.store.client;
        if (random.nextBoolean()) client.loseHistory();
        impose(
                "the watch of broker " + process.nodeId + " is slow",
                () -> client.delayWatches(cluster.anyTime(50, 3000)),
                () -> client.delayWatches(Duration.ZERO));
    }

    private int anotherHost(Machine machine) {
        return (machine.nodeId + 1 + random.nextInt(cluster.profile.brokers())) % (cluster.profile.brokers() + 1);
    }

    private void hold(String what, List<Gate> gates) {
        impose(what + " is held up", () -> gates.forEach(Gate::close), () -> gates.forEach(Gate::open));
    }

    private void impose(String fault, Runnable start, Runnable end) {
        Duration duration = anyDuration();
        cluster.note("%s, for %d ms", fault, duration.toMillis());
        start.run();
        later(duration, end);
    }

    private Duration anyDuration() {
        return random.nextBoolean() ? cluster.anyTime(10, 1000) : cluster.anyTime(1000, 6000);
    }

    private void later(Duration delay, Runnable end) {
        cluster.tally.add(Tally.Count.FAULTS);
        lasting++;
        cluster.time.schedule(delay, () -> {
            lasting--;
            end.run();
        });
    }
}
