package io.millrace.server.http;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.joining;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.acl.ResourceType;
import io.millrace.coordinator.loop.Loop;
import io.millrace.server.client.Caller;
import io.millrace.server.common.Futures;
import io.millrace.server.common.Quote;
import io.millrace.server.http.Route.Audience;
import io.millrace.server.http.RouteRequest.Incoming;
import io.millrace.server.http.reply.HttpError;
import io.millrace.server.http.reply.Response;
import io.millrace.server.security.access.Authorizer;
import io.millrace.wire.api.Quotas;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes a request to its route. Every request passes through here, so this is where one is admitted or rejected. Thread-safe. */
final class Router {
    private static final Logger LOG = LoggerFactory.getLogger(Router.class);

    private record Row(Route route, String name, List<String> pattern) {
        boolean matches(List<String> path) {
            if (path.size() != pattern.size()) return false;
            for (int i = 0; i < path.size(); i++) {
                if (!isVariable(i) && !pattern.get(i).equals(path.get(i))) return false;
            }
            return true;
        }

        Map<String, String> variablesOf(List<String> path) {
            Map<String, String> variables = new HashMap<>();
            for (int i = 0; i < path.size(); i++) {
                String segment = pattern.get(i);
                if (isVariable(i)) variables.put(segment.substring(1, segment.length() - 1), path.get(i));
            }
            return variables;
        }

        private boolean isVariable(int index) {
            return pattern.get(index).startsWith("{");
        }
    }

    private final List<Row> rows;
    private final CrossSiteGuard guard;

    private final HttpAuthenticator authenticator;
    private final Authorizer authorizer;
    private final HttpQuotas httpQuotas;
    private final Loop home;
    private final List<? extends Loop> loops;
    private final AtomicInteger reads = new AtomicInteger();

    /** Parsing takes several times a body's size. So larger ones are parsed on the home loop, one at a time. */
    private final long maxAnyLoopBodyBytes;

    Router(List<Route> routes, CrossSiteGuard guard, AccessPolicy policy, List<? extends Loop> loops) {
        this.loops = loops;
        this.home = loops.get(0);
        this.rows = routes.stream()
                .map(route -> new Row(route, route.method() + " " + route.pattern(), segmentsOf(route.pattern())))
                .toList();
        this.guard = guard;
        this.authenticator = new HttpAuthenticator(policy, home);
        this.authorizer = policy.authorizer();
        this.httpQuotas = new HttpQuotas(policy.quotas());
        this.maxAnyLoopBodyBytes = HttpLimits.parsedBytes(Runtime.getRuntime().maxMemory()) / loops.size();
    }

    HttpAuthenticator authenticator() {
        return authenticator;
    }

    /** The result never fails. */
    CompletableFuture<Response> answer(Incoming request) {
        try {
            return route(request).exceptionally(failure -> explain(failure, request.headers()));
        } catch (RuntimeException failure) {
            return completedFuture(explain(failure, request.headers()));
        }
    }

    private CompletableFuture<Response> route(Incoming request) {
        var target = QueryStringDecoder.builder().semicolonIsNormalChar(true).build(request.target());
        List<String> path;
        Map<String, List<String>> query;
        try {
            path = segmentsOf(target.rawPath());
            query = target.parameters();
        } catch (IllegalArgumentException badEscape) {
            throw new HttpError(400, "malformed_request", "The URL has a broken escape. Write % itself as %25.");
        }
        List<Route> others = new ArrayList<>();
        for (Row row : rows) {
            if (!row.matches(path)) continue;
            if (row.route().answers(request.method())) {
                if (row.route().audience() != Audience.PROBES) guard.checkHost(request.headers());
                // The console's files load under any origin, so that it can show why its calls are refused.
                if (row.route().audience() != Audience.PUBLIC) guard.checkSite(row.route(), request.headers());
                Caller caller = admit(row, request);
                Loop loop = loopFor(row.route(), request);
                var routed = new RouteRequest(request, loop, caller, row.variablesOf(path), query);
                // The broker that forwards a request charges for it.
                Supplier<CompletableFuture<Response>> handle = () -> caller == null || request.isForwarded()
                        ? row.route().handler().handle(routed)
                        : httpQuotas.serve(row.route(), routed);
                return loop.equals(request.loop()) ? handle.get() : Futures.startOn(loop, handle);
            }
            others.add(row.route());
        }
        guard.checkHost(request.headers());
        String shown = Quote.of(target.rawPath());
        if (others.isEmpty()) {
            throw new HttpError(404, "unknown_route", "There is no " + shown + ". /openapi.json lists the routes.");
        }
        String allowed = others.stream().map(Route::method).collect(joining(", "));
        return completedFuture(new HttpError(405, "wrong_method", shown + " takes only " + allowed + ".")
                .toResponse()
                .withHeader("Allow", allowed));
    }

    private Loop loopFor(Route route, Incoming request) {
        if (!route.anyLoop() || request.body().length > maxAnyLoopBodyBytes) return home;
        // Making a reply of records takes far longer than handing the request over.
        if (route.traffic() == Quotas.Kind.FETCHED_BYTES)
            return loops.get(Math.floorMod(reads.getAndIncrement(), loops.size()));
        return request.loop();
    }

    /** Throws unless the route is for the request's sender. Null where it does not matter who that is. */
    private @Nullable Caller admit(Row row, Incoming request) {
        Audience audience = row.route().audience();
        if (audience == Audience.PROBES || audience == Audience.PUBLIC) return null;
        AuthenticatedUser user = request.user().join();
        var caller = new Caller(
                user.principal(),
                request.client(),
                authorizer.accessOf(user.principal(), request.client().getAddress(), row.name()));
        if (audience == Audience.OPERATORS) {
            caller.require(
                    row.route().hasEffects() ? Operation.ALTER : Operation.DESCRIBE,
                    ResourceType.CLUSTER,
                    ResourceType.CLUSTER_NAME);
        }
        return caller;
    }

    /** Split first and decoded then, so that a name may hold an escaped slash. */
    private static List<String> segmentsOf(String rawPath) {
        return Arrays.stream(rawPath.split("/"))
                .filter(segment -> !segment.isEmpty())
                .map(segment -> QueryStringDecoder.decodeComponent(segment.replace("+", "%2B")))
                .toList();
    }

    Response explain(Throwable failure, HttpHeaders headers) {
        HttpError refusal = HttpError.errorOf(failure).orElse(null);
        if (refusal != null) {
            if (refusal.status() != 401) return refusal.toResponse();
            // Basic would make a browser prompt for the password, which the page asks for itself.
            String challenge = authenticator.challenge();
            return refusal.toResponse()
                    .withHeader(
                            "WWW-Authenticate",
                            headers.contains("X-Requested-With") ? challenge.replace("Basic", "Password") : challenge);
        }
        LOG.error("An HTTP request could not be served", failure);
        return new HttpError(500, "internal_error", "The broker failed. Its log has the cause.").toResponse();
    }
}
