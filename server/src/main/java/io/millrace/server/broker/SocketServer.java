package io.millrace.server.broker;

import static io.millrace.server.config.BrokerSettings.NETWORK_THREADS;
import static io.millrace.server.config.LimitSettings.CONNECTION_RATE;
import static io.millrace.server.config.LimitSettings.MAX_CONNECTIONS;
import static io.millrace.server.config.LimitSettings.MAX_CONNECTIONS_OVERRIDES;
import static io.millrace.server.config.LimitSettings.MAX_CONNECTIONS_PER_IP;
import static io.millrace.server.config.LimitSettings.MUTATION_WINDOWS;
import static io.millrace.server.config.LimitSettings.MUTATION_WINDOW_SECONDS;
import static io.millrace.server.config.LimitSettings.QUOTA_WINDOWS;
import static io.millrace.server.config.LimitSettings.QUOTA_WINDOW_SECONDS;

import io.millrace.coordinator.loop.ExecutorLoop;
import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.image.MetadataDelta.Area;
import io.millrace.coordinator.metadata.record.Endpoint;
import io.millrace.server.api.cluster.BrokerCallApi;
import io.millrace.server.api.cluster.ClusterFeatures;
import io.millrace.server.client.Caller;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.LocalLink;
import io.millrace.server.client.admin.GroupLag;
import io.millrace.server.client.peer.BrokerCall;
import io.millrace.server.client.peer.BrokerCallHandlers;
import io.millrace.server.client.peer.PeerPool;
import io.millrace.server.common.PeerLoop;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.BrokerLayers;
import io.millrace.server.config.DynamicConfig;
import io.millrace.server.config.HttpListener;
import io.millrace.server.config.HttpLogin;
import io.millrace.server.config.Listener;
import io.millrace.server.config.view.Limits;
import io.millrace.server.http.AccessPolicy;
import io.millrace.server.http.HttpServer;
import io.millrace.server.http.LoginSessions;
import io.millrace.server.http.Route;
import io.millrace.server.http.api.HttpApi;
import io.millrace.server.http.api.LinkRoutes;
import io.millrace.server.http.api.RemoteRoutes;
import io.millrace.server.http.api.SalvageRoute;
import io.millrace.server.http.console.Console;
import io.millrace.server.link.LinkAdmin;
import io.millrace.server.link.LinkEnvironment;
import io.millrace.server.link.LinkManager;
import io.millrace.server.link.LinkSecrets;
import io.millrace.server.metrics.BrokerMetrics;
import io.millrace.server.metrics.HealthRoutes;
import io.millrace.server.metrics.MetricsRoute;
import io.millrace.server.node.Node;
import io.millrace.server.node.history.ClusterHistory;
import io.millrace.server.node.history.HistoryRecorder;
import io.millrace.server.security.access.ApiGuards;
import io.millrace.server.security.access.AuditLog;
import io.millrace.server.security.access.Authorizer;
import io.millrace.server.security.access.BrokerListeners;
import io.millrace.server.security.access.GuardedApi;
import io.millrace.server.security.quota.ClientQuotas;
import io.millrace.server.security.quota.ConnectionQuotas;
import io.millrace.server.security.sasl.Logins;
import io.millrace.server.security.tls.BrokerTls;
import io.millrace.server.storage.recovery.StoreConnector;
import io.millrace.wire.api.Api;
import io.millrace.wire.peer.Dialer;
import io.millrace.wire.server.ApiTable;
import io.millrace.wire.server.ClientLimits;
import io.millrace.wire.server.ConnectionCounts;
import io.millrace.wire.server.ConnectionLimits;
import io.millrace.wire.server.KafkaServer;
import io.millrace.wire.server.Transport;
import java.io.IOException;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A broker's sockets, Kafka's and HTTP's, with what stands between them and the APIs: TLS, logins, ACLs, quotas and limits.
 * They are bound first, and served once the node has been admitted.
 */
final class SocketServer {
    private static final Logger LOG = LoggerFactory.getLogger(SocketServer.class);
    private static final int OAUTH_THREADS = 4;
    private static final int LINK_THREADS = 4;
    private static final String LINK_CLIENT_ID = "millrace-link";
    private static final String HISTORY_CLIENT_ID = "millrace-history";

    private final BrokerConfig config;
    private final BrokerMetrics metrics;
    private final AuditLog audit;
    private final Teardown teardown;
    private final BrokerThreads threads;
    private final Consumer<Throwable> onFailure;
    private final BrokerTls tls;
    private final Logins logins;
    private final Limits limits;
    private final ConnectionCounts connections;
    private final ClientQuotas quotas;
    private final ConnectionQuotas connectionQuotas;
    private final Transport transport;
    private final KafkaServer kafka;
    private final List<Endpoint> endpoints = new ArrayList<>();
    private final @Nullable HttpServer http;

    /** Binds every port. Whatever is opened is added to {@code teardown}. */
    SocketServer(
            BrokerConfig config,
            BrokerMetrics metrics,
            AuditLog audit,
            Teardown teardown,
            Consumer<Throwable> onFailure)
            throws IOException {
        this.config = config;
        this.metrics = metrics;
        this.audit = audit;
        this.teardown = teardown;
        this.onFailure = onFailure;
        threads = teardown.add(new BrokerThreads(onFailure));
        tls = new BrokerTls(config, () -> withStoredSettings(config));
        logins = new Logins(
                config,
                threads.pool("login", Runtime.getRuntime().availableProcessors()),
                threads.pool("oauth", OAUTH_THREADS));
        limits = new Limits(config);
        connections = new ConnectionCounts(limits.connections());
        connectionQuotas = new ConnectionQuotas(config, System::nanoTime);
        quotas = new ClientQuotas(
                config.get(QUOTA_WINDOWS),
                Duration.ofSeconds(config.get(QUOTA_WINDOW_SECONDS)),
                Duration.ofSeconds((long) config.get(MUTATION_WINDOWS) * config.get(MUTATION_WINDOW_SECONDS)),
                System::nanoTime);

        transport = teardown.add(new Transport("millrace-loop", config.get(NETWORK_THREADS)));
        kafka = teardown.add(new KafkaServer(transport, ComponentSettings.wire(config)));
        for (Listener listener : config.listeners()) {
            int port = kafka.bind(listener.name(), listener.bindAddress(), tls.server(listener))
                    .getPort();
            endpoints.add(
                    new Endpoint(listener.name(), listener.advertisedHost(), listener.advertisedPortOnceBoundTo(port)));
        }
        HttpListener listener = config.httpListener().orElse(null);
        http = listener == null
                ? null
                : teardown.add(new HttpServer(listener.url(), tls.server(listener), this::dialer, limits));
    }

    List<Endpoint> endpoints() {
        return List.copyOf(endpoints);
    }

    Optional<String> httpUrl() {
        return Optional.ofNullable(http).map(HttpServer::url);
    }

    Limits limits() {
        return limits;
    }

    ClientQuotas quotas() {
        return quotas;
    }

    List<Executor> eventLoops() {
        return Stream.<Executor>generate(transport::nextLoop)
                .limit(config.get(NETWORK_THREADS))
                .toList();
    }

    LocalLink localLink(List<? extends Api<?, ?>> apis) {
        return new LocalLink(apis, config.interBrokerListenerName(), transport.nextLoop());
    }

    /** The next event loop in turn, with a way to reach other brokers from it. */
    PeerLoop peerLoop() {
        ScheduledExecutorService eventLoop = transport.nextLoop();
        return new PeerLoop(
                new ExecutorLoop(eventLoop, onFailure),
                dialer(transport, eventLoop, BrokerRecognizer.CLIENT_ID_PREFIX + config.nodeId()));
    }

    /** Every connection to another broker is made here, with the TLS and login of the inter-broker listener. */
    private Dialer dialer(Transport over, ScheduledExecutorService loop, String clientId) {
        return logins.loggingIn(over.dialer(loop, clientId, tls.interBroker()), loop);
    }

    /** Call it before the node starts, so that no image is missed. */
    void follow(MetadataManager metadata, DynamicConfig dynamic) {
        metadata.beforePublishing(quotas::onMetadata);
        metadata.subscribe(delta -> {
            if (delta.touches(Area.QUOTAS))
                dynamic.loop()
                        .execute(() -> connectionQuotas.set(metadata.image().quotas()));
        });
        logins.follow(metadata);
        metrics.follow(quotas);
        metrics.follow(connectionQuotas);
        tls.follow(dynamic);
        dynamic.register(next -> () -> transport.resize(next.get(NETWORK_THREADS)), NETWORK_THREADS);
        dynamic.register(
                this::prepareLimits,
                MAX_CONNECTIONS,
                MAX_CONNECTIONS_PER_IP,
                MAX_CONNECTIONS_OVERRIDES,
                CONNECTION_RATE);
    }

    private Runnable prepareLimits(BrokerConfig next) {
        var nextLimits = new Limits(next);
        nextLimits.checkReachable();
        ConnectionLimits counts = nextLimits.connections();
        Runnable applyRates = connectionQuotas.prepare(next);
        return () -> {
            connections.limit(counts);
            if (http != null) http.limit(counts);
            applyRates.run();
        };
    }

    /** Reads the store before the broker has opened it. If that fails, what went wrong first is the error to report. */
    private static BrokerConfig withStoredSettings(BrokerConfig config) {
        try {
            return new BrokerLayers(config, StoreConnector.peek(config)).merged();
        } catch (IOException | RuntimeException unreadable) {
            return config;
        }
    }

    void serve(
            Node node,
            BrokerServices services,
            DynamicConfig dynamic,
            Executor disk,
            LinkSecrets secrets,
            Supplier<HealthRoutes> health) {
        MetadataManager metadata = node.metadata();
        logins.start(metadata);
        tls.keepCurrent(dynamic);
        Authorizer authorizer = authorizer(metadata);
        var calls = new BrokerCallHandlers();
        ApiGuards guards = guards(BrokerCallApi.among(services.apis(), calls), authorizer, metadata);
        ClientLimits.Brokers brokers = config.clustered()
                ? new BrokerRecognizer(
                        config.interBrokerListenerName(), endpoints(), authorizer, metadata::image, audit)
                : ClientLimits.Brokers.NONE;
        var clientLimits = new ClientLimits(quotas, limits.requestMemory(), connections, connectionQuotas, brokers);
        metrics.follow(clientLimits);
        kafka.share(clientLimits);
        List<Api<?, ?>> apis = metrics.metered(guards.apis());
        kafka.serve(
                ApiTable.of(
                        apis,
                        metadata.image().clusterId().orElseThrow(),
                        config.nodeId(),
                        () -> ClusterFeatures.of(metadata.image())),
                logins.policies(new LoginRecorder(metrics.logins(), audit)));
        LinkManager links = links(node, services, disk, secrets);
        links.start();
        HttpServer server = http;
        if (server == null && !config.clustered()) return;
        ClusterHistory history = recordHistory(node, services, calls);
        if (server == null) return;

        Executor renderer = threads.pool("metrics", 1);
        Executor hashing = threads.pool("login", 1);
        var sessions = new LoginSessions(metadata, InstantSource.system());
        var policy = new AccessPolicy(
                HttpLogin.of(dynamic.current()), logins.accounts(), sessions, authorizer, audit, quotas);
        var hostNames = config.httpListener().orElseThrow().hostNames();
        server.serve(config.get(NETWORK_THREADS), hostNames, policy, loops -> {
            String listener = config.interBrokerListenerName();
            var peers = new PeerPool(new PeerLoop(server.home(), server.dialer(Caller.CLIENT_ID)), metadata, listener);
            Function<List<? extends Api<?, ?>>, ClusterClient> clientOver = served -> new ClusterClient(
                    config.nodeId(),
                    metadata,
                    new LocalLink(served, listener, server.home().executor()),
                    peers,
                    guards,
                    new SecureRandom());
            // Over the APIs that are not metered, so that a scrape does not count its own requests.
            // The routes share it, and with it the last known lag.
            var lag = new GroupLag(clientOver.apply(services.apis()));
            var salvage = new SalvageRoute(config.nodeId(), metadata, node.replicas(), disk);
            ClusterClient client = clientOver.apply(apis);
            List<ClusterClient> clients = loops.stream()
                    .map(loop -> client.on(loop, new LocalLink(apis, listener, loop.executor())))
                    .toList();
            var api = new HttpApi(clients, config, metadata, node.tiers(), lag, salvage, history, hashing);
            api.serve(calls);
            server.beforeClosing(api::stop);
            List<Route> routes = new ArrayList<>(api.routes());
            routes.addAll(new LinkRoutes(new LinkAdmin(links)).routes());
            routes.addAll(new RemoteRoutes(node.tiers(), metadata, config).routes());
            routes.addAll(health.get().routes());
            var scrapes = new MetricsRoute(metrics, node, lag, config.logDirs(), renderer);
            server.beforeClosing(scrapes::stop);
            routes.add(scrapes.route());
            routes.addAll(sessions.routes());
            routes.addAll(new Console().routes());
            return routes;
        });
        calls.serve(BrokerCall.HTTP_REQUEST, server.home(), server::answerForwarded);
        // Once more, so that it closes while the node can still answer what it asks.
        teardown.add(server);
    }

    /** On a thread of its own, since adding up many groups' lag would hold up the clients of any other. */
    private ClusterHistory recordHistory(Node node, BrokerServices services, BrokerCallHandlers calls) {
        Transport own = teardown.add(new Transport("millrace-history", 1));
        ScheduledExecutorService eventLoop = own.nextLoop();
        var loop = new ExecutorLoop(eventLoop, failure -> LOG.error("Could not record the history", failure));
        var home = new PeerLoop(loop, dialer(own, eventLoop, HISTORY_CLIENT_ID));
        ClusterClient client = internalClient(node.metadata(), services.apis(), eventLoop, home);
        var history = new ClusterHistory(loop);
        new HistoryRecorder(client, node.metadata(), node.replicas(), history).start(calls);
        return history;
    }

    /** A client with the broker's own rights, on one of the event loops. */
    ClusterClient internalClient(MetadataManager metadata, List<GuardedApi<?, ?>> apis, String clientId) {
        return internalClient(metadata, apis, clientId, transport.nextLoop());
    }

    private ClusterClient internalClient(
            MetadataManager metadata,
            List<GuardedApi<?, ?>> apis,
            String clientId,
            ScheduledExecutorService eventLoop) {
        var home = new PeerLoop(new ExecutorLoop(eventLoop, onFailure), dialer(transport, eventLoop, clientId));
        return internalClient(metadata, apis, eventLoop, home);
    }

    private ClusterClient internalClient(
            MetadataManager metadata, List<GuardedApi<?, ?>> apis, ScheduledExecutorService eventLoop, PeerLoop home) {
        String listener = config.interBrokerListenerName();
        return new ClusterClient(
                config.nodeId(),
                metadata,
                new LocalLink(apis, listener, eventLoop),
                new PeerPool(home, metadata, listener),
                guards(apis, authorizer(metadata), metadata),
                new SecureRandom());
    }

    private Authorizer authorizer(MetadataManager metadata) {
        return new Authorizer(ComponentSettings.access(config), metadata::image, audit);
    }

    private ApiGuards guards(List<GuardedApi<?, ?>> apis, Authorizer authorizer, MetadataManager metadata) {
        return new ApiGuards(
                apis, authorizer, audit, new BrokerListeners(config.interBrokerListenerName(), metadata::image));
    }

    private LinkManager links(Node node, BrokerServices services, Executor disk, LinkSecrets secrets) {
        ScheduledExecutorService eventLoop = transport.nextLoop();
        var loop = new ExecutorLoop(eventLoop, onFailure);
        Supplier<ClusterClient> local =
                () -> internalClient(node.metadata(), services.apis(), LINK_CLIENT_ID, eventLoop);
        return new LinkManager(new LinkEnvironment(
                config,
                node.metadata(),
                node.replicas(),
                loop,
                local,
                source -> source.loggingIn(transport.dialer(eventLoop, LINK_CLIENT_ID, source.tls()), eventLoop),
                secrets,
                disk,
                threads.pool("link", LINK_THREADS)));
    }

    /** Closes Kafka's connections ahead of the rest, so that nothing writes to the logs as they are closed. */
    void closeKafka() {
        kafka.close();
    }
}
