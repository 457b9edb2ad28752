package io.millrace.server.link;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.joining;

import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.metadata.ProducerIdManager;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.Endpoint;
import io.millrace.coordinator.metadata.record.Feature;
import io.millrace.coordinator.metadata.record.Link;
import io.millrace.coordinator.metadata.record.LinkFinding;
import io.millrace.coordinator.metadata.record.LinkSecret;
import io.millrace.server.client.ClientException;
import io.millrace.server.client.ClientException.Kind;
import io.millrace.server.common.Futures;
import io.millrace.server.link.source.SourceException;
import io.millrace.server.link.source.SourceMetadata;
import io.millrace.server.link.source.SourceTopic;
import io.millrace.server.link.sync.CopyProgress;
import io.millrace.server.link.sync.LinkSession;
import io.millrace.server.link.sync.LinkSync;
import io.millrace.server.link.sync.LinkSync.Mode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * What {@code create} found on the source.
 *
 * @param offsets how many the source's topics have
 */
public record LinkCreation(
        String clusterId,
        List<SourceTopic> topics,
        OptionalLong offsets,
        int groups,
        int acls,
        int quotas,
        List<LinkFinding> findings) {
    private static final int MAX_PROBLEMS_NAMED = 5;

    /**
     * Checks the source, and unless this is a dry run stores the link and makes its first pass. Nothing is changed if the
     * check finds a problem, except in the source's offsets, which an election can cause.
     *
     * @param session of a link that has no cluster id or secret yet
     */
    static CompletableFuture<LinkCreation> run(
            LinkSession session, Supplier<CompletableFuture<Optional<LinkSecret>>> secret, boolean isDryRun) {
        return session.source().metadataWithRights().thenCompose(source -> {
            checkIsAnotherCluster(source, session.image());
            return CopyProgress.read(session, source)
                    .thenCompose(progress -> LinkSync.run(session, progress, Mode.DRY_RUN, Map.of())
                            .thenCompose(sync -> {
                                List<LinkFinding> refusals = Stream.of(
                                                unreadable(progress),
                                                namesInUse(progress, session.image()),
                                                sync.findings().stream())
                                        .flatMap(each -> each)
                                        .toList();
                                if (isDryRun) return completedFuture(of(progress, sync, refusals));
                                requireNoProblem(refusals);
                                return secret.get()
                                        .thenCompose(encrypted -> store(session, progress, encrypted.orElse(null)))
                                        .thenApply(later -> of(
                                                progress,
                                                sync,
                                                Stream.concat(refusals.stream(), later.stream())
                                                        .toList()));
                            }));
        });
    }

    private static CompletableFuture<List<LinkFinding>> store(
            LinkSession session, CopyProgress progress, @Nullable LinkSecret secret) {
        Link draft = session.link();
        var link = new Link(
                draft.name(),
                draft.id(),
                draft.bootstrapServers(),
                progress.source().clusterId(),
                draft.scope(),
                secret,
                /* ended= */ false);
        return LinkSync.copyFirstAcls(session)
                .thenAccept(LinkCreation::requireNoProblem)
                .thenCompose(copied ->
                        Futures.on(session.loop(), session.metadata().update(image -> {
                            checkMayAdd(link.name(), image);
                            var update = new MetadataUpdate(image).putLink(link);
                            ProducerIdManager.avoidOtherClusters(
                                    image, update, session.local().random());
                            return update.yielding(link);
                        })))
                .thenCompose(stored -> LinkSync.run(session, progress, Mode.FOLLOW, Map.of()))
                .thenApply(LinkSync::findings);
    }

    static void checkMayAdd(String name, MetadataImage image) {
        if (!image.isEnabled(Feature.LINKS))
            throw new ClientException(
                    Kind.CONFLICT,
                    "feature_unavailable",
                    null,
                    "Links need every broker to run this release. Upgrade the others first.");
        if (image.links().named(name).isPresent())
            throw new ClientException(
                    Kind.CONFLICT,
                    "link_exists",
                    "name",
                    "There is already a link " + name + ". Choose another name, or delete that link.");
        if (image.links().all().size() >= Link.MAX_COUNT)
            throw new ClientException(
                    Kind.CONFLICT,
                    "too_many_links",
                    null,
                    "A cluster may have " + Link.MAX_COUNT + " links. Delete one.");
    }

    /** Two clusters may have been given the same id on purpose, so the addresses decide. */
    private static void checkIsAnotherCluster(SourceMetadata source, MetadataImage image) {
        Set<String> ours = image.brokers().admitted().stream()
                .flatMap(broker -> broker.endpoints().stream())
                .map(Endpoint::address)
                .collect(Collectors.toSet());
        if (image.clusterId().equals(Optional.of(source.clusterId()))
                && source.brokers().values().stream().map(Endpoint::address).anyMatch(ours::contains))
            throw SourceException.refused("That address leads to this cluster. Give the address of the one to copy.");
    }

    private static Stream<LinkFinding> unreadable(CopyProgress progress) {
        return progress.topics().stream()
                .filter(topic -> !topic.isReadable())
                .map(topic -> LinkFinding.problem(
                        topic.name(),
                        SourceException.describe(
                                Errors.TOPIC_AUTHORIZATION_FAILED, "serve " + topic.name(), "Read on the topic")));
    }

    /** A link that is not stored yet has no topics, so any finding about a topic that exists here is this one. */
    private static Stream<LinkFinding> namesInUse(CopyProgress progress, MetadataImage image) {
        return progress.findings().stream()
                .filter(finding -> image.topic(finding.topic()).isPresent());
    }

    private static void requireNoProblem(List<LinkFinding> findings) {
        List<String> problems = findings.stream()
                .filter(LinkFinding::isProblem)
                .map(LinkFinding::message)
                .toList();
        if (problems.isEmpty()) return;
        String more = problems.size() > MAX_PROBLEMS_NAMED
                ? " There are " + problems.size() + " problems in all, which a dry run lists."
                : "";
        throw new ClientException(
                Kind.UNPROCESSABLE,
                "link_refused",
                null,
                "The link was not created. "
                        + problems.stream().limit(MAX_PROBLEMS_NAMED).collect(joining(" ")) + more);
    }

    private static LinkCreation of(CopyProgress progress, LinkSync sync, List<LinkFinding> findings) {
        Stream<LinkFinding> unanswered = progress.rows().stream()
                .filter(row -> row.source() == null)
                .map(row -> progress.source()
                        .leaderOf(row.partition())
                        .map(leader -> LinkFinding.problem("The source's broker at " + leader.address()
                                + " does not answer. Check that its advertised.listeners can be reached from here."))
                        .orElseGet(() -> LinkFinding.problem(
                                row.partition().topic(), row.partition() + " has no leader on the source.")));
        Stream<LinkFinding> empty = progress.topics().isEmpty()
                ? Stream.of(
                        LinkFinding.note(
                                "The source shows no topic to copy. Check --topics, a regular expression such as 'orders|billing-.*', and that the link's user has Read on the topics."))
                : Stream.empty();
        return new LinkCreation(
                progress.source().clusterId(),
                progress.topics(),
                CopyProgress.sizeOf(progress.rows()),
                sync.groups(),
                sync.acls(),
                sync.quotas(),
                LinkFinding.shortened(
                        Stream.of(findings.stream(), unanswered, empty).flatMap(each -> each)));
    }
}
