package io.millrace.server.broker;

import static io.millrace.server.config.BrokerSettings.CONTROLLED_SHUTDOWN;
import static io.millrace.server.config.BrokerSettings.NETWORK_THREADS;
import static io.millrace.server.config.LimitSettings.QUOTA_WINDOWS;
import static io.millrace.server.config.LimitSettings.QUOTA_WINDOW_SECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.millrace.coordinator.metadata.Endpoint;
import io.millrace.coordinator.metadata.Image;
import io.millrace.coordinator.metadata.UnusableMetadata;
import io.millrace.coordinator.runtime.ExecutorLoop;
import io.millrace.coordinator.runtime.Loop;
import io.millrace.coordinator.store.MetadataStore;
import io.millrace.coordinator.store.embedded.EmbeddedStore;
import io.millrace.coordinator.store.etcd.EtcdStore;
import io.millrace.log.disk.Disk;
import io.millrace.log.disk.LocalDisk;
import io.millrace.server.access.AuditLog;
import io.millrace.server.access.Authorizer;
import io.millrace.server.access.BrokerListeners;
import io.millrace.server.access.Checkpoint;
import io.millrace.server.api.admin.AdminApis;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.HttpListener;
import io.millrace.server.config.HttpLogin;
import io.millrace.server.config.Limits;
import io.millrace.server.config.Listener;
import io.millrace.server.config.StartupException;
import io.millrace.server.datadir.DataDirectories;
import io.millrace.server.http.Admission;
import io.millrace.server.http.HttpServer;
import io.millrace.server.http.Route;
import io.millrace.server.http.api.HttpApi;
import io.millrace.server.http.cluster.ClusterClient;
import io.millrace.server.http.console.Console;
import io.millrace.server.http.groups.GroupLag;
import io.millrace.server.metrics.BrokerMetrics;
import io.millrace.server.metrics.HealthRoutes;
import io.millrace.server.metrics.MetricsRoute;
import io.millrace.server.node.Node;
import io.millrace.server.node.Surroundings;
import io.millrace.server.quota.ClientQuotas;
import io.millrace.server.recovery.MetadataCopy;
import io.millrace.server.replica.ProducerLimit;
import io.millrace.server.replica.fetcher.PeerLoop;
import io.millrace.server.sasl.Logins;
import io.millrace.server.tls.BrokerTls;
import io.millrace.wire.api.Api;
import io.millrace.wire.server.ApiTable;
import io.millrace.wire.server.ConnectionCounts;
import io.millrace.wire.server.KafkaServer;
import io.millrace.wire.server.Tenancy;
import io.millrace.wire.server.Transport;
import java.io.IOException;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running broker: a {@link Node} on real threads, sockets and disks. */
public final class Broker implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Broker.class);

    private static final int DISK_THREADS = 16;
    private static final int OAUTH_THREADS = 4;
    private static final Duration PRODUCER_COUNT_PERIOD = Duration.ofSeconds(1);
    private static final Duration ADMISSION_NOTICE = Duration.ofSeconds(15);
    private static final Duration HAND_OVER_TIMEOUT = Duration.ofSeconds(10);

    /** After a hand-over, clients that still come here are told where to go, which beats finding the port closed. */
    private static final Duration FAREWELL = Duration.ofMillis(200);

    private final BrokerConfig config;
    private final BrokerTls tls;
    private final Logins logins;
    private final Dialers dialers;
    private final AuditLog audit = new AuditLog();
    private final BrokerMetrics metrics = new BrokerMetrics(audit);
    private final Disk disk = metrics.timed(new LocalDisk());
    private final ClientQuotas quotas;
    private final Teardown teardown = new Teardown();
    private final List<Endpoint> endpoints = new ArrayList<>();
    private final CompletableFuture<Optional<String>> stopped = new CompletableFuture<>();
    private @Nullable HttpServer http;
    private volatile boolean closing;

    private Broker(BrokerConfig config) {
        this.config = config;
        this.quotas = new ClientQuotas(
                config.get(QUOTA_WINDOWS), Duration.ofSeconds(config.get(QUOTA_WINDOW_SECONDS)), System::nanoTime);
        tls = new BrokerTls(config);
        Threads loginThreads = teardown.add(new Threads(this::fail));
        logins = new Logins(
                config,
                loginThreads.pool("login", Runtime.getRuntime().availableProcessors()),
                loginThreads.pool("oauth", OAUTH_THREADS));
        dialers = new Dialers(tls.interBroker(), logins);
    }

    /** Returns once the broker serves, and throws {@link StartupException} if it cannot. */
    public static Broker start(BrokerConfig config) {
        var broker = new Broker(config);
        try {
            broker.open();
            return broker;
        } catch (IOException | RuntimeException failure) {
            broker.teardown.run();
            throw failure instanceof RuntimeException unchecked
                    ? unchecked
                    : new StartupException(String.valueOf(failure.getMessage()));
        }
    }

    public List<Endpoint> endpoints() {
        return List.copyOf(endpoints);
    }

    /** Empty if HTTP is turned off. */
    public Optional<String> httpUrl() {
        return Optional.ofNullable(http).map(HttpServer::url);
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

    /** All that can be refused without writing anything comes first. */
    private void open() throws IOException {
        DataDirectories.inspect(config);
        var limits = new Limits(config);
        ConnectionCounts connections = limits.connections(Integer.MAX_VALUE);
        Transport transport = teardown.add(new Transport(config.get(NETWORK_THREADS)));
        KafkaServer server = teardown.add(new KafkaServer(transport, Tuning.wire(config)));
        for (Listener listener : config.listeners()) bind(server, listener);
        Optional<HttpListener> httpListener = config.httpListener();
        if (httpListener.isPresent())
            http = teardown.add(
                    new HttpServer(httpListener.get().url(), tls.server(httpListener.get()), dialers::on, limits));
        Optional<MetadataStore> etcd = config.etcd().isPresent()
                ? Optional.of(teardown.add(EtcdStore.connect(config.etcd().get())))
                : Optional.empty();

        DataDirectories home = teardown.add(DataDirectories.open(config));
        Threads threads = teardown.add(new Threads(this::fail));
        MetadataStore store = etcd.isPresent()
                ? etcd.get()
                : teardown.add(EmbeddedStore.open(disk, home.path().resolve("metadata"), threads.loop("store")));
        Executor diskThreads = threads.pool("disk", DISK_THREADS);
        var storage = new Storage(config, disk, home, threads, diskThreads, why -> stopped.complete(Optional.of(why)));
        Loop metadataLoop = threads.loop("metadata");
        List<Executor> diskUsers = new ArrayList<>(List.of(metadataLoop, diskThreads));
        for (int loop = 0; loop < config.get(NETWORK_THREADS); loop++) diskUsers.add(transport.nextLoop());
        var world = new Surroundings(
                metrics.timed(store),
                disk,
                metadataLoop,
                threads.loop("lease"),
                () -> peerLoop(transport),
                diskThreads,
                storage.watch(diskUsers),
                new SecureRandom());

        var node = new Node(Tuning.node(config, endpoints()), home, storage.logs(), world);
        Services services = Services.of(config, node, threads, diskThreads, world.peerLoops());
        teardown.add(new MetadataCopy(home.path(), node.metadata()::image)).start(threads.loop("metadata-copy"));
        teardown.add(() -> stop(node, server));
        metrics.follow(node.metadata());
        metrics.follow(quotas);

        node.metadata().beforePublishing(quotas::onMetadata);

        node.start(services.coordinators());
        Image admitted = awaitAdmission(node);
        logins.start(node.metadata());

        storage.keepHouse();
        threads.loop("producers")
                .repeat(PRODUCER_COUNT_PERIOD, new ProducerLimit(node.replicas(), limits.producerIds())::enforce);
        tls.keepCurrent(() -> threads.loop("certificates"));
        var authorizer = new Authorizer(Tuning.access(config), node.metadata()::image, audit);
        var checkpoint = new Checkpoint(
                services.apis(),
                authorizer,
                audit,
                new BrokerListeners(config.interBrokerListenerName(), node.metadata()::image));
        var tenancy = new Tenancy(quotas, limits.requestMemory(), connections, OwnBrokers.of(config, authorizer));
        metrics.follow(tenancy);
        server.share(tenancy);
        List<Api<?, ?>> apis = metrics.metered(checkpoint.apis());
        server.serve(
                ApiTable.of(apis, admitted.clusterId().orElseThrow(), config.nodeId(), AdminApis.FEATURES),
                logins.policies(new LoginRecorder(metrics.logins(), audit)));
        if (http != null)
            serveHttp(http, node, apis, checkpoint, monitoring(http, node, services, checkpoint, world, threads));
        if (config.clustered() && config.get(CONTROLLED_SHUTDOWN)) teardown.add(() -> handOver(node));
    }

    private void bind(KafkaServer server, Listener listener) throws IOException {
        int port = server.bind(listener.name(), listener.bindAddress(), tls.server(listener))
                .getPort();
        endpoints.add(
                new Endpoint(listener.name(), listener.advertisedHost(), listener.advertisedPortOnceBoundTo(port)));
    }

    private void serveHttp(
            HttpServer server,
            Node node,
            List<Api<?, ?>> apis,
            Checkpoint checkpoint,
            Supplier<List<Route>> monitoring) {
        var admission = new Admission(HttpLogin.of(config), logins.accounts(), checkpoint.authorizer(), audit, quotas);
        server.serve(config.httpListener().orElseThrow().hostNames(), admission, () -> {
            List<Route> routes =
                    new ArrayList<>(new HttpApi(server, config, node.metadata(), apis, checkpoint).routes());
            routes.addAll(monitoring.get());
            routes.addAll(new Console().routes());
            return routes;
        });
        // Once more, so that it closes while the node can still answer what it asks.
        teardown.add(server);
    }

    private Supplier<List<Route>> monitoring(
            HttpServer server,
            Node node,
            Services services,
            Checkpoint checkpoint,
            Surroundings world,
            Threads threads) {
        Executor renderer = threads.pool("metrics", 1);
        return () -> {
            // Over the APIs that are not metered, so that a scrape does not count its own requests.
            var lag = new GroupLag(
                    new ClusterClient(server, config, node.metadata(), List.copyOf(services.apis()), checkpoint));
            var health = new HealthRoutes(node, () -> closing || stopped.isDone(), world.diskResponds());
            List<Route> routes = new ArrayList<>(health.routes());
            routes.add(new MetricsRoute(metrics, node, lag, config.logDirs(), renderer).route());
            return routes;
        };
    }

    private PeerLoop peerLoop(Transport transport) {
        ScheduledExecutorService eventLoop = transport.nextLoop();
        return new PeerLoop(
                new ExecutorLoop(eventLoop, this::fail),
                dialers.on(transport, eventLoop, OwnBrokers.CLIENT_ID_PREFIX + config.nodeId()));
    }

    private Image awaitAdmission(Node node) {
        while (true) {
            CompletableFuture<Image> image = node.metadata().await(node::isReady, ADMISSION_NOTICE);
            CompletableFuture.anyOf(image, stopped).join();
            if (stopped.isDone()) throw new StartupException(stopped.join().orElseThrow());
            if (node.isReady(image.join())) return image.join();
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

    private void stop(Node node, KafkaServer server) throws IOException {
        // However slow the store or the metadata loop is, the logs are synced. Once closed they take no more writes.
        node.stop()
                .completeOnTimeout(null, HAND_OVER_TIMEOUT.toSeconds(), SECONDS)
                .join();
        server.close();
        node.closeLogs();
    }

    /** A task that threw has left its owner's state in doubt, and a broker in doubt must not serve. */
    private void fail(Throwable failure) {
        boolean explained = failure instanceof UnusableMetadata || failure instanceof StartupException;
        if (!explained && !stopped.isDone()) LOG.error("Stopping after an internal error", failure);
        stopped.complete(Optional.of(
                explained ? String.valueOf(failure.getMessage()) : "An internal error stopped the broker: " + failure));
    }
}
