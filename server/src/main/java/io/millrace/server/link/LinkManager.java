package io.millrace.server.link;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.loop.Loop;
import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.metadata.UpdateResult;
import io.millrace.coordinator.metadata.image.MetadataDelta.Area;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.Link;
import io.millrace.coordinator.metadata.record.LinkFinding;
import io.millrace.coordinator.metadata.record.LinkSecret;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import io.millrace.server.common.Futures;
import io.millrace.server.config.ThrottleSettings;
import io.millrace.server.link.fetcher.LinkThrottle;
import io.millrace.server.link.source.SourceCluster;
import io.millrace.server.link.source.SourceSettings;
import io.millrace.server.link.sync.LinkFilter;
import io.millrace.server.link.sync.LinkSession;
import io.millrace.server.link.sync.LinkSync;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Runs this broker's part in every link that the metadata has. It does nothing while there is none. Owned by the links' loop. */
public final class LinkManager {
    private static final Duration REVIEW_PERIOD = Duration.ofMillis(250);
    private static final Duration OPEN_RETRY_DELAY = Duration.ofSeconds(1);

    private final LinkEnvironment environment;
    private final MetadataManager metadata;
    private final Loop loop;
    private final LinkThrottle throttle;
    private final Map<UUID, RunningLink> running = new LinkedHashMap<>();

    /** The links whose secrets are being decrypted or shared. */
    private final Set<UUID> busy = new HashSet<>();

    private @Nullable ClusterClient local;
    private Loop.Timer nextReview = () -> {};

    public LinkManager(LinkEnvironment environment) {
        this.environment = environment;
        this.metadata = environment.metadata();
        this.loop = environment.loop();
        var rates = new ThrottleSettings(environment.config());
        this.throttle = new LinkThrottle(() -> rates.linkRate(metadata.image()), loop);
    }

    public void start() {
        metadata.subscribe(delta -> {
            if (delta.touches(Area.LINKS)) loop.execute(this::review);
        });
        loop.execute(this::review);
    }

    LinkEnvironment environment() {
        return environment;
    }

    ClusterClient local() {
        if (local == null) local = environment.local().get();
        return local;
    }

    /** Throws a {@link ClientException} if this broker cannot reach the link's source yet. */
    LinkSession session(Link link) {
        RunningLink current = running.get(link.id());
        if (current != null && current.runs(link)) return current.session();
        throw new ClusterError(Errors.BROKER_NOT_AVAILABLE, waitsForKey(link));
    }

    /** A session that the caller must close, with settings that need not be stored yet. */
    LinkSession newSession(Link link, SourceSettings settings) {
        var source = new SourceCluster(
                environment.dialers().apply(settings),
                link.bootstrapServers(),
                link.clusterId().isEmpty() ? null : link.clusterId());
        return new LinkSession(link, LinkFilter.of(link.scope()), source, local(), metadata, environment.config());
    }

    private void review() {
        loop.checkInLoop();
        nextReview.cancel();
        Map<UUID, Link> active = new LinkedHashMap<>();
        metadata.image().links().all().stream()
                .filter(link -> !link.ended())
                .forEach(link -> active.put(link.id(), link));
        running.entrySet().removeIf(entry -> {
            Link link = active.get(entry.getKey());
            boolean isOver = link == null || !entry.getValue().runs(link);
            if (isOver) entry.getValue().close();
            return isOver;
        });
        for (Link link : active.values()) {
            boolean mustOpen = !running.containsKey(link.id()) || LinkSecrets.isKeyWanted(link.secret());
            if (mustOpen && busy.add(link.id())) open(link);
        }
        running.values().forEach(RunningLink::review);
        if (!active.isEmpty()) nextReview = loop.schedule(REVIEW_PERIOD, this::review);
    }

    private void open(Link link) {
        CompletableFuture<Optional<SourceSettings>> opened = Futures.startOn(environment.disk(), () -> {
            LinkSecret secret = link.secret();
            Optional<Map<String, String>> settings = secret == null
                    ? Optional.of(Map.of())
                    : environment.secrets().decrypt(secret);
            Optional<SourceSettings> parsed =
                    settings.map(values -> new SourceSettings(values, environment.background()));
            return (secret == null ? completedFuture(false) : share(link, secret))
                    .handle((shared, triedAgain) -> parsed);
        });
        loop.await(opened, (settings, failure) -> {
            if (failure != null || settings.isEmpty()) {
                report(link, failure != null ? LinkSync.problemOf(failure) : LinkFinding.problem(waitsForKey(link)));
                return;
            }
            // If the last link has ended meanwhile, no review is due that would close this one.
            if (metadata.image().links().active(link).isPresent())
                running.computeIfAbsent(
                        link.id(), id -> new RunningLink(newSession(link, settings.get()), environment, throttle));
            busy.remove(link.id());
        });
    }

    private CompletableFuture<Boolean> share(Link link, LinkSecret secret) {
        LinkSecret shared = environment.secrets().shared(secret);
        return metadata.update(image -> shared.equals(secret) || hasChanged(link, image)
                ? UpdateResult.none(false)
                : new MetadataUpdate(image)
                        .putLink(link.withSource(link.bootstrapServers(), shared))
                        .yielding(true));
    }

    /** Another broker usually hands the key over at once, so the problem is stored only if the link stays as it is. */
    private void report(Link link, LinkFinding problem) {
        int nodeId = environment.config().nodeId();
        loop.await(metadata.await(image -> hasChanged(link, image), OPEN_RETRY_DELAY), (latest, never) -> {
            CompletableFuture<Boolean> stored = metadata.update(image -> hasChanged(link, image)
                            || image.links().findings(link, nodeId).contains(problem)
                    ? UpdateResult.none(false)
                    : new MetadataUpdate(image)
                            .putLinkFindings(link, nodeId, List.of(problem))
                            .yielding(true));
            loop.await(stored, (done, triedAgain) -> busy.remove(link.id()));
        });
    }

    private static boolean hasChanged(Link link, MetadataImage image) {
        return !image.links().named(link.name()).equals(Optional.of(link));
    }

    private String waitsForKey(Link link) {
        return "Broker " + environment.config().nodeId()
                + " cannot read the link's source settings yet. If this lasts, start a broker that can, or give them again with `millrace link update "
                + link.name() + "`.";
    }
}
