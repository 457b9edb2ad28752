package io.millrace.server.metrics;

import io.millrace.wire.api.Api;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.RequestContext;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ShareFetchResponseData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Counts and times one API. Every request pays for this: two clock reads, and a callback only if it has to wait. */
final class MeteredApi<Q extends ApiMessage, R extends ApiMessage> implements Api<Q, R> {
    private final Api<Q, R> api;
    private final TopicTraffic traffic;
    private final Latencies latencies = new Latencies();
    private final Map<Errors, LongAdder> errors = new ConcurrentHashMap<>();

    MeteredApi(Api<Q, R> api, TopicTraffic traffic) {
        this.api = api;
        this.traffic = traffic;
    }

    @Override
    public ApiSpec spec() {
        return api.spec();
    }

    @Override
    public CompletableFuture<R> handle(Q request, RequestContext context) {
        long startNs = System.nanoTime();
        if (request instanceof ProduceRequestData produce) traffic.onProduce(produce);
        boolean fromFollower = request instanceof FetchRequestData fetch
                && (fetch.replicaId() >= 0 || fetch.replicaState().replicaId() >= 0);
        CompletableFuture<R> result;
        try {
            result = api.handle(request, context);
        } catch (RuntimeException failure) {
            count(null, fromFollower, startNs);
            throw failure;
        }
        if (!result.isDone() || result.isCompletedExceptionally())
            return result.whenComplete((reply, failure) -> count(reply, fromFollower, startNs));
        count(result.join(), fromFollower, startNs);
        return result;
    }

    /** @param reply null if the handler failed */
    private void count(@Nullable R reply, boolean fromFollower, long startNs) {
        latencies.addSince(startNs);
        if (reply instanceof FetchResponseData fetched) traffic.onFetched(fetched, fromFollower);
        else if (reply instanceof ShareFetchResponseData fetched) traffic.onFetched(fetched);
        short code = reply == null ? Errors.UNKNOWN_SERVER_ERROR.code() : ReplyErrors.first(reply);
        if (code != ReplyErrors.NONE)
            errors.computeIfAbsent(Errors.forCode(code), first -> new LongAdder())
                    .increment();
    }

    void report(MetricValues out) {
        String name = spec().key().name;
        long requests = latencies.count();
        out.counter("requests", "Kafka requests answered", requests, "api", name);
        if (requests > 0) out.histogram("request.duration", "From decoded to answered", latencies, "api", name);
        errors.forEach((error, count) -> out.counter(
                "request.errors", "Replies with an error, by the first", count, "api", name, "error", error.name()));
    }
}
