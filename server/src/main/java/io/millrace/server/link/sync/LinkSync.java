package io.millrace.server.link.sync;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.metadata.MetadataUnavailable;
import io.millrace.coordinator.metadata.record.LinkFinding;
import io.millrace.server.client.ClientException;
import io.millrace.server.common.Futures;
import io.millrace.server.link.source.SourceGroups;
import io.millrace.server.link.source.SourceTopic;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/**
 * One pass over all that a link copies other than records. Each step compares and then writes what differs, so passes may
 * overlap or be cut short. A step that fails becomes a finding.
 *
 * @param findings of every step
 */
public record LinkSync(int groups, int acls, int quotas, List<LinkFinding> findings) {
    public enum Mode {
        /** Changes nothing. */
        DRY_RUN,
        /** Changes nothing, and takes what is missing for a problem. */
        VERIFY,
        /** The first pass of a new link. */
        CREATE,
        FOLLOW
    }

    /** For some topics, {@code caughtUpAtMs} has a time such that all that the source had then has been copied. */
    public static CompletableFuture<LinkSync> run(
            LinkSession session, CopyProgress progress, Mode mode, Map<String, Long> caughtUpAtMs) {
        return run(session, progress, mode, caughtUpAtMs, () -> session.readGroups(progress));
    }

    /** With groups that have been read since {@code progress} was. */
    public static CompletableFuture<LinkSync> runWith(LinkSession session, CopyProgress progress, SourceGroups groups) {
        return run(session, progress, Mode.FOLLOW, Map.of(), () -> completedFuture(groups));
    }

    private static CompletableFuture<LinkSync> run(
            LinkSession session,
            CopyProgress progress,
            Mode mode,
            Map<String, Long> caughtUpAtMs,
            Supplier<CompletableFuture<SourceGroups>> readGroups) {
        return step(new AclSync(session, mode)::run).thenCompose(acls -> {
            // A topic must not appear before the ACLs that guard it.
            List<SourceTopic> topics = progress.topics().stream()
                    .filter(topic -> mode == Mode.DRY_RUN
                            || !LinkFinding.hasProblem(acls.findings())
                            || session.image().topic(topic.name()).isPresent())
                    .toList();
            var topicSync = new TopicSync(session, caughtUpAtMs, mode == Mode.DRY_RUN);
            var copiedTopics =
                    step(() -> topicSync.run(topics).thenApply(findings -> new Copied(topics.size(), findings)));
            var quotas = step(new QuotaSync(session, mode)::run);
            var groups = step(() -> readGroups.get().thenCompose(read -> copyGroups(session, progress, read, mode)));
            return Futures.all(List.of(copiedTopics, groups, quotas))
                    .thenApply(rest -> new LinkSync(
                            groups.join().count(),
                            acls.count(),
                            quotas.join().count(),
                            Stream.concat(rest.stream(), Stream.of(acls))
                                    .flatMap(each -> each.findings().stream())
                                    .toList()));
        });
    }

    /** The ACLs alone. A new link has them copied before it is stored, since later passes hold back denials. */
    public static CompletableFuture<List<LinkFinding>> copyFirstAcls(LinkSession session) {
        return step(new AclSync(session, Mode.CREATE)::run).thenApply(Copied::findings);
    }

    public static CompletableFuture<List<LinkFinding>> missingAcls(LinkSession session) {
        return step(new AclSync(session, Mode.VERIFY)::run).thenApply(Copied::findings);
    }

    /** What an operator is shown of a failure. One that is not expected is logged too. */
    public static LinkFinding problemOf(Throwable failure) {
        Throwable cause = Futures.unwrap(failure);
        if (cause instanceof ClientException || cause instanceof MetadataUnavailable)
            return LinkFinding.problem(String.valueOf(cause.getMessage()));
        LoggerFactory.getLogger(LinkSync.class).error("A link's work failed", cause);
        return LinkFinding.problem("An internal error: " + cause + ". The broker's log has more.");
    }

    private static CompletableFuture<Copied> copyGroups(
            LinkSession session, CopyProgress progress, SourceGroups groups, Mode mode) {
        return (mode == Mode.DRY_RUN
                        ? completedFuture(List.<LinkFinding>of())
                        : OffsetSync.run(session.local(), groups, progress))
                .thenApply(findings -> new Copied(
                        groups.offsets().size(),
                        Stream.concat(groups.findings().stream(), findings.stream())
                                .toList()));
    }

    private static CompletableFuture<Copied> step(Supplier<CompletableFuture<Copied>> step) {
        return Futures.attempt(step).exceptionally(failure -> new Copied(0, List.of(problemOf(failure))));
    }
}
