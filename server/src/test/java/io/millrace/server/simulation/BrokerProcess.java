package io.millrace.server.simulation;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;

import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.log.directory.LogDirectory;
import io.millrace.log.directory.LogManager;
import io.millrace.log.journal.JournalLimits;
import io.millrace.log.journal.SyncJournal;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.LocalLink;
import io.millrace.server.client.peer.PeerPool;
import io.millrace.server.common.PeerLoop;
import io.millrace.server.link.LinkEnvironment;
import io.millrace.server.link.LinkManager;
import io.millrace.server.link.LinkSecrets;
import io.millrace.server.node.Node;
import io.millrace.server.node.NodeEnvironment;
import io.millrace.server.security.access.ApiGuards;
import io.millrace.server.security.access.AuditLog;
import io.millrace.server.security.access.Authorizer;
import io.millrace.server.security.access.BrokerListeners;
import io.millrace.server.security.access.GuardedApi;
import io.millrace.server.storage.datadir.NoteFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;

/** One run of a broker: the real {@link Node}, wired as the real broker wires it, on simulated threads. */
final class BrokerProcess {
    private static final Duration MAINTENANCE_PERIOD = ofMillis(500);
    private static final Duration HAND_OVER_TIMEOUT = ofSeconds(5);
    private static final Duration FAREWELL = ofMillis(200);
    private static final long NEVER = Long.MAX_VALUE / 2;

    /** Small enough that a short run fills the journal, and has appends that are too large for it. */
    private static final JournalLimits JOURNAL_LIMITS = new JournalLimits(2048, 4, 256, 1024);

    final int nodeId;
    final Machine machine;
    final Node node;
    final LogManager logs;
    final StoreLink store;
    final ProcessLoop metadataLoop;
    final ProcessLoop leaseLoop;
    final ProcessLoop requestLoop;
    final ProcessLoop fetcherLoop;
    final ProcessLoop diskLoop;
    final ProcessLoop journalLoop;
    final ProcessLoop groupLoop;
    final ProcessLoop transactionLoop;
    final BrokerApis apis;
    final LinkManager links;
    final ReplicaAudit audit;

    final Cluster cluster;
    private final Random random;

    private final List<Runnable> socketClosers = new ArrayList<>();
    private Optional<Runnable> deathInDiskWork = Optional.empty();
    private boolean alive = true;
    private boolean leaving;

    BrokerProcess(Cluster cluster, Machine machine) throws IOException {
        this.cluster = cluster;
        this.machine = machine;
        nodeId = machine.nodeId;
        random = new Random(cluster.random.nextLong());
        store = new StoreLink(cluster.store.connect(), cluster.time);
        metadataLoop = new ProcessLoop(cluster.time, random, this::run);
        leaseLoop = new ProcessLoop(cluster.time, random, this::run);
        requestLoop = new ProcessLoop(cluster.time, random, this::run);
        fetcherLoop = new ProcessLoop(cluster.time, random, this::run);
        diskLoop = new ProcessLoop(cluster.time, random, this::run);
        journalLoop = new ProcessLoop(cluster.time, random, this::run);
        groupLoop = new ProcessLoop(cluster.time, random, this::run);
        transactionLoop = new ProcessLoop(cluster.time, random, this::run);
        InstantSource logClock = () -> Instant.ofEpochMilli(cluster.logClockMs());
        logs = LogManager.open(
                machine.logDirs(),
                Map.of(),
                path -> LogDirectory.open(machine.disk, path, logClock, this::onDiskFailure, Runnable::run));
        boolean wasDamaged =
                cluster.ledger.heldBy(nodeId).stream().anyMatch(history -> history.budget.isDamaged(nodeId));
        if (!logs.damaged().isEmpty() && !wasDamaged)
            throw new Violation("Broker %d finds damage: %s", nodeId, logs.damaged());
        var peers = new PeerLoop(fetcherLoop, new SimulatedDialer(cluster, this, fetcherLoop));
        var journal = new SyncJournal.Setup(JOURNAL_LIMITS, work -> runAfterDelay(journalLoop, work), random);
        var environment = new NodeEnvironment(
                machine.isUpgraded ? store : new EarlierRelease(store, this::stopForUpgrade),
                machine.disk,
                metadataLoop,
                leaseLoop,
                () -> peers,
                this::onDisk,
                () -> journal,
                () -> true,
                cluster.bucket.environmentFor(diskLoop),
                random);
        node = new Node(cluster.profile.settingsOf(nodeId), machine, logs, environment);
        apis = new BrokerApis(this, random);
        links = new LinkManager(new LinkEnvironment(
                apis.config,
                node.metadata(),
                node.replicas(),
                requestLoop,
                this::client,
                settings -> cluster.source.dialer(requestLoop),
                new LinkSecrets(new NoteFile(machine.disk, machine.path().resolve("link-key"))),
                this::onDisk,
                this::onDisk));
        audit = new ReplicaAudit(this, cluster.ledger, cluster.tally);
    }

    /** Connections are accepted from the start, and served once the node is ready. */
    void start() {
        requestLoop.gate.close();
        node.start(apis.services.coordinators());
        metadataLoop.await(node.metadata().await(node::isReady, Duration.ofDays(1)), (image, never) -> {
            requestLoop.gate.open();
            links.start();
            diskLoop.repeat(MAINTENANCE_PERIOD, this::startHousekeeping);
        });
    }

    /** A new client of the cluster, on the request loop. */
    ClusterClient client() {
        return client(apis.services.apis());
    }

    ClusterClient client(List<GuardedApi<?, ?>> served) {
        MetadataManager metadata = node.metadata();
        var audit = new AuditLog();
        var authorizer = new Authorizer(new Authorizer.Policy(false, Set.of(), false), metadata::image, audit);
        var guards = new ApiGuards(served, authorizer, audit, new BrokerListeners(Profile.LISTENER, metadata::image));
        return new ClusterClient(
                nodeId,
                metadata,
                new LocalLink(served, Profile.LISTENER, new LoopExecutor(requestLoop)),
                new PeerPool(
                        new PeerLoop(requestLoop, new SimulatedDialer(cluster, this, requestLoop)),
                        metadata,
                        Profile.LISTENER),
                guards,
                new Random(random.nextLong()));
    }

    boolean isAlive() {
        return alive;
    }

    MetadataImage image() {
        return node.metadata().image();
    }

    List<Gate> threads() {
        return List.of(
                metadataLoop.gate,
                leaseLoop.gate,
                requestLoop.gate,
                fetcherLoop.gate,
                diskLoop.gate,
                journalLoop.gate,
                groupLoop.gate,
                transactionLoop.gate);
    }

    /** Disk work has many threads, so it finishes in any order. */
    void onDisk(Runnable work) {
        runAfterDelay(diskLoop, work);
    }

    /** Has {@code death} strike between two operations of some later sync, truncation or checkpoint. */
    void dieInDiskWork(Runnable death) {
        deathInDiskWork = Optional.of(death);
    }

    void spare() {
        deathInDiskWork = Optional.empty();
    }

    /** As on SIGTERM. */
    void shutDown(Runnable afterExit) {
        if (leaving) return;
        leaving = true;
        cluster.note("broker %d is asked to stop", nodeId);
        Runnable stop = () -> metadataLoop.await(node.stop(), (stopped, never) -> onDisk(() -> closeLogs(afterExit)));
        metadataLoop.await(node.handOver(HAND_OVER_TIMEOUT), (done, never) -> metadataLoop.schedule(FAREWELL, stop));
    }

    void onSocketsClosed(Runnable closer) {
        socketClosers.add(closer);
    }

    void closeSockets() {
        socketClosers.forEach(Runnable::run);
    }

    void die() {
        alive = false;
        store.close();
    }

    private void stopForUpgrade() {
        if (!alive) return;
        machine.crash();
        machine.upgrade();
    }

    private void runAfterDelay(ProcessLoop loop, Runnable diskWork) {
        int maxDelayUs = random.nextInt(20) == 0 ? 200_000 : 3_000;
        loop.schedule(ofNanos(1000L * random.nextInt(maxDelayUs)), () -> doDiskWork(diskWork));
    }

    private void startHousekeeping() {
        audit.allowRetention(cluster.logClockMs());
        doDiskWork(() -> {
            for (LogDirectory directory : logs.opened()) {
                directory.maintain();
                directory.enforceRetention();
                if (random.nextBoolean()) directory.compact();
            }
        });
    }

    private void closeLogs(Runnable afterExit) {
        try {
            node.closeLogs();
        } catch (IOException failure) {
            onDiskFailure(failure);
            return;
        }
        if (machine.disk.hasStopped()) return;
        cluster.note("broker %d has stopped", nodeId);
        machine.exit();
        afterExit.run();
    }

    private void doDiskWork(Runnable work) {
        if (deathInDiskWork.isPresent()) machine.disk.failAfter(random.nextInt(random.nextBoolean() ? 16 : 100));
        work.run();
        if (machine.disk.hasStopped()) deathInDiskWork.orElseThrow().run();
        else machine.disk.failAfter(NEVER);
    }

    private void onDiskFailure(IOException failure) {
        if (!machine.disk.hasStopped()) throw new UncheckedIOException("A sound disk went offline", failure);
    }

    private void run(Runnable task) {
        if (!alive) return;
        task.run();
        if (alive) audit.check();
    }
}
