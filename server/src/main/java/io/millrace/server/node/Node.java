package io.millrace.server.node;

import io.millrace.coordinator.balance.Balancer;
import io.millrace.coordinator.controller.Controller;
import io.millrace.coordinator.controller.FeatureUpgrader;
import io.millrace.coordinator.loop.Loop;
import io.millrace.coordinator.membership.BrokerLifecycleManager;
import io.millrace.coordinator.membership.LeaseKeeper;
import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.ProducerIdManager;
import io.millrace.coordinator.metadata.WitnessWriter;
import io.millrace.coordinator.metadata.image.MetadataDelta;
import io.millrace.coordinator.metadata.image.MetadataDelta.Area;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.Feature;
import io.millrace.coordinator.metadata.record.Incarnation;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.store.MetadataStore;
import io.millrace.log.directory.LogManager;
import io.millrace.log.partition.PartitionLog;
import io.millrace.server.client.peer.PeerPool;
import io.millrace.server.common.PeerLoop;
import io.millrace.server.replica.Replica;
import io.millrace.server.replica.Replicas;
import io.millrace.server.replica.ReplicationQuotas;
import io.millrace.server.replica.RoleListener;
import io.millrace.server.replica.fetcher.ReplicaFetcherManager;
import io.millrace.server.replica.manager.LeaderReview;
import io.millrace.server.replica.manager.LoadReporter;
import io.millrace.server.replica.manager.OfflineReplicas;
import io.millrace.server.replica.manager.ReplicaHealth;
import io.millrace.server.replica.manager.ReplicaManager;
import io.millrace.server.replica.manager.ReplicaMover;
import io.millrace.server.replica.read.FetchService;
import io.millrace.server.replica.read.FetchSessionCache;
import io.millrace.server.replica.repair.ReplicaRepairer;
import io.millrace.server.replica.tier.TierManager;
import io.millrace.server.storage.datadir.HomeDirectory;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.kafka.common.Uuid;

/**
 * One incarnation of a broker, without its sockets and threads: it follows the store, stays registered, takes its turn as
 * controller, and leads and copies partitions. A single broker and a simulated cluster run this same code.
 */
public final class Node {
    private static final Duration REVIEW_PERIOD = Duration.ofMillis(500);
    private static final Duration REFRESH_PERIOD = Duration.ofSeconds(5);

    private final NodeEnvironment environment;
    private final LogManager logs;
    private final Incarnation self;
    private final StoreIdentityCheck storeIdentity;
    private final CleanShutdown cleanShutdown;
    private final MetadataManager metadata;
    private final LeaseKeeper lease;
    private final BrokerLifecycleManager lifecycle;
    private final Controller controller;
    private final Balancer balancer;
    private final LoadReporter loadReporter;
    private final CrashDetector crashDetector;
    private final ProducerIdManager producerIds;
    private final Replicas replicas;
    private final TierManager tiers;
    private final ReplicaManager replicaManager;
    private final ReplicaHealth health;
    private final ReplicaMover mover;
    private final LeaderReview leaderReview;
    private final ReplicaFetcherManager fetchers;
    private final PeerPool peers;
    private final ReplicaRepairer repairer;
    private final FetchService fetches;
    private final List<RoleListener> roleListeners = new ArrayList<>();

    public Node(NodeSettings settings, HomeDirectory home, LogManager logs, NodeEnvironment environment)
            throws IOException {
        int nodeId = settings.nodeId();
        String listenerName = settings.fetchers().listenerName();
        FetchService.Settings fetchSettings = settings.fetches();
        MetadataStore store = environment.store();
        Executor diskThreads = environment.diskThreads();
        Supplier<PeerLoop> peerLoops = environment.peerLoops();
        Loop loop = environment.metadataLoop();
        Random random = environment.random();
        Duration leaseTime = settings.lease().timeToLive();
        this.environment = environment;
        this.logs = logs;
        storeIdentity = new StoreIdentityCheck(nodeId, home, environment.disk(), diskThreads);
        cleanShutdown = new CleanShutdown(environment.disk(), home.path());
        self = new Incarnation(
                nodeId,
                new UUID(random.nextLong(), random.nextLong()),
                cleanShutdown.predecessor(logs).orElse(null),
                home.directoryIds(),
                settings.endpoints(),
                settings.rack());

        metadata = new MetadataManager(store, loop);
        lease = new LeaseKeeper(store, environment.leaseLoop(), settings.lease(), environment.diskResponds());
        lifecycle = new BrokerLifecycleManager(
                self,
                metadata,
                store,
                lease,
                loop,
                settings.newClusterId(),
                () -> randomId(random),
                leaseTime.multipliedBy(2));
        controller = new Controller(self, metadata, settings.topicPolicy(), loop);
        balancer = new Balancer(
                self, metadata, controller::isIdle, settings.topicPolicy(), settings.balancer(), loop, diskThreads);
        crashDetector = new CrashDetector(nodeId, listenerName, store, peerLoops.get());
        producerIds = new ProducerIdManager(metadata, loop);

        RoleListener roles = RoleListener.all(roleListeners);
        replicas = new Replicas(metadata);
        var offlineReplicas = new OfflineReplicas(nodeId, logs, home);
        tiers = new TierManager(self, metadata, replicas, environment.remote(), loop, diskThreads, random);
        replicaManager = new ReplicaManager(
                self, metadata, replicas, logs, offlineReplicas, settings.replicas(), roles, tiers, loop, diskThreads);
        health = new ReplicaHealth(nodeId, metadata, replicas, logs, offlineReplicas, replicaManager);
        mover = new ReplicaMover(metadata, replicas, logs, settings.throttles(), loop, diskThreads);
        leaderReview = new LeaderReview(replicas, roles, lease::isConfirmed, leaseTime, loop);
        loadReporter = new LoadReporter(
                nodeId, metadata, replicas, loop, settings.balancer().interval());
        var quotas = new ReplicationQuotas(nodeId, metadata, settings.throttles(), loop::nowNs);
        fetchers = new ReplicaFetcherManager(self, metadata, settings.fetchers(), quotas, loop, peerLoops);
        peers = new PeerPool(peerLoops.get(), metadata, listenerName);
        repairer = new ReplicaRepairer(nodeId, peers, metadata, health, loop, diskThreads);
        var sessions =
                new FetchSessionCache(fetchSettings.sessionSlots(), fetchSettings.sessionBytes(), loop::nowNs, random);
        fetches = new FetchService(
                metadata, replicas, fetchSettings, sessions, quotas, diskThreads, leaderReview::onFetchFrom);
    }

    public Incarnation incarnation() {
        return self;
    }

    public MetadataManager metadata() {
        return metadata;
    }

    public Replicas replicas() {
        return replicas;
    }

    public LogManager logs() {
        return logs;
    }

    public TierManager tiers() {
        return tiers;
    }

    public ReplicaMover mover() {
        return mover;
    }

    public FetchService fetches() {
        return fetches;
    }

    public PeerPool peers() {
        return peers;
    }

    public ProducerIdManager producerIds() {
        return producerIds;
    }

    /** From any thread. */
    public void resizeFetchers(int fetchersPerLeader) {
        environment.metadataLoop().execute(() -> fetchers.resize(fetchersPerLeader));
    }

    /** Joins the cluster. The node's ports must be bound already, or a peer would take it for crashed. */
    public void start(List<? extends RoleListener> coordinators) {
        Loop loop = environment.metadataLoop();
        roleListeners.add(fetchers);
        roleListeners.addAll(coordinators);
        metadata.beforePublishing(storeIdentity::check);
        metadata.beforePublishing(this::startJournals);
        metadata.beforePublishing(replicaManager::onImage);
        metadata.subscribe(controller::onImage);
        metadata.subscribe(delta -> {
            if (delta.before() == MetadataImage.EMPTY) lease.start(() -> loop.execute(lifecycle::reconcile));
            lifecycle.reconcile();
            if (!delta.touches(Area.BROKERS)) return;
            crashDetector.watch(delta.after().brokers());
            leaderReview.run();
            if (delta.after().brokers().isAdmitted(self)
                    && !delta.before().brokers().isAdmitted(self)) {
                producerIds.start();
                mover.run();
            }
        });
        new FeatureUpgrader(self, metadata, loop).start();
        balancer.start();
        loadReporter.start();
        tiers.start();
        new WitnessWriter(self, metadata, environment.store(), loop).start();
        metadata.start();
        loop.repeat(REVIEW_PERIOD, () -> {
            leaderReview.run();
            health.review();
            repairer.run();
        });
        loop.repeat(REFRESH_PERIOD, () -> {
            fetchers.refresh();
            replicaManager.retryDiskWork();
        });
    }

    /** Whether the node has been admitted, has every feature that it can have, and leads each partition that no other broker could. */
    public boolean isReady(MetadataImage image) {
        return image.brokers().isAdmitted(self)
                && !FeatureUpgrader.isDue(image)
                && noReplica(state -> state.replicas().size() == 1 && !state.hasLeader());
    }

    /** Controlled shutdown: has the controller move leadership away. Completes with whether that was done in time. */
    public CompletableFuture<Boolean> handOver(Duration timeout) {
        int nodeId = self.nodeId();
        Predicate<MetadataImage> relieved = image -> !image.brokers().isLive(nodeId)
                && (image.controllerId().orElse(-1) != nodeId
                        || image.brokers().live().isEmpty())
                && noReplica(state ->
                        state.isr().contains(nodeId) && state.isr().stream().anyMatch(image.brokers()::isLive));
        environment.metadataLoop().execute(lifecycle::leave);
        return metadata.await(relieved, timeout).thenApply(relieved::test);
    }

    /** Stops following the store, ends every role and gives up the lease. */
    public CompletableFuture<Void> stop() {
        var retired = new CompletableFuture<Void>();
        environment.metadataLoop().execute(() -> {
            metadata.stop();
            tiers.stop();
            replicaManager.retireAll();
            retired.complete(null);
        });
        return retired.thenCompose(done -> lease.release());
    }

    /** After {@link #stop}: syncs and closes the logs, and writes the clean shutdown file. */
    public void closeLogs() throws IOException {
        List<PartitionLog> held = List.copyOf(logs.logs());
        logs.close();
        storeIdentity.close();
        boolean allSynced = logs.noneHasFailed();
        if (allSynced && metadata.image().brokers().isAdmitted(self)) cleanShutdown.record(self.id(), held);
    }

    private void startJournals(MetadataDelta delta) {
        if (delta.before().isEnabled(Feature.SYNC_JOURNAL) || !delta.after().isEnabled(Feature.SYNC_JOURNAL)) return;
        logs.online()
                .forEach(directory ->
                        directory.startJournal(environment.journals().get()));
    }

    private boolean noReplica(Predicate<PartitionState> test) {
        return replicas.all().stream().map(Replica::state).noneMatch(test);
    }

    /** Kafka's tools take an id that starts with a dash for an option. */
    private static String randomId(Random random) {
        return new Uuid(random.nextLong() >>> 1, random.nextLong()).toString();
    }
}
