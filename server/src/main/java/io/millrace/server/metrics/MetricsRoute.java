package io.millrace.server.metrics;

import static io.millrace.coordinator.acl.Operation.DESCRIBE;
import static io.millrace.coordinator.acl.ResourceType.GROUP;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.millrace.server.access.Access;
import io.millrace.server.http.HttpCaller;
import io.millrace.server.http.Route;
import io.millrace.server.http.groups.GroupLag;
import io.millrace.server.http.groups.GroupLag.Report;
import io.millrace.server.http.reply.Response;
import io.millrace.server.node.Node;
import io.millrace.wire.api.Principal;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * {@code GET /metrics}, without the series of topics and groups that the caller may not describe. A user's scrapes that
 * overlap share one answer, so their number adds no work.
 */
public final class MetricsRoute {
    private static final String PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8";

    /** Lag needs other brokers, and the rest matters most just when one of them does not answer. */
    private static final long LAG_TIMEOUT_SECONDS = 3;

    /** All that ACLs tell callers apart by. */
    private record Scraper(Principal user, InetAddress address) {}

    private final BrokerMetrics metrics;
    private final Node node;
    private final GroupLag lag;
    private final List<Path> dataDirectories;
    private final Executor renderer;

    // Owned by the HTTP event loop.
    private final Map<Scraper, CompletableFuture<Response>> scrapes = new HashMap<>();
    private @Nullable CompletableFuture<List<Report>> lagLookup;

    // Owned by the one render that runs at a time.
    private @Nullable ProcessMeters process;

    /** @param renderer takes the loading of Micrometer, and the writing of the text, off the event loop */
    public MetricsRoute(BrokerMetrics metrics, Node node, GroupLag lag, List<Path> dataDirectories, Executor renderer) {
        this.metrics = metrics;
        this.node = node;
        this.lag = lag;
        this.dataDirectories = dataDirectories;
        this.renderer = renderer;
    }

    public Route route() {
        return Route.get("/metrics", request -> scrape(request.caller()));
    }

    private CompletableFuture<Response> scrape(HttpCaller caller) {
        scrapes.values().removeIf(CompletableFuture::isDone);
        return scrapes.computeIfAbsent(
                new Scraper(caller.principal(), caller.address().getAddress()), first -> start(caller.access()));
    }

    private CompletableFuture<Response> start(Access access) {
        if (lagLookup == null || lagLookup.isDone()) lagLookup = lag.all();
        return lagLookup
                .copy()
                .orTimeout(LAG_TIMEOUT_SECONDS, SECONDS)
                .handleAsync((groups, failure) -> render(groups, access), renderer);
    }

    /** @param groups null if their lag could not be had */
    private Response render(@Nullable List<Report> groups, Access access) {
        if (process == null) process = new ProcessMeters(dataDirectories);
        var out = new Readings(access::mayDescribeTopic);
        metrics.report(out, node);
        out.gauge("consumer.lag.available", "0 if this scrape had to leave lag out", groups == null ? 0 : 1);
        if (groups != null) LagReadings.report(out, groups, id -> access.allows(DESCRIBE, GROUP, id));
        return Response.of(200, PROMETHEUS_TEXT, (out.finish() + process.scrape()).getBytes(UTF_8));
    }
}
