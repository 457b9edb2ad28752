package io.millrace.server.http.api;

import static io.millrace.wire.api.Quotas.Kind.FETCHED_BYTES;
import static io.millrace.wire.api.Quotas.Kind.PRODUCED_BYTES;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.acl.ResourceType;
import io.millrace.coordinator.loop.Loop;
import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.store.StoreHealth;
import io.millrace.server.api.InternalTopics;
import io.millrace.server.client.Caller;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.admin.GroupLag;
import io.millrace.server.client.consumer.ConsumerLocator;
import io.millrace.server.client.consumer.GroupConsumers;
import io.millrace.server.client.peer.BrokerCall;
import io.millrace.server.client.peer.BrokerCallHandlers;
import io.millrace.server.client.producer.InternalProducer;
import io.millrace.server.client.producer.KeyedProducer;
import io.millrace.server.client.search.SearchLimiter;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.ThrottleSettings;
import io.millrace.server.config.view.TopicDefaults;
import io.millrace.server.http.HttpServer;
import io.millrace.server.http.Route;
import io.millrace.server.http.Route.Audience;
import io.millrace.server.http.RouteRequest;
import io.millrace.server.http.reply.JsonObject;
import io.millrace.server.http.reply.Response;
import io.millrace.server.node.history.ClusterHistory;
import io.millrace.server.replica.tier.TierManager;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The route table of the HTTP API, and the state that its routes share. The home loop owns that state, except for the
 * producer and the clients, which are all that a route on any loop may use.
 */
public final class HttpApi {
    private final IdentityHashMap<Loop, ClusterClient> clientsByLoop = new IdentityHashMap<>();
    private final InternalProducer producer;
    private final ClusterClient client;
    private final BrokerConfig config;
    private final InternalTopics internalTopics;
    private final MetadataManager metadata;
    private final TierManager tiers;
    private final GroupLag lag;
    private final TopicDefaults topicDefaults;
    private final BalanceRoutes balance;
    private final SalvageRoute salvage;
    private final GroupConsumers groupConsumers;
    private final ConsumerLocator locator;
    private final ClusterHistory history;
    private final SearchLimiter limiter;
    private final AdminApi admin;

    /** @param clients one for each loop, the home loop's first */
    public HttpApi(
            List<ClusterClient> clients,
            BrokerConfig config,
            MetadataManager metadata,
            TierManager tiers,
            GroupLag lag,
            SalvageRoute salvage,
            ClusterHistory history,
            Executor hashing) {
        clients.forEach(each -> clientsByLoop.put(each.loop(), each));
        producer = new InternalProducer(clients.subList(0, HttpServer.connectionLoops(clients.size())));
        client = clients.get(0);
        this.config = config;
        internalTopics = new InternalTopics(config, metadata);
        this.metadata = metadata;
        this.tiers = tiers;
        this.lag = lag;
        topicDefaults = new TopicDefaults(config);
        this.salvage = salvage;
        balance = new BalanceRoutes(metadata, new MoveProgress(client, new ThrottleSettings(config)));
        groupConsumers = new GroupConsumers(clients, config);
        locator = new ConsumerLocator(client, groupConsumers);
        this.history = history;
        limiter = new SearchLimiter(client.loop(), Runtime.getRuntime().availableProcessors());
        admin = new AdminApi(client, config, history, limiter, hashing);
    }

    /** Lets other brokers find the consumers that are here. */
    public void serve(BrokerCallHandlers calls) {
        calls.serve(BrokerCall.FIND_CONSUMERS, client.loop(), locator::answer);
    }

    /** Takes every HTTP consumer out of its group. */
    public CompletableFuture<?> stop() {
        return groupConsumers.leaveAll();
    }

    public List<Route> routes() {
        Function<ClusterClient, ProduceRoute> producers = user ->
                new ProduceRoute(user, producer, new KeyedProducer(user.as(Caller.BROKER), internalTopics::ensure));
        Function<ClusterClient, ConsumerRoutes> consumers = user -> new ConsumerRoutes(user, groupConsumers);
        Function<ClusterClient, GroupRoutes> groups = user -> new GroupRoutes(user, lag, groupConsumers, limiter);
        Function<ClusterClient, TopicRoutes> topics = user -> new TopicRoutes(user, topicDefaults, history);
        var forward = new ConsumerForwarding(client, locator);
        Function<ClusterClient, JobRoutes> jobs = user -> new JobRoutes(user, config);
        Function<ClusterClient, QueueRoutes> queues = user -> new QueueRoutes(user, config, lag, producer);
        Stream<Route> ofUsers = Stream.of(
                Route.post("/produce", asCaller(producers, ProduceRoute::produce))
                        .carrying(PRODUCED_BYTES)
                        .onAnyLoop(),
                Route.post("/subscribe", asCaller(consumers, ConsumerRoutes::subscribe)),
                new Route(
                                "GET",
                                "/poll",
                                /* hasEffects= */ true,
                                forward.toConsumer(
                                        ConsumerRoutes::fieldsOfPoll, asCaller(consumers, ConsumerRoutes::poll)))
                        .carrying(FETCHED_BYTES),
                Route.post(
                        "/commit",
                        forward.toConsumer(
                                ConsumerRoutes::fieldsOfCommit, asCaller(consumers, ConsumerRoutes::commit))),
                Route.post(
                        "/leave",
                        forward.toConsumer(ConsumerRoutes::fieldsOfLeave, asCaller(consumers, ConsumerRoutes::leave))),
                Route.post(
                        "/rewind", forward.toGroup(GroupRoutes::fieldsOfRewind, asCaller(groups, GroupRoutes::rewind))),
                Route.post("/topics", asCaller(topics, TopicRoutes::create)),
                Route.get(
                        "/topics",
                        withStoreHealth((request, store) ->
                                topics.apply(clientOf(request)).list(request, store))),
                Route.get(
                        "/topics/{topic}",
                        withStoreHealth((request, store) ->
                                topics.apply(clientOf(request)).describe(request, store))),
                Route.delete("/topics/{topic}", asCaller(topics, TopicRoutes::delete)),
                Route.get(
                                "/topics/{topic}/partitions/{partition}/records",
                                asCaller(RecordsRoute::new, RecordsRoute::read))
                        .carrying(FETCHED_BYTES)
                        .onAnyLoop(),
                Route.get("/groups", asCaller(groups, GroupRoutes::list)),
                Route.get("/groups/{group_id}", asCaller(groups, GroupRoutes::describe)),
                Route.delete("/groups/{group_id}", asCaller(groups, GroupRoutes::delete)),
                Route.get(
                        "/brokers",
                        withStoreHealth(
                                (request, store) -> new BrokerRoutes(clientOf(request), tiers).list(request, store))),
                Route.post("/receive", asCaller(jobs, JobRoutes::receive))
                        .carrying(FETCHED_BYTES)
                        .onAnyLoop(),
                Route.post("/ack", asCaller(jobs, JobRoutes::acknowledge)).onAnyLoop(),
                Route.get("/queues", asCaller(queues, QueueRoutes::list)),
                Route.get("/queues/{group_id}", asCaller(queues, QueueRoutes::describe)),
                Route.post("/queues/{group_id}/config", asCaller(queues, QueueRoutes::configure)),
                Route.post("/queues/{group_id}/redrive", asCaller(queues, QueueRoutes::redrive)),
                Route.get("/user", HttpApi::user));
        return Stream.concat(
                        Stream.concat(ofUsers.map(route -> route.openTo(Audience.USERS)), admin.routes().stream()),
                        Stream.of(
                                Route.get("/balance", withStoreHealth(balance::show)),
                                Route.post("/brokers/{id}/drain", balance::drain),
                                Route.delete("/brokers/{id}/drain", balance::undrain),
                                Route.post("/topics/{topic}/pin", balance::pin),
                                Route.delete("/topics/{topic}/pin", balance::unpin),
                                Route.post(
                                        "/topics/{topic}/partitions/{partition}/salvage",
                                        request -> salvage.salvage(request, client)),
                                Route.get("/openapi.json", HttpApi::openApi).openTo(Audience.PUBLIC)))
                .toList();
    }

    /** Gives a handler a client that has its caller's rights. */
    private <T> Route.Handler asCaller(
            Function<ClusterClient, T> routes, BiFunction<T, RouteRequest, CompletableFuture<Response>> handler) {
        return request -> handler.apply(routes.apply(clientOf(request)), request);
    }

    private ClusterClient clientOf(RouteRequest request) {
        return requireNonNull(clientsByLoop.get(request.loop())).as(request.caller());
    }

    /** For a route that reports from the image, and so must say when that may be out of date. */
    private Route.Handler withStoreHealth(BiFunction<RouteRequest, StoreHealth, CompletableFuture<Response>> handler) {
        return request ->
                metadata.storeHealth().thenComposeAsync(store -> handler.apply(request, store), client.loop());
    }

    private static CompletableFuture<Response> user(RouteRequest request) {
        request.query();
        return completedFuture(Response.ok(JsonObject.of(
                        "name", request.caller().principal().name())
                .with(
                        "cluster_operations",
                        AclRoutes.namesOf(request.caller()
                                .access()
                                .authorizedOperations(ResourceType.CLUSTER, ResourceType.CLUSTER_NAME)))));
    }

    private static CompletableFuture<Response> openApi(RouteRequest request) {
        try (InputStream document = requireNonNull(HttpApi.class.getResourceAsStream("openapi.json"))) {
            return completedFuture(Response.of(200, Response.JSON, document.readAllBytes()));
        } catch (IOException unreadable) {
            throw new UncheckedIOException(unreadable);
        }
    }
}
