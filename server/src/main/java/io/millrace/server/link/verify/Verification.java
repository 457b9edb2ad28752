package io.millrace.server.link.verify;

import static java.util.Objects.requireNonNull;

import io.millrace.coordinator.metadata.record.LinkFinding;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.server.client.consumer.GroupOffsets;
import io.millrace.server.common.Quote;
import io.millrace.server.link.source.SourceGroups;
import io.millrace.server.link.source.SourceMetadata;
import io.millrace.server.link.source.SourceTopic;
import io.millrace.server.link.sync.CopyProgress;
import io.millrace.server.link.sync.CopyProgress.Range;
import io.millrace.server.link.sync.CopyProgress.Row;
import io.millrace.server.link.sync.LinkSession;
import io.millrace.server.link.sync.LinkSync;
import io.millrace.server.link.sync.SourceTopicSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/**
 * One comparison of a link's topics, settings, records, offsets and ACLs with its source. It changes nothing, and runs on a
 * thread that may block. The source may be in use: what it had at the start must have been copied a little later.
 */
final class Verification {
    /** For the link to copy what the source had at the start. */
    private static final Duration CATCH_UP_TIMEOUT = Duration.ofSeconds(10);

    private final BlockingSession clusters;
    private final LinkSession session;
    private final List<LinkFinding> findings = new ArrayList<>();

    // Read by other threads.
    volatile int partitions;
    final AtomicInteger partitionsCompared = new AtomicInteger();
    volatile int groupsCompared;

    Verification(BlockingSession clusters) {
        this.clusters = clusters;
        this.session = clusters.session;
    }

    List<LinkFinding> run() {
        try (clusters) {
            CopyProgress start = awaitCopy();
            partitions = start.rows().size();
            if (start.topics().isEmpty() && findings.isEmpty())
                findings.add(
                        LinkFinding.problem("The link has no topic that it still copies, so nothing was compared."));
            findings.addAll(untilNone(() -> compareSettings(start)));
            start.rows().forEach(row -> compareRecords(row, start.source()));
            findings.addAll(compareGroups(start));
            findings.addAll(untilNone(() -> clusters.call(() -> LinkSync.missingAcls(session))));
        } catch (CompletionException failure) {
            findings.add(LinkSync.problemOf(failure));
        }
        return findings;
    }

    /** Returns rows with the source's offsets at the start, and the copy's once it has reached them or time is up. */
    private CopyProgress awaitCopy() {
        long deadlineNs = clusters.deadline(CATCH_UP_TIMEOUT);
        Map<TopicPartition, Range> targets = new HashMap<>();
        for (; ; clusters.pause()) {
            CopyProgress now = clusters.call(() -> CopyProgress.read(session));
            now.rows().stream()
                    .filter(row -> row.source() != null)
                    .forEach(row -> targets.putIfAbsent(row.partition(), requireNonNull(row.source())));
            List<Row> rows = now.rows().stream()
                    .map(row -> new Row(row.partition(), targets.get(row.partition()), row.copy(), row.exists()))
                    .toList();
            if (clusters.isBefore(deadlineNs)
                    && !rows.stream()
                            .allMatch(row -> whyBehind(row).isEmpty() && row.source() != null && row.copy() != null))
                continue;
            findings.addAll(now.findings());
            for (Row row : now.rows()) {
                // The copy follows the source's start, and so can never be past it.
                if (row.source() != null
                        && row.copy() != null
                        && row.copy().start() > row.source().start())
                    add(
                            row.partition(),
                            "The copy starts at offset " + row.copy().start() + ", and the source at "
                                    + row.source().start() + ".");
            }
            return new CopyProgress(now.atMs(), now.source(), now.topics(), rows, now.findings(), now.isWhole());
        }
    }

    private static Optional<String> whyBehind(Row row) {
        if (!row.exists()) return Optional.of("It has not been created here.");
        if (row.source() == null
                || row.copy() == null
                || row.copy().end() >= row.source().end()) return Optional.empty();
        return Optional.of("The copy ends at offset " + row.copy().end() + ", and the source at "
                + row.source().end() + ".");
    }

    private void compareRecords(Row row, SourceMetadata source) {
        whyBehind(row).ifPresent(why -> add(row.partition(), why));
        if (row.exists() && row.source() != null && row.copy() != null) {
            boolean isCompacted = session.image()
                    .topic(row.partition().topic())
                    .filter(topic -> SourceTopicSettings.compacts(topic.configs()))
                    .isPresent();
            long startOffset = Math.max(row.source().start(), row.copy().start());
            long endOffset = Math.min(row.source().end(), row.copy().end());
            try {
                if (startOffset < endOffset)
                    new RecordCheck(clusters, source, row.partition()).run(startOffset, endOffset, isCompacted);
            } catch (Difference difference) {
                add(row.partition(), String.valueOf(difference.getMessage()));
            }
        }
        partitionsCompared.incrementAndGet();
    }

    private List<LinkFinding> compareSettings(CopyProgress start) {
        SourceTopicSettings source = clusters.call(() -> SourceTopicSettings.read(session.source(), start.topics()));
        List<LinkFinding> found = new ArrayList<>(source.findings());
        for (SourceTopic topic : start.topics()) {
            session.image()
                    .topic(topic.name())
                    .ifPresent(copy -> source.of(topic.name()).orElse(Map.of()).forEach((name, value) -> {
                        if (value.equals(copy.configs().get(name))) return;
                        found.add(LinkFinding.problem(
                                topic.name(),
                                topic.name() + " has " + name + "="
                                        + copy.configs().get(name) + " here, and " + value + " on the source."));
                    }));
        }
        return found;
    }

    /** A group that is moving on the source must come to be between where it was at first and where it is. */
    private List<LinkFinding> compareGroups(CopyProgress start) {
        SourceGroups first = readEveryGroup(start);
        groupsCompared = first.offsets().size();
        Map<TopicPartition, Long> ends = start.sourceEnds();
        Set<String> unmatched = new TreeSet<>(first.offsets().keySet());
        return untilNone(() -> {
            Map<String, Map<TopicPartition, Long>> here = new HashMap<>();
            for (String id : unmatched) {
                Set<TopicPartition> keys =
                        requireNonNull(first.offsets().get(id)).keySet();
                here.put(
                        id,
                        clusters.call(() ->
                                session.local().retrying(() -> new GroupOffsets(session.local()).committed(id, keys))));
            }
            SourceGroups now = clusters.call(() -> session.readGroups(start));

            List<LinkFinding> found = new ArrayList<>();
            here.forEach((id, offsets) -> compareGroup(id, offsets, first, now, ends)
                    .ifPresentOrElse(found::add, () -> unmatched.remove(id)));
            return found;
        });
    }

    /** Offsets that stay unreadable are not compared, which the findings then say. */
    private SourceGroups readEveryGroup(CopyProgress start) {
        for (long deadlineNs = clusters.deadline(CATCH_UP_TIMEOUT); ; clusters.pause()) {
            SourceGroups groups = clusters.call(() -> session.readGroups(start));
            boolean isWhole = groups.unstable().isEmpty() && !LinkFinding.hasProblem(groups.findings());
            if (!isWhole && clusters.isBefore(deadlineNs)) continue;
            findings.addAll(groups.findings());
            for (LinkFinding moving : groups.unstable())
                findings.add(LinkFinding.note(moving.topic(), moving.message() + " Those were not compared.")
                        .ofGroup(moving.group()));
            return groups;
        }
    }

    private Optional<LinkFinding> compareGroup(
            String id,
            Map<TopicPartition, Long> here,
            SourceGroups first,
            SourceGroups now,
            Map<TopicPartition, Long> ends) {
        for (var commit : requireNonNull(first.offsets().get(id)).entrySet()) {
            TopicPartition partition = commit.getKey();
            long was = commit.getValue().offset();
            long is = now.offsets()
                    .getOrDefault(id, Map.of())
                    .getOrDefault(partition, commit.getValue())
                    .offset();
            long lowest = Math.min(Math.min(was, is), ends.getOrDefault(partition, Long.MAX_VALUE));
            Long offset = here.get(partition);
            if (offset != null && lowest <= offset && offset <= Math.max(was, is)) continue;
            boolean isInUseHere = session.image().links().report(session.link()).syncFindings().stream()
                    .anyMatch(finding -> finding.group().equals(id) && !finding.isProblem());
            String message = "The group " + Quote.of(id) + " has " + (offset == null ? "no offset" : "offset " + offset)
                    + " in " + partition + " here, and " + is + " on the source."
                    + (isInUseHere ? " It is in use here, so it keeps its own offsets." : "");
            return Optional.of(new LinkFinding(!isInUseHere || offset == null, partition.topic(), id, message));
        }
        return Optional.empty();
    }

    /** Repeats a comparison until it finds no problem, or the link has had its time to catch up. */
    private List<LinkFinding> untilNone(Supplier<List<LinkFinding>> comparison) {
        for (long deadlineNs = clusters.deadline(CATCH_UP_TIMEOUT); ; clusters.pause()) {
            List<LinkFinding> found = comparison.get();
            if (!LinkFinding.hasProblem(found) || !clusters.isBefore(deadlineNs)) return found;
        }
    }

    private void add(TopicPartition partition, String difference) {
        findings.add(LinkFinding.problem(partition.topic(), partition + ": " + difference));
    }
}
