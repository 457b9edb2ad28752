package io.millrace.server.simulation;

import io.millrace.log.disk.SimulatedDisk;
import io.millrace.server.storage.datadir.HomeDirectory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** A host and its disk, on which one broker process after another runs. */
final class Machine implements HomeDirectory {
    final int nodeId;
    final SimulatedDisk disk;

    /** Whether its next process is of this release, and not an {@link EarlierRelease}. */
    boolean isUpgraded = true;

    private final Cluster cluster;
    private Optional<BrokerProcess> process = Optional.empty();
    private Optional<String> clusterId = Optional.empty();
    private int disksUsed;
    private boolean hasPower = true;

    Machine(Cluster cluster, int nodeId) {
        this.cluster = cluster;
        this.nodeId = nodeId;
        this.disk = new SimulatedDisk(cluster.random.nextLong());
    }

    Optional<BrokerProcess> process() {
        return process;
    }

    boolean hasPower() {
        return hasPower;
    }

    void start() {
        if (process.isPresent()) return;
        cluster.note("broker %d starts", nodeId);
        hasPower = true;
        try {
            process = Optional.of(new BrokerProcess(cluster, this));
        } catch (IOException failure) {
            throw new UncheckedIOException("Broker " + nodeId + " cannot start", failure);
        }
        process.get().start();
    }

    /** The kernel closes the sockets and keeps the page cache. */
    void crash() {
        process.ifPresent(running -> {
            cluster.note("broker %d crashes", nodeId);
            exit();
        });
    }

    /** Replaces a process that runs, at once or after a clean shutdown. */
    void upgrade() {
        cluster.note("broker %d is upgraded", nodeId);
        isUpgraded = true;
        if (process.isPresent() && cluster.random.nextBoolean()) {
            process.get().shutDown(this::start);
        } else {
            crash();
            start();
        }
    }

    /** Peers hear nothing, and unsynced bytes may be gone. */
    void cutPower() {
        cluster.note("broker %d loses power", nodeId);
        process.ifPresent(BrokerProcess::die);
        process = Optional.empty();
        hasPower = false;
        disk.powerCut();
        cluster.ledger.onLoss(nodeId, LossBudget.Loss.POWER);
    }

    void wipe() {
        crash();
        cluster.note("broker %d gets an empty disk", nodeId);
        disk.wipe();
        disksUsed++;
        clusterId = Optional.empty();
        cluster.ledger.onLoss(nodeId, LossBudget.Loss.DISK);
    }

    void exit() {
        BrokerProcess ending = process.orElseThrow();
        process = Optional.empty();
        ending.die();
        ending.closeSockets();
        disk.processCrash();
    }

    @Override
    public Path path() {
        return Path.of("/data");
    }

    /** A power cut treats each directory's unsynced changes on their own, so two on one disk stand for two disks. */
    List<Path> logDirs() {
        return cluster.profile.twoDisks() ? List.of(path(), Path.of("/more")) : List.of(path());
    }

    @Override
    public List<UUID> directoryIds() {
        return List.of(new UUID(nodeId, disksUsed));
    }

    @Override
    public Optional<String> clusterId() {
        return clusterId;
    }

    @Override
    public void adopt(String offered) {
        if (!clusterId.orElse(offered).equals(offered)) throw new Violation("The cluster id changed to %s", offered);
        clusterId = Optional.of(offered);
    }
}
