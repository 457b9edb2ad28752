package io.millrace.server.http;

import io.millrace.server.http.reply.Response;
import io.millrace.wire.api.Quotas;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One row of the route table.
 *
 * @param pattern a path in which a segment such as {@code {topic}} stands for any one segment
 * @param hasEffects whether a request changes anything, in which case no other site may cause one
 * @param traffic the quota that its bytes count against, if it carries records
 * @param anyLoop whether the handler may run on any loop. Otherwise it runs on the {@link HttpServer#home} loop
 */
public record Route(
        String method,
        String pattern,
        boolean hasEffects,
        Audience audience,
        Quotas.@Nullable Kind traffic,
        boolean anyLoop,
        Handler handler) {
    /** Whom a route serves. */
    public enum Audience {
        /** Anyone, even under a name that the broker does not go by. */
        PROBES,
        /** Anyone, without a login. The answer is the same on every broker of a release. */
        PUBLIC,
        /** Any user. The handler checks their rights to what they name, and shows only what they may see. */
        USERS,
        /** Users with Describe on the cluster, or with Alter if the route has effects. A route starts as this. */
        OPERATORS
    }

    /** Runs on the request's {@link RouteRequest#loop} and must not block. The result may complete on any thread. */
    public interface Handler {
        CompletableFuture<Response> handle(RouteRequest request);
    }

    public Route(String method, String pattern, boolean hasEffects, Handler handler) {
        this(method, pattern, hasEffects, Audience.OPERATORS, null, /* anyLoop= */ false, handler);
    }

    /** A route that only reads. It answers HEAD too. */
    public static Route get(String pattern, Handler handler) {
        return new Route("GET", pattern, false, handler);
    }

    /** A route that only reads, and tells nothing that an unauthenticated client or another site could use. */
    public static Route probe(String pattern, Handler handler) {
        return get(pattern, handler).openTo(Audience.PROBES);
    }

    public static Route post(String pattern, Handler handler) {
        return new Route("POST", pattern, true, handler);
    }

    public static Route delete(String pattern, Handler handler) {
        return new Route("DELETE", pattern, true, handler);
    }

    public Route openTo(Audience wider) {
        return new Route(method, pattern, hasEffects, wider, traffic, anyLoop, handler);
    }

    public Route carrying(Quotas.Kind records) {
        return new Route(method, pattern, hasEffects, audience, records, anyLoop, handler);
    }

    /** For a handler that uses nothing which the home loop owns. */
    public Route onAnyLoop() {
        return new Route(method, pattern, hasEffects, audience, traffic, /* anyLoop= */ true, handler);
    }

    boolean answers(String requestMethod) {
        return method.equals(requestMethod) || (!hasEffects && requestMethod.equals("HEAD"));
    }
}
