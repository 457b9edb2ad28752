package io.millrace.server.http;

import java.util.concurrent.CompletableFuture;

/**
 * One row of the route table.
 *
 * @param pattern a path in which a segment such as {@code {topic}} stands for any one segment
 * @param hasEffects whether a request changes anything, in which case no other site may cause one
 * @param anyHost whether it answers under a name that the broker does not go by
 */
public record Route(String method, String pattern, boolean hasEffects, boolean anyHost, Handler handler) {
    public Route(String method, String pattern, boolean hasEffects, Handler handler) {
        this(method, pattern, hasEffects, /* anyHost= */ false, handler);
    }

    /** Runs on the HTTP event loop and must not block. The result may complete on any thread. */
    public interface Handler {
        CompletableFuture<Response> handle(Request request);
    }

    /** A route that only reads. It answers HEAD too. */
    public static Route get(String pattern, Handler handler) {
        return new Route("GET", pattern, false, handler);
    }

    /** A route that only reads, and tells nothing that another site could use, so a probe may send any Host. */
    public static Route probe(String pattern, Handler handler) {
        return new Route("GET", pattern, /* hasEffects= */ false, /* anyHost= */ true, handler);
    }

    public static Route post(String pattern, Handler handler) {
        return new Route("POST", pattern, true, handler);
    }

    public static Route delete(String pattern, Handler handler) {
        return new Route("DELETE", pattern, true, handler);
    }

    boolean answers(String requestMethod) {
        return method.equals(requestMethod) || (!hasEffects && requestMethod.equals("HEAD"));
    }
}
