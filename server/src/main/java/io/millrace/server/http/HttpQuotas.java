package io.millrace.server.http;

import static io.millrace.wire.api.Quotas.Kind.FETCHED_BYTES;
import static io.millrace.wire.api.Quotas.Kind.PRODUCED_BYTES;
import static io.millrace.wire.api.Quotas.Kind.REQUEST_NANOS;

import io.millrace.server.client.Caller;
import io.millrace.server.http.reply.HttpError;
import io.millrace.server.http.reply.Response;
import io.millrace.wire.api.Principal;
import io.millrace.wire.api.Quotas;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Charges requests to their users' quotas, the same that their Kafka clients draw on. The request that overdraws one is
 * served, and those after it are refused until the debt is cleared: holding them back would hold their bodies too.
 */
record HttpQuotas(Quotas quotas) {
    CompletableFuture<Response> serve(Route route, RouteRequest request) {
        if (quotas.isEmpty()) return route.handler().handle(request);
        Principal user = request.caller().principal();
        Quotas.Kind traffic = route.traffic();
        long waitNs = admit(user, traffic, request.bodyBytes());
        if (waitNs > 0) {
            long seconds = Duration.ofNanos(waitNs - 1).toSeconds() + 1;
            throw new HttpError(
                            429,
                            "quota_exceeded",
                            user + " is over a quota. Nothing was done; try again in " + seconds + " s.")
                    .withHeader("Retry-After", Long.toString(seconds));
        }
        long startNs = System.nanoTime();
        try {
            return route.handler().handle(request).thenApply(response -> {
                if (traffic == FETCHED_BYTES) charge(traffic, user, response.body().length);
                return response;
            });
        } finally {
            charge(REQUEST_NANOS, user, System.nanoTime() - startNs);
        }
    }

    /** How long the user must wait. In one step with the charge, or a request on each loop could overdraw the quota. */
    private synchronized long admit(Principal user, Quotas.@Nullable Kind traffic, int bodyBytes) {
        long waitNs = Math.max(charge(REQUEST_NANOS, user, 0), traffic == null ? 0 : charge(traffic, user, 0));
        if (waitNs == 0 && traffic == PRODUCED_BYTES) charge(traffic, user, bodyBytes);
        return waitNs;
    }

    private long charge(Quotas.Kind kind, Principal user, long amount) {
        return quotas.charge(kind, user, Caller.CLIENT_ID, amount);
    }
}
