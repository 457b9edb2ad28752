package io.millrace.server.broker;

import static io.millrace.server.config.BrokerSettings.CONTROLLED_SHUTDOWN;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.millrace.coordinator.loop.Loop;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.Endpoint;
import io.millrace.coordinator.metadata.record.UnusableMetadata;
import io.millrace.coordinator.store.MetadataStore;
import io.millrace.coordinator.store.embedded.EmbeddedStore;
import io.millrace.coordinator.store.etcd.EtcdStore;
import io.millrace.log.disk.Disk;
import io.millrace.log.disk.LocalDisk;
import io.millrace.log.journal.JournalLimits;
import io.millrace.log.journal.SyncJournal;
import io.millrace.server.api.config.LogLevels;
import io.millrace.server.client.Caller;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.DynamicConfig;
import io.millrace.server.config.def.InvalidSetting;
import io.millrace.server.config.def.StartupException;
import io.millrace.server.config.view.Limits;
import io.millrace.server.link.LinkSecrets;
import io.millrace.server.metrics.BrokerMetrics;
import io.millrace.server.metrics.HealthRoutes;
import io.millrace.server.node.Node;
import io.millrace.server.node.NodeEnvironment;
import io.millrace.server.replica.ProducerLimit;
import io.millrace.server.replica.Replica;
import io.millrace.server.security.access.AuditLog;
import io.millrace.server.security.access.GuardedApi;
import io.millrace.server.storage.datadir.DataDirectories;
import io.millrace.server.storage.datadir.NoteFile;
import io.millrace.server.storage.recovery.MetadataCopy;
import java.io.IOException;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running broker: a {@link Node} on real threads, sockets and disks. */
public final class Broker implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Broker.class);

    private static final int DISK_THREADS = 16;
    private static final Duration PRODUCER_COUNT_PERIOD = Duration.ofSeconds(1);
    private static final Duration ADMISSION_NOTICE = Duration.ofSeconds(15);
    private static final Duration HAND_OVER_TIMEOUT = Duration.ofSeconds(10);

    /** After a controlled shutdown, how long clients are still redirected to the new leaders before the port closes. */
    private static final Duration FAREWELL = Duration.ofMillis(200);

    private final BrokerConfig config;
    private final AuditLog audit = new AuditLog();
    private final BrokerMetrics metrics = new BrokerMetrics(audit);
    private final boolean durable;
    private final Disk disk;
    private final Teardown teardown = new Teardown();
    private final CompletableFuture<Optional<String>> stopped = new CompletableFuture<>();
    private @Nullable SocketServer sockets;
    private List<GuardedApi<?, ?>> apis = List.of();
    private volatile boolean closing;

    private Broker(BrokerConfig config, boolean durable) {
        this.config = config;
        this.durable = durable;
        this.disk = metrics.timed(durable ? new LocalDisk() : LocalDisk.unsynced());
    }

    /** Returns once the broker serves, and throws {@link StartupException} if it cannot. */
    public static Broker start(BrokerConfig config) {
        return start(config, Optional.empty());
    }

    /** The same, for a broker that may be given control of the process's log levels. */
    public static Broker start(BrokerConfig config, Optional<LogLevels> logLevels) {
        return start(new Broker(config, /* durable= */ true), logLevels);
    }

    /** The same, for data that is deleted afterwards: it syncs nothing, and keeps no copy of the metadata. */
    public static Broker startUnsynced(BrokerConfig config) {
        return start(new Broker(config, /* durable= */ false), Optional.empty());
    }

    private static Broker start(Broker broker, Optional<LogLevels> logLevels) {
        try {
            broker.open(logLevels);
            return broker;
        } catch (IOException | RuntimeException failure) {
            broker.teardown.run();
            if (failure instanceof InvalidSetting) throw new StartupException(failure);
            throw failure instanceof RuntimeException unchecked
                    ? unchecked
                    : new StartupException(String.valueOf(failure.getMessage()));
        }
    }

    public List<Endpoint> endpoints() {
        return requireNonNull(sockets).endpoints();
    }

    /** Empty if HTTP is turned off. */
    public Optional<String> httpUrl() {
        return requireNonNull(sockets).httpUrl();
    }

    /** For the program that started this broker, which needs no login and no ACL. */
    public CompletableFuture<CreateTopicsResponseData> createTopics(CreateTopicsRequestData request) {
        return requireNonNull(sockets)
                .localLink(apis)
                .send(request, ApiKeys.CREATE_TOPICS.latestVersion(), Caller.BROKER)
                .thenApply(CreateTopicsResponseData.class::cast);
    }

    /** Ends {@link #awaitStop}, whose caller then closes the broker. */
    public void requestStop() {
        stopped.complete(Optional.empty());
    }

    /** Waits until the broker is closed or has to stop, and in that case says why. */
    public Optional<String> awaitStop() {
        return stopped.join();
    }

    @Override
    public synchronized void close() {
        closing = true;
        teardown.run();
        stopped.complete(Optional.empty());
    }

    /** Every check that needs no write comes first. */
    private void open(Optional<LogLevels> logLevels) throws IOException {
        DataDirectories.inspect(config);
        var bound = new SocketServer(config, metrics, audit, teardown, this::fail);
        sockets = bound;
        Optional<MetadataStore> etcd = config.etcd().isPresent()
                ? Optional.of(teardown.add(EtcdStore.connect(config.etcd().get())))
                : Optional.empty();

        DataDirectories home = teardown.add(DataDirectories.open(config, disk));
        BrokerThreads threads = teardown.add(new BrokerThreads(this::fail));
        MetadataStore store = etcd.isPresent()
                ? etcd.get()
                : teardown.add(EmbeddedStore.open(disk, home.path().resolve("metadata"), threads.loop("store")));
        Executor diskThreads = threads.pool("disk", DISK_THREADS);
        var storage =
                new BrokerStorage(config, disk, home, threads, diskThreads, why -> stopped.complete(Optional.of(why)));
        Loop metadataLoop = threads.loop("metadata");
        List<Executor> diskUsers = new ArrayList<>(List.of(metadataLoop, diskThreads));
        diskUsers.addAll(bound.eventLoops());
        var random = new SecureRandom();
        var dynamic = new DynamicConfig(config, threads.loop("settings"));
        var environment = new NodeEnvironment(
                metrics.timed(store),
                disk,
                metadataLoop,
                threads.loop("lease"),
                bound::peerLoop,
                diskThreads,
                () -> new SyncJournal.Setup(JournalLimits.DEFAULT, threads.loop("journal"), random),
                storage.watch(diskUsers),
                RemoteStorage.of(config, dynamic, threads),
                random);

        var node = new Node(ComponentSettings.node(config, bound.endpoints()), home, storage.logs(), environment);
        Executor workers = threads.pool("worker", Runtime.getRuntime().availableProcessors());
        var serviceThreads = new BrokerServices.Threads(
                threads.loop("groups"),
                threads.loop("transactions"),
                workers,
                diskThreads,
                served -> bound.internalClient(node.metadata(), served, "millrace-share"));
        var controls = new BrokerServices.Controls(dynamic, bound.quotas(), logLevels);
        BrokerServices services = BrokerServices.of(config, node, serviceThreads, controls, random);
        apis = services.apis();
        if (durable) {
            teardown.add(new MetadataCopy(home.path(), node.metadata()::image)).start(threads.loop("metadata-copy"));
        }
        teardown.add(() -> stop(node, bound));
        metrics.follow(node.metadata());
        metrics.follow(node.replicas());
        metrics.follow(dynamic);
        bound.follow(node.metadata(), dynamic);
        storage.follow(dynamic);
        node.start(services.coordinators());
        awaitAdmission(node);

        // So that no client meets a key or a limit that has been replaced.
        dynamic.applied().join();
        storage.startHousekeeping();
        limitProducers(node, bound.limits(), threads.loop("producers"));
        bound.serve(
                node,
                services,
                dynamic,
                diskThreads,
                new LinkSecrets(new NoteFile(disk, home.path().resolve("link-key"))),
                () -> new HealthRoutes(node, () -> closing || stopped.isDone(), environment.diskResponds()));
        if (config.clustered() && config.get(CONTROLLED_SHUTDOWN)) teardown.add(() -> handOver(node));
    }

    private void limitProducers(Node node, Limits limits, Loop loop) {
        var limit = new ProducerLimit(
                () -> node.replicas().all().stream().map(Replica::log),
                node.logs()::producerArrivals,
                limits.producerIds(),
                limits.idempotencyKeys());
        limit.recount();
        node.replicas().limitProducers(limit);
        loop.repeat(PRODUCER_COUNT_PERIOD, limit::recount);
    }

    private void awaitAdmission(Node node) {
        while (true) {
            CompletableFuture<MetadataImage> image = node.metadata().await(node::isReady, ADMISSION_NOTICE);
            CompletableFuture.anyOf(image, stopped).join();
            if (stopped.isDone()) throw new StartupException(stopped.join().orElseThrow());
            if (node.isReady(image.join())) return;
            LOG.warn("Still waiting to be admitted: the metadata store has to take writes, and a controller to act");
        }
    }

    private void handOver(Node node) throws InterruptedException {
        if (stopped.isDone()) return;
        if (node.handOver(HAND_OVER_TIMEOUT)
                .completeOnTimeout(false, HAND_OVER_TIMEOUT.toSeconds(), SECONDS)
                .join()) {
            Thread.sleep(FAREWELL.toMillis());
        } else {
            LOG.warn("Could not hand this broker's partitions over in time; they fail over once it has stopped");
        }
    }

    private void stop(Node node, SocketServer bound) throws IOException {
        // However slow the store or the metadata loop is, the logs are synced. Once closed they take no more writes.
        node.stop()
                .completeOnTimeout(null, HAND_OVER_TIMEOUT.toSeconds(), SECONDS)
                .join();
        bound.closeKafka();
        node.closeLogs();
    }

    /** A task that threw may have left inconsistent state, so the broker stops. */
    private void fail(Throwable failure) {
        boolean explained = failure instanceof UnusableMetadata || failure instanceof StartupException;
        if (!explained && !stopped.isDone()) LOG.error("Stopping after an internal error", failure);
        stopped.complete(Optional.of(
                explained ? String.valueOf(failure.getMessage()) : "An internal error stopped the broker: " + failure));
    }
}
