package io.millrace.server.link;

import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.metadata.UpdateResult;
import io.millrace.coordinator.metadata.record.Link;
import io.millrace.coordinator.metadata.record.LinkFinding;
import io.millrace.server.link.fetcher.LinkImporter;
import io.millrace.server.link.fetcher.LinkThrottle;
import io.millrace.server.link.sync.LinkMonitor;
import io.millrace.server.link.sync.LinkSession;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One broker's part in one link, for as long as the link's address and settings stay the same. Owned by the link's loop. */
final class RunningLink {
    private static final Logger LOG = LoggerFactory.getLogger(RunningLink.class);
    private static final Duration FINDINGS_PERIOD = Duration.ofSeconds(1);

    private final LinkSession session;
    private final LinkImporter importer;
    private final LinkMonitor monitor;
    private boolean isStoringFindings;

    RunningLink(LinkSession session, LinkEnvironment environment, LinkThrottle throttle) {
        this.session = session;
        this.importer = new LinkImporter(
                session.link(),
                session.source(),
                session.metadata(),
                environment.replicas(),
                throttle,
                session.loop(),
                environment.disk());
        this.monitor = new LinkMonitor(session);
    }

    LinkSession session() {
        return session;
    }

    boolean runs(Link link) {
        return link.bootstrapServers().equals(session.link().bootstrapServers())
                && ciphertextOf(link).equals(ciphertextOf(session.link()));
    }

    void review() {
        importer.review();
        if (!isStoringFindings) storeFindings();
    }

    void close() {
        importer.close();
        monitor.close();
        session.source().close();
    }

    /** Notes stay in the store when the broker that made them restarts. */
    private void storeFindings() {
        Link link = session.link();
        int nodeId = session.local().nodeId();
        List<LinkFinding> stored = session.image().links().findings(link, nodeId);
        List<LinkFinding> current = importer.findings();
        boolean hasNotes = current.stream().anyMatch(finding -> !finding.isProblem());
        List<LinkFinding> findings = LinkFinding.shortened(Stream.concat(
                current.stream(),
                stored.stream()
                        .filter(finding -> !hasNotes
                                && !finding.isProblem()
                                && !finding.topic().isEmpty())));
        if (findings.equals(stored)) return;
        if (!LinkFinding.hasProblem(stored))
            findings.stream()
                    .filter(LinkFinding::isProblem)
                    .findFirst()
                    .ifPresent(first -> LOG.warn("Link {}: {}", link.name(), first.message()));
        isStoringFindings = true;
        CompletableFuture<Boolean> written = session.metadata()
                .update(image -> image.links().active(link).isEmpty()
                        ? UpdateResult.none(false)
                        : new MetadataUpdate(image)
                                .putLinkFindings(link, nodeId, findings)
                                .yielding(true));
        session.loop()
                .await(
                        written,
                        (done, triedAgain) ->
                                session.loop().schedule(FINDINGS_PERIOD, () -> isStoringFindings = false));
    }

    private static String ciphertextOf(Link link) {
        return link.secret() == null ? "" : link.secret().ciphertext();
    }
}
