package io.millrace.compat.chaos.rig;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Product;
import io.millrace.coordinator.store.etcd.EtcdCluster;
import io.millrace.coordinator.store.etcd.EtcdServer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Brokers and three etcd members. Inside the {@link Seal} each has a host of its own, and each broker a disk. Beside them is
 * a single broker to link from.
 */
public final class Rig implements AutoCloseable {
    /** A fault holds the lock while the member is down or frozen. */
    public record EtcdMember(EtcdServer server, Host host, Lock lock) {
        @Override
        public String toString() {
            return host.name();
        }
    }

    private final Optional<Network> network = Seal.isInside() ? Optional.of(new Network()) : Optional.empty();
    private final List<LoopDisk> disks = new ArrayList<>();

    private final Cluster cluster;
    private final Cluster source;
    private final List<Machine> machines;
    private final List<EtcdMember> etcd;
    private Optional<BucketHost> bucket = Optional.empty();

    /** Starts etcd and launches the source, but none of the cluster's brokers. */
    public Rig(int brokers, Map<String, ?> settings, ClassArchive classes) {

        List<Host> etcdHosts =
                IntStream.rangeClosed(1, 3).mapToObj(n -> addHost("etcd " + n)).toList();
        cluster = Cluster.ofSize(brokers)
                .product(Product.MILLRACE)
                .withEtcd(() -> EtcdCluster.start(etcdHosts))
                .configure(broker -> settings.forEach(broker::set))
                .configure(broker -> broker.set("broker.rack", rackOf(broker.id())))
                .create();
        etcd = IntStream.range(0, etcdHosts.size())
                .mapToObj(i -> new EtcdMember(cluster.etcd().member(i), etcdHosts.get(i), new ReentrantLock()))
                .toList();
        machines = cluster.brokers().stream()
                .map(broker ->
                        new Machine(broker, addHost(broker.toString()), addDisk(), classes.optionsFor(broker.id())))
                .toList();
        String clients = network.map(own -> own.clients().address()).orElse(Broker.HOST);
        source = Cluster.ofSize(1)
                .product(Product.MILLRACE)
                .configure(broker -> broker.moveTo(clients, List.of("env", Machine.SMALL_JVM)))
                .create();
        source.broker(1).launch();
    }

    /** Each broker has its own, so that a consumer can choose the replica that it reads. */
    public static String rackOf(int brokerId) {
        return "rack-" + brokerId;
    }

    public Cluster cluster() {
        return cluster;
    }

    /** No fault touches it. It is on the clients' host, so a split from the clients cuts a broker off from it too. */
    public Cluster source() {
        return source;
    }

    public List<Machine> machines() {
        return machines;
    }

    public List<EtcdMember> etcd() {
        return etcd;
    }

    /** Before the brokers start. The round's topics that are not compacted are then tiered. */
    public void startBucket() {
        bucket = Optional.of(new BucketHost(machines, network));
    }

    public Optional<BucketHost> bucket() {
        return bucket;
    }

    public Network network() {
        return network.orElseThrow();
    }

    /**
     * Starts each broker that is down and that no fault holds, as a service manager would. One that could not start, say
     * for want of etcd, goes to {@code excusable}; any other to {@code inexcusable}.
     */
    public void restartStopped(Consumer<String> excusable, Consumer<String> inexcusable) {
        for (Machine machine : machines) {
            if (!machine.processLock().tryLock()) continue;
            try {
                if (machine.broker().isRunning()) continue;
                ChildProcess ended = machine.broker().process();
                String lastWords = ended.output()
                        .lines()
                        .filter(line -> !line.startsWith(" "))
                        .reduce("", (a, b) -> b);
                (machine.hasServed() ? inexcusable : excusable)
                        .accept(machine + " stopped with status " + ended.awaitExit() + ": " + lastWords);
                machine.broker().launch();
            } finally {
                machine.processLock().unlock();
            }
        }
    }

    @Override
    public void close() {
        cluster.close();
        source.close();
        bucket.ifPresent(BucketHost::close);
        disks.forEach(LoopDisk::close);
        network.ifPresent(Network::close);
    }

    private Host addHost(String name) {
        return network.map(own -> own.add(name)).orElseGet(() -> new Host(name, Broker.HOST, List.of()));
    }

    private Optional<LoopDisk> addDisk() {
        Optional<LoopDisk> disk = Seal.isInside() ? Optional.of(new LoopDisk()) : Optional.empty();
        disk.ifPresent(disks::add);
        return disk;
    }
}
