package io.millrace.server.http.api;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.metadata.record.Link;
import io.millrace.server.config.def.ValidValues;
import io.millrace.server.http.Route;
import io.millrace.server.http.RouteRequest;
import io.millrace.server.http.json.Fields;
import io.millrace.server.http.json.Value;
import io.millrace.server.http.reply.JsonObject;
import io.millrace.server.http.reply.Response;
import io.millrace.server.link.CutOver;
import io.millrace.server.link.LinkAdmin;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;

/** Creates, shows, verifies and ends links. */
public record LinkRoutes(LinkAdmin admin) {
    private static final String EVERYTHING = ".*";
    private static final int MAX_SERVERS = 100;
    private static final int MAX_SETTINGS_CHARS = 500_000;

    /** Kafka's consumers commit every five seconds by default. */
    private static final int DEFAULT_STILL_MS = 6_000;

    public List<Route> routes() {
        return List.of(
                Route.get("/links", this::list),
                Route.post("/links", this::create),
                Route.get("/links/{name}", this::status),
                Route.delete("/links/{name}", this::delete),
                Route.post("/links/{name}/source", this::update),
                Route.post("/links/{name}/verify", this::verify),
                Route.post("/links/{name}/promote", this::promote),
                Route.post("/links/{name}/failover", this::failOver));
    }

    private CompletableFuture<Response> list(RouteRequest request) {
        request.query();
        var json = new LinkJson(request.caller().access());
        return completedFuture(Response.ok(
                JsonObject.of("links", admin.list().stream().map(json::summary).toList())));
    }

    private CompletableFuture<Response> create(RouteRequest request) {
        Fields body = request.body(
                "name", "from", "source_config", "topics", "exclude_topics", "groups", "acls", "quotas", "dry_run");
        var scope = new Link.Scope(
                textOf(body, "topics").orElse(EVERYTHING),
                textOf(body, "exclude_topics").orElse(""),
                textOf(body, "groups").orElse(EVERYTHING),
                body.find("acls").map(Value::bool).orElse(true),
                body.find("quotas").map(Value::bool).orElse(true));
        String name = body.get("name").scalar();
        boolean isDryRun = body.flag("dry_run");
        return reply(
                request,
                admin.create(name, serversOf(body.get("from")), settingsOf(body), scope, isDryRun),
                (json, found) -> json.creation(name, found, isDryRun));
    }

    private CompletableFuture<Response> update(RouteRequest request) {
        Fields body = request.body("from", "source_config");
        List<String> servers = body.find("from").map(LinkRoutes::serversOf).orElse(List.of());
        return reply(
                request,
                admin.update(request.segment("name"), servers, settingsOf(body)),
                (json, link) -> LinkJson.identity(link));
    }

    private CompletableFuture<Response> status(RouteRequest request) {
        request.query();
        return reply(request, admin.status(request.segment("name")), LinkJson::details);
    }

    private CompletableFuture<Response> verify(RouteRequest request) {
        Fields body = request.body("topics", "id");
        return reply(
                request,
                admin.verify(request.segment("name"), textOf(body, "topics"), textOf(body, "id")),
                LinkJson::verification);
    }

    private CompletableFuture<Response> promote(RouteRequest request) {
        Fields body = request.body("topics", "still_ms");
        Duration stillFor = Duration.ofMillis(body.integer("still_ms", 1_000, 30_000, DEFAULT_STILL_MS));
        return cutOver(request, admin.promote(request.segment("name"), textOf(body, "topics"), stillFor));
    }

    private CompletableFuture<Response> failOver(RouteRequest request) {
        return cutOver(request, admin.failOver(request.segment("name"), textOf(request.body("topics"), "topics")));
    }

    private CompletableFuture<Response> delete(RouteRequest request) {
        request.query();
        return cutOver(request, admin.delete(request.segment("name")));
    }

    /** One with a problem is a 409, so that a script which looks only at the status does not move its clients. */
    private static CompletableFuture<Response> cutOver(RouteRequest request, CompletableFuture<CutOver.Result> result) {
        var json = new LinkJson(request.caller().access());
        return result.thenApply(outcome -> {
            JsonObject reply = json.cutOver(outcome);
            List<String> problems = json.messages(outcome.findings(), /* problems= */ true);
            if (problems.isEmpty()) return Response.ok(reply);
            return Response.json(
                    409,
                    reply.with("error", outcome.isSourceWritten() ? "source_written" : "link_not_ready")
                            .with("message", problems.get(0)));
        });
    }

    private static <T> CompletableFuture<Response> reply(
            RouteRequest request, CompletableFuture<T> result, BiFunction<LinkJson, T, JsonObject> toJson) {
        var json = new LinkJson(request.caller().access());
        return result.thenApply(value -> Response.ok(toJson.apply(json, value)));
    }

    private static Optional<String> textOf(Fields body, String name) {
        return body.find(name).map(Value::scalar);
    }

    private static List<String> serversOf(Value from) {
        List<String> servers = ValidValues.split(from.scalar());
        if (servers.isEmpty() || servers.size() > MAX_SERVERS || from.scalar().length() > MAX_SERVERS * 300)
            throw from.mustBe("1 to " + MAX_SERVERS + " addresses of the source's brokers, with commas between");
        return servers;
    }

    /** No error quotes a value, which may be a secret. */
    private static Map<String, String> settingsOf(Fields body) {
        Map<String, String> settings = new TreeMap<>();
        body.find("source_config").ifPresent(config -> {
            if (config.isString() || config.isArray())
                throw config.invalid("must be an object of a Kafka client's settings.");
            if (config.text().length() > MAX_SETTINGS_CHARS)
                throw config.invalid(
                        "is over " + MAX_SETTINGS_CHARS + " characters. Send only the source's authority.");
            config.entries().forEach((name, value) -> {
                if (!value.isString()) throw value.invalid("must be a string.");
                settings.put(name, value.text().strip());
            });
        });
        return settings;
    }
}
