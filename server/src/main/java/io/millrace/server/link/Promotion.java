package io.millrace.server.link;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.LinkFinding;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.server.client.LogQueries;
import io.millrace.server.common.Isolation;
import io.millrace.server.common.Quote;
import io.millrace.server.link.CutOver.Result;
import io.millrace.server.link.source.SourceGroups;
import io.millrace.server.link.sync.CopyProgress;
import io.millrace.server.link.sync.CopyProgress.Row;
import io.millrace.server.link.sync.LinkSession;
import io.millrace.server.link.sync.LinkSync;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One attempt to promote a link's topics. It cannot stop the source's clients, so it looks twice, and goes on only if all
 * was copied both times and nothing moved in between.
 *
 * @param session narrowed to the topics to promote
 * @param stillFor the time between the two looks
 * @param isWhole whether the link is to end
 */
record Promotion(LinkSession session, Duration stillFor, boolean isWhole) {
    private static final Logger LOG = LoggerFactory.getLogger(Promotion.class);

    private record Look(CopyProgress progress, SourceGroups groups, List<Topic> topics, List<LinkFinding> findings) {}

    CompletableFuture<Result> run() {
        return look().thenCompose(first -> {
            if (LinkFinding.hasProblem(first.findings)) return refused(first.findings);
            return session.local().pause(stillFor).thenCompose(paused -> look()).thenCompose(second -> {
                List<LinkFinding> findings = new ArrayList<>(second.findings);
                findings.addAll(writesBetween(first.progress, second.progress));
                findings.addAll(commitsBetween(first.groups, second.groups));
                return LinkFinding.hasProblem(findings) ? refused(findings) : finish(second);
            });
        });
    }

    private CompletableFuture<Look> look() {
        // Read first, so that a topic which is deleted and linked afresh meanwhile cannot pass for the one copied.
        MetadataImage image = session.image();
        return CopyProgress.read(session)
                .thenCompose(progress -> session.readGroups(progress).thenCompose(groups -> {
                    List<Topic> topics = progress.topics().stream()
                            .flatMap(topic -> image.topic(topic.name()).stream())
                            .toList();
                    List<TopicPartition> unknown = new ArrayList<>();
                    return OpenTransaction.findIn(session.local(), topics, unknown)
                            .thenApply(open ->
                                    new Look(progress, groups, topics, findingsOf(progress, groups, open, unknown)));
                }));
    }

    private List<LinkFinding> findingsOf(
            CopyProgress progress, SourceGroups groups, List<OpenTransaction> open, List<TopicPartition> unknown) {
        List<LinkFinding> findings = new ArrayList<>(progress.findings());
        progress.byTopic()
                .forEach((topic, rows) ->
                        whyNotCopied(rows).ifPresent(why -> findings.add(LinkFinding.problem(topic, topic + why))));
        open.forEach(each -> findings.add(LinkFinding.problem(
                each.partition().topic(), each + " is open on the source. Let it end, or abort it there.")));
        unknown.forEach(each -> findings.add(LinkFinding.problem(
                each.topic(), each + ": its leader here does not answer, or is still taking over.")));
        findings.addAll(groups.findings());
        findings.addAll(groups.unstable());
        // What the leaders report may explain a problem, but holds nothing up by itself.
        if (LinkFinding.hasProblem(findings))
            LinkStatus.ofBrokers(session.link(), session.image())
                    .filter(this::concerns)
                    .forEach(findings::add);
        return findings;
    }

    /** Copies the settings a last time, and the offsets that both looks saw. */
    private CompletableFuture<Result> finish(Look look) {
        return LinkSync.runWith(session, look.progress, look.groups).thenCompose(sync -> {
            if (LinkFinding.hasProblem(sync.findings())) return refused(sync.findings());
            var cutOver = new CutOver(session.link(), session.metadata(), session.local());
            return cutOver.makeWritable(look.topics)
                    .thenCompose(result -> checkLateWrites(look.progress, result))
                    .thenApply(result -> result.with(sync.findings())
                            .with(look.groups.active().stream()
                                    .map(Promotion::stillActive)
                                    .toList()))
                    .thenCompose(result -> isWhole ? cutOver.endAfter(result) : completedFuture(result));
        });
    }

    private static LinkFinding stillActive(String group) {
        return LinkFinding.note(
                        "The group " + Quote.of(group)
                                + " still has members on the source. Restart them with this cluster's address: their commits there are no longer copied.")
                .ofGroup(group);
    }

    /** A producer that was only pausing may have written again since the last look. */
    private CompletableFuture<Result> checkLateWrites(CopyProgress last, Result result) {
        Set<String> writable = Set.copyOf(result.topics());
        List<Row> rows = last.rows().stream()
                .filter(row -> writable.contains(row.partition().topic()))
                .toList();
        return session.source()
                .offsets(
                        last.source(),
                        rows.stream().map(Row::partition).toList(),
                        LogQueries.LATEST,
                        Isolation.READ_UNCOMMITTED)
                .thenApply(ends -> {
                    List<LinkFinding> late = rows.stream()
                            .flatMap(row -> lateWrite(row, ends.get(row.partition())).stream())
                            .distinct()
                            .toList();
                    // The reply may be lost, and no later attempt looks again.
                    late.forEach(each -> LOG.warn("Link {}: {}", session.link().name(), each.message()));
                    return result.withLateWrites(late);
                });
    }

    private static Optional<LinkFinding> lateWrite(Row row, @Nullable Long sourceEnd) {
        String topic = row.partition().topic();
        if (sourceEnd == null)
            return Optional.of(LinkFinding.note(
                    topic,
                    "The source stopped answering, so it is not known whether " + topic
                            + " was written to there during the cut-over. Compare its end offsets."));
        long copiedEnd = requireNonNull(row.source()).end();
        if (sourceEnd <= copiedEnd) return Optional.empty();
        return Optional.of(LinkFinding.problem(
                topic,
                row.partition()
                        + " is writable here, but was written to on the source during the cut-over. Its records from offset "
                        + copiedEnd + " on may be only there. Stop that producer, and send them again."));
    }

    private boolean concerns(LinkFinding finding) {
        return finding.isProblem()
                && (finding.topic().isEmpty() || session.filter().topics().test(finding.topic()));
    }

    private static Optional<String> whyNotCopied(List<Row> rows) {
        OptionalLong lag = CopyProgress.lagOf(rows);
        if (lag.isEmpty() || rows.stream().allMatch(Row::isCopied)) return Optional.empty();
        return Optional.of(
                lag.getAsLong() == 0
                        ? " has yet to take the source's partitions or start offsets."
                        : " is " + lag.getAsLong()
                                + " offset(s) behind. Stop its producers on the source, and let the link catch up.");
    }

    private static List<LinkFinding> writesBetween(CopyProgress first, CopyProgress second) {
        Map<TopicPartition, Long> ends = first.sourceEnds();
        return second.rows().stream()
                .filter(row -> row.source() != null
                        && ends.getOrDefault(row.partition(), -1L)
                                != row.source().end())
                .map(row -> LinkFinding.problem(
                        row.partition().topic(),
                        row.partition().topic() + " is still being written to on the source. Stop its producers."))
                .distinct()
                .toList();
    }

    /** A group whose coordinator moves can be missing from a listing, so one that only the first look saw counts too. */
    private static List<LinkFinding> commitsBetween(SourceGroups first, SourceGroups second) {
        return Stream.concat(first.offsets().keySet().stream(), second.offsets().keySet().stream())
                .distinct()
                .filter(id -> !positionsOf(first, id).equals(positionsOf(second, id)))
                .map(id -> LinkFinding.problem("The group " + Quote.of(id)
                                + " is still reading on the source. Stop its consumers, or let them reach the end.")
                        .ofGroup(id))
                .toList();
    }

    /** Without the metadata, which Kafka Streams rewrites while it stands still. */
    private static Map<TopicPartition, Long> positionsOf(SourceGroups groups, String id) {
        return groups.offsets().getOrDefault(id, Map.of()).entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, commit -> commit.getValue().offset()));
    }

    private static CompletableFuture<Result> refused(List<LinkFinding> findings) {
        return completedFuture(new Result(List.of(), /* isDone= */ false, findings));
    }
}
