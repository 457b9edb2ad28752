package io.millrace.server.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.millrace.server.http.Response;
import io.millrace.server.http.Route;
import io.millrace.server.http.groups.GroupLag;
import io.millrace.server.http.groups.GroupLag.Report;
import io.millrace.server.node.Node;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** {@code GET /metrics}. Scrapes that overlap share one answer, so their number adds no work. */
public final class MetricsRoute {
    private static final String PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8";

    /** Lag needs other brokers, and the rest matters most just when one of them does not answer. */
    private static final long LAG_TIMEOUT_SECONDS = 3;

    private final BrokerMetrics metrics;
    private final Node node;
    private final GroupLag lag;
    private final Path dataDirectory;
    private final Executor renderer;

    // Owned by the HTTP event loop.
    private @Nullable CompletableFuture<Response> scrape;
    private @Nullable CompletableFuture<List<Report>> lagLookup;

    // Owned by the one render that runs at a time.
    private @Nullable ProcessMeters process;

    /** @param renderer takes the loading of Micrometer, and the writing of the text, off the event loop */
    public MetricsRoute(BrokerMetrics metrics, Node node, GroupLag lag, Path dataDirectory, Executor renderer) {
        this.metrics = metrics;
        this.node = node;
        this.lag = lag;
        this.dataDirectory = dataDirectory;
        this.renderer = renderer;
    }

    public Route route() {
        return Route.get("/metrics", request -> scrape());
    }

    private CompletableFuture<Response> scrape() {
        if (scrape != null && !scrape.isDone()) return scrape;
        if (lagLookup == null || lagLookup.isDone()) lagLookup = lag.all();
        scrape = lagLookup
                .copy()
                .orTimeout(LAG_TIMEOUT_SECONDS, SECONDS)
                .handleAsync((groups, failure) -> render(groups), renderer);
        return scrape;
    }

    /** @param groups null if their lag could not be had */
    private Response render(@Nullable List<Report> groups) {
        if (process == null) process = new ProcessMeters(dataDirectory);
        var out = new Readings();
        metrics.report(out, node);
        out.gauge("consumer.lag.available", "0 if this scrape had to leave lag out", groups == null ? 0 : 1);
        if (groups != null) LagReadings.report(out, groups);
        return Response.of(200, PROMETHEUS_TEXT, (out.finish() + process.scrape()).getBytes(UTF_8));
    }
}
