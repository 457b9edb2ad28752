package io.millrace.server.http.api;

import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.search.SearchLimiter;
import io.millrace.server.config.AclSettings;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.view.TopicDefaults;
import io.millrace.server.http.Route;
import io.millrace.server.http.RouteRequest;
import io.millrace.server.http.reply.Response;
import io.millrace.server.node.history.ClusterHistory;
import io.millrace.wire.api.Quotas;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The routes with which an operator finds records, changes things and sees what happened.
 *
 * @param hashing takes the salting of passwords off the event loop
 */
record AdminApi(
        ClusterClient client, BrokerConfig config, ClusterHistory history, SearchLimiter limiter, Executor hashing) {

    List<Route> routes() {
        Function<ClusterClient, ConfigRoutes> configs = user -> new ConfigRoutes(user, config);
        Function<ClusterClient, PartitionRoutes> partitions =
                user -> new PartitionRoutes(user, limiter, new TopicDefaults(config));
        Function<ClusterClient, HistoryRoutes> past = user -> new HistoryRoutes(user, history);
        Function<ClusterClient, UserRoutes> users = user -> new UserRoutes(user, hashing);
        Function<ClusterClient, AclRoutes> acls = user -> new AclRoutes(user, AclSettings.enabled(config));
        Stream<Route> ofUsers = Stream.of(
                Route.post(
                                "/topics/{topic}/search",
                                request -> SearchRoute.search(client.as(request.caller()), limiter, request))
                        .carrying(Quotas.Kind.FETCHED_BYTES),
                Route.get(
                                "/topics/{topic}/partitions/{partition}/keys",
                                asCaller(user -> new KeysRoute(user, limiter), KeysRoute::heaviest))
                        .carrying(Quotas.Kind.FETCHED_BYTES),
                Route.get("/topics/{topic}/config", asCaller(configs, ConfigRoutes::showTopic)),
                Route.post("/topics/{topic}/config", asCaller(configs, ConfigRoutes::changeTopic)),
                Route.post("/topics/{topic}/partitions", asCaller(partitions, PartitionRoutes::add)),
                Route.post("/topics/{topic}/delete-records", asCaller(partitions, PartitionRoutes::deleteRecords)),
                Route.get("/brokers/{id}/config", asCaller(configs, ConfigRoutes::showBroker)),
                Route.post("/brokers/{id}/config", asCaller(configs, ConfigRoutes::changeBroker)),
                Route.get("/quotas", asCaller(QuotaRoutes::new, QuotaRoutes::list)),
                Route.post("/quotas", asCaller(QuotaRoutes::new, QuotaRoutes::change)),
                Route.get("/history", asCaller(past, HistoryRoutes::samples)),
                Route.get("/events", asCaller(past, HistoryRoutes::events)));
        Stream<Route> ofOperators = Stream.of(
                Route.get("/users", asCaller(users, UserRoutes::list)),
                Route.post("/users", asCaller(users, UserRoutes::set)),
                Route.delete("/users/{name}", asCaller(users, UserRoutes::delete)),
                Route.get("/acls", asCaller(acls, AclRoutes::list)),
                Route.post("/acls", asCaller(acls, AclRoutes::create)),
                Route.delete("/acls", asCaller(acls, AclRoutes::delete)));
        return Stream.concat(ofUsers.map(route -> route.openTo(Route.Audience.USERS)), ofOperators)
                .toList();
    }

    private <T> Route.Handler asCaller(
            Function<ClusterClient, T> routes, BiFunction<T, RouteRequest, CompletableFuture<Response>> handler) {
        return request -> handler.apply(routes.apply(client.as(request.caller())), request);
    }
}
