package io.millrace.compat.harness;

import static java.util.stream.Collectors.joining;

import io.millrace.coordinator.store.etcd.EtcdCluster;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Real broker processes on loopback, numbered from 1. More than one Millrace broker get a real etcd.
 *
 * <pre>{@code
 * try (var cluster = Cluster.ofSize(3).set("num.partitions", 4).start()) {
 *     cluster.broker(2).kill();
 * }
 * }</pre>
 */
public final class Cluster implements AutoCloseable {
    private final Tuning tuning;
    private Optional<EtcdCluster> etcd;
    private Launcher launcher;
    private final List<Broker> brokers = new ArrayList<>();
    private final Optional<Security> security;
    private final Map<String, Clients> clientsByUser = new HashMap<>();

    private Cluster(Builder plan) {
        tuning = plan.tuning;
        security = plan.security;
        etcd = plan.product == Product.MILLRACE && plan.withEtcd ? Optional.of(plan.startEtcd.get()) : Optional.empty();
        launcher = switch (plan.product) {
            case MILLRACE -> new MillraceLauncher(plan.tuning, etcd.map(EtcdCluster::endpointsSetting));
            case KAFKA -> new KafkaLauncher(plan.tuning, plan.size);
        };
        for (int id = 1; id <= plan.size; id++) {
            plan.configure.accept(addBroker(id));
        }
    }

    /** Plans a cluster of the product under test, lightly tuned. */
    public static Builder ofSize(int brokers) {
        return new Builder(brokers);
    }

    public List<Broker> brokers() {
        return List.copyOf(brokers);
    }

    public Broker broker(int id) {
        return brokers.stream().filter(broker -> broker.id() == id).findFirst().orElseThrow();
    }

    /** Adds a Millrace broker with a port and directory of its own, not yet launched. */
    public Broker addBroker(int id) {
        var broker = new Broker(id, launcher, security);
        brokers.add(broker);
        return broker;
    }

    /** Stops a single broker, moves its metadata into a new etcd, and starts it again. Brokers added later join it. */
    public void growUp() {
        Broker first = brokers.get(0);
        first.stop();
        first.set("etcd.endpoints", startEtcd().endpointsSetting());
        first.metadata("migrate").awaitSuccess();
        first.start();
    }

    /** Gives a cluster that has none an etcd, for the brokers that are added from now on. */
    public EtcdCluster startEtcd() {
        etcd = Optional.of(EtcdCluster.start(1));
        launcher = new MillraceLauncher(tuning, etcd.map(EtcdCluster::endpointsSetting));
        return etcd();
    }

    public String bootstrap() {
        return brokers.stream().map(Broker::address).collect(joining(","));
    }

    public EtcdCluster etcd() {
        return etcd.orElseThrow();
    }

    /** Java clients of this cluster; if it is secured, its administrator's. */
    public Clients clients() {
        return clientsAs(Security.ADMIN);
    }

    /** Java clients of one of {@link Security#USERS}. */
    public Clients clientsAs(String user) {
        return clientsByUser.computeIfAbsent(
                user,
                name -> new Clients(
                        this,
                        security.map(secured -> secured.clientSettings(name)).orElse(Map.of())));
    }

    /** Launches every broker that is down, all at once, and waits until they serve and have heard of each other. */
    public void start() {
        var down = brokers.stream().filter(broker -> !broker.isRunning()).toList();
        down.forEach(Broker::format);
        down.forEach(Broker::launch);
        down.forEach(Broker::awaitReady);
        for (Broker broker : down) {
            down.stream().filter(other -> !other.equals(broker)).forEach(broker::awaitNaming);
        }
    }

    @Override
    public void close() {
        clientsByUser.values().forEach(Clients::close);
        brokers.forEach(Broker::discard);
        etcd.ifPresent(EtcdCluster::close);
    }

    /** A cluster that does not exist yet. */
    public static final class Builder {
        private final int size;
        private Product product = Product.underTest();
        private Tuning tuning = Tuning.LIGHT;
        private boolean withEtcd;
        private Optional<Security> security = Optional.empty();
        private Supplier<EtcdCluster> startEtcd = () -> EtcdCluster.start(1);
        private Consumer<Broker> configure = broker -> {};

        private Builder(int size) {
            this.size = size;
            withEtcd = size > 1;
        }

        public Builder product(Product product) {
            this.product = product;
            return this;
        }

        public Builder tuning(Tuning tuning) {
            this.tuning = tuning;
            return this;
        }

        public Builder secured(Security security) {
            this.security = Optional.of(security);
            return this;
        }

        /** Puts even a lone Millrace broker on etcd. */
        public Builder withEtcd() {
            withEtcd = true;
            return this;
        }

        /** In place of one member on loopback. The cluster closes it. */
        public Builder withEtcd(Supplier<EtcdCluster> start) {
            startEtcd = start;
            return withEtcd();
        }

        /** Gives every broker this setting. */
        public Builder set(String name, Object value) {
            return configure(broker -> broker.set(name, value));
        }

        public Builder configure(Consumer<Broker> change) {
            configure = configure.andThen(change);
            return this;
        }

        /** The cluster with its brokers not yet launched. */
        public Cluster create() {
            return new Cluster(this);
        }

        /** The cluster with every broker serving. */
        public Cluster start() {
            Cluster cluster = create();
            try {
                cluster.start();
                return cluster;
            } catch (RuntimeException | AssertionError e) {
                cluster.close();
                throw e;
            }
        }
    }
}
