package io.millrace.server.metrics;

import static io.millrace.coordinator.acl.Operation.DESCRIBE;
import static io.millrace.coordinator.acl.ResourceType.GROUP;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.millrace.server.client.Caller;
import io.millrace.server.client.admin.GroupLag;
import io.millrace.server.client.admin.QueueDescription;
import io.millrace.server.http.Route;
import io.millrace.server.http.reply.Response;
import io.millrace.server.node.Node;
import io.millrace.server.security.access.Access;
import io.millrace.wire.api.Principal;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * {@code GET /metrics}, without the series of topics and groups that the caller may not describe. A user's scrapes that
 * overlap share one answer, so their number adds no work.
 */
public final class MetricsRoute {
    private static final String PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8";

    /** The rest of a scrape must not wait long for lag: by default Prometheus gives up after 10 s. */
    private static final Duration LAG_TIMEOUT = Duration.ofSeconds(6);

    private static final int MAX_REMEMBERED_SCRAPERS = 32;

    /** All that ACLs tell callers apart by. */
    private record Scraper(Principal user, InetAddress address) {}

    private final BrokerMetrics metrics;
    private final Node node;
    private final GroupLag lag;
    private final List<Path> dataDirectories;
    private final Executor renderer;

    // Owned by the HTTP home loop.
    private final Map<Scraper, CompletableFuture<Response>> scrapes = new HashMap<>();
    private final Cache<Scraper, LagLookup> lagLookups = Caffeine.newBuilder()
            .maximumSize(MAX_REMEMBERED_SCRAPERS)
            .executor(Runnable::run)
            .build();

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

    public CompletableFuture<Void> stop() {
        return CompletableFuture.runAsync(
                () -> {
                    if (process != null) process.close();
                },
                renderer);
    }

    private CompletableFuture<Response> scrape(Caller caller) {
        scrapes.values().removeIf(CompletableFuture::isDone);
        return scrapes.computeIfAbsent(
                new Scraper(caller.principal(), caller.address().getAddress()),
                scraper -> start(scraper, caller.access()));
    }

    private CompletableFuture<Response> start(Scraper scraper, Access access) {
        Predicate<String> isShown = group -> access.allows(DESCRIBE, GROUP, group);
        CompletableFuture<Optional<List<QueueDescription>>> queues = lag.queues(LagMetrics.MAX_GROUPS, isShown)
                .handle((found, failure) -> Optional.ofNullable(found))
                .completeOnTimeout(Optional.empty(), LAG_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
        return lagLookups
                .get(scraper, first -> new LagLookup(LAG_TIMEOUT))
                .next(() -> lag.rank(LagMetrics.MAX_GROUPS, isShown))
                .thenCombine(queues, (ranking, counted) -> ranking)
                .thenCombineAsync(
                        node.metadata().storeHealth(),
                        (ranking, store) -> {
                            var out = new MetricValues(access::mayDescribeTopic);
                            metrics.report(out, node, store);
                            LagMetrics.report(out, ranking, isShown);
                            QueueMetrics.report(out, queues.join());
                            return render(out);
                        },
                        renderer);
    }

    private Response render(MetricValues out) {
        if (process == null) process = new ProcessMeters(dataDirectories);
        return Response.of(200, PROMETHEUS_TEXT, (out.finish() + process.scrape()).getBytes(UTF_8));
    }
}
