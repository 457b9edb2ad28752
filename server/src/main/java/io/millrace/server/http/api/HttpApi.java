package io.millrace.server.http.api;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.metadata.Metadata;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.http.HttpServer;
import io.millrace.server.http.Request;
import io.millrace.server.http.Response;
import io.millrace.server.http.Route;
import io.millrace.server.http.cluster.ClusterClient;
import io.millrace.server.http.groups.GroupLag;
import io.millrace.server.http.member.Subscriptions;
import io.millrace.server.http.produce.Producer;
import io.millrace.wire.api.Api;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The route table of the HTTP API, and what stands behind it. Owned by the HTTP event loop. */
public final class HttpApi {
    private final ClusterClient client;
    private final GroupLag lag;
    private final BalanceRoutes balance;
    private final Subscriptions subscriptions;

    public HttpApi(HttpServer server, BrokerConfig config, Metadata metadata, List<Api<?, ?>> apis) {
        client = new ClusterClient(server, config, metadata, apis);
        lag = new GroupLag(client);
        balance = new BalanceRoutes(metadata);
        subscriptions = new Subscriptions(client, config);
        server.beforeClosing(subscriptions::leaveAll);
    }

    public List<Route> routes() {
        var topics = new TopicRoutes(client);
        var consumers = new ConsumerRoutes(client, subscriptions);
        var groups = new GroupRoutes(client, lag, subscriptions);
        return List.of(
                Route.post("/produce", new ProduceRoute(client, new Producer(client))::produce),
                Route.post("/subscribe", consumers::subscribe),
                new Route("GET", "/poll", /* hasEffects= */ true, consumers::poll),
                Route.post("/commit", consumers::commit),
                Route.post("/leave", consumers::leave),
                Route.post("/rewind", groups::rewind),
                Route.post("/topics", topics::create),
                Route.get("/topics", topics::list),
                Route.get("/topics/{topic}", topics::describe),
                Route.delete("/topics/{topic}", topics::delete),
                Route.get("/topics/{topic}/partitions/{partition}/records", new RecordsRoute(client)::read),
                Route.get("/groups", groups::list),
                Route.get("/groups/{group_id}", groups::describe),
                Route.delete("/groups/{group_id}", groups::delete),
                Route.get("/brokers", new BrokerRoutes(client)::list),
                Route.get("/balance", balance::show),
                Route.post("/brokers/{id}/drain", balance::drain),
                Route.delete("/brokers/{id}/drain", balance::undrain),
                Route.post("/topics/{topic}/pin", balance::pin),
                Route.delete("/topics/{topic}/pin", balance::unpin),
                Route.get("/openapi.json", HttpApi::openApi));
    }

    private static CompletableFuture<Response> openApi(Request request) {
        try (InputStream document = requireNonNull(HttpApi.class.getResourceAsStream("openapi.json"))) {
            return completedFuture(Response.of(200, Response.JSON, document.readAllBytes()));
        } catch (IOException unreadable) {
            throw new UncheckedIOException(unreadable);
        }
    }
}
