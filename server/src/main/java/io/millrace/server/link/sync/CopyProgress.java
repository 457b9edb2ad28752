package io.millrace.server.link.sync;

import static java.util.stream.Collectors.groupingBy;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.LinkFinding;
import io.millrace.coordinator.metadata.record.LinkedTopic;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.server.client.LogQueries;
import io.millrace.server.common.Futures;
import io.millrace.server.common.Isolation;
import io.millrace.server.link.source.SourceMetadata;
import io.millrace.server.link.source.SourceTopic;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Both clusters' offsets, at about one moment.
 *
 * @param atMs no later than when the source's offsets were read
 * @param topics those that the link copies or is about to
 * @param rows one for each of their partitions
 * @param findings the topics that cannot be copied, and the offsets that are unknown
 * @param isWhole whether {@code topics} are all that the link is meant to copy
 */
public record CopyProgress(
        long atMs,
        SourceMetadata source,
        List<SourceTopic> topics,
        List<Row> rows,
        List<LinkFinding> findings,
        boolean isWhole) {
    /** A log's start offset and high watermark. */
    public record Range(long start, long end) {}

    /**
     * One partition on both sides. A side is null if its leader did not answer.
     *
     * @param exists whether it has been created here; until then {@code copy} is an empty range
     */
    public record Row(
            TopicPartition partition,
            @Nullable Range source,
            @Nullable Range copy,
            boolean exists) {
        /** The offsets that are yet to be copied. */
        public OptionalLong lag() {
            if (source == null || copy == null || copy.end > source.end) return OptionalLong.empty();
            return OptionalLong.of(source.end - Math.max(copy.end, Math.min(source.start, source.end)));
        }

        public boolean isCopied() {
            return exists && source != null && source.equals(copy);
        }
    }

    public static CompletableFuture<CopyProgress> read(LinkSession session) {
        return Futures.attempt(session.source()::metadata).thenCompose(source -> read(session, source));
    }

    /** The copy is asked first, so that it cannot seem to be ahead of the source. */
    public static CompletableFuture<CopyProgress> read(LinkSession session, SourceMetadata source) {
        long nowMs = session.loop().nowEpochMs();
        MetadataImage image = session.image();
        List<LinkFinding> findings = new ArrayList<>();
        List<SourceTopic> topics = select(session, source, image, findings);
        boolean isWhole = findings.isEmpty();
        List<TopicPartition> all =
                topics.stream().flatMap(topic -> topic.partitionKeys().stream()).toList();
        Set<TopicPartition> existing = all.stream()
                .filter(key -> image.topic(key.topic())
                        .filter(topic -> topic.hasPartition(key.index()))
                        .isPresent())
                .collect(Collectors.toCollection(LinkedHashSet::new));
        return ranges(timeMs -> new LogQueries(session.local()).offsets(existing, timeMs, Isolation.READ_UNCOMMITTED))
                .thenCompose(copies -> ranges(
                                timeMs -> session.source().offsets(source, all, timeMs, Isolation.READ_UNCOMMITTED))
                        .thenApply(originals -> {
                            List<Row> rows = all.stream()
                                    .map(key -> new Row(
                                            key,
                                            originals.get(key),
                                            existing.contains(key) ? copies.get(key) : new Range(0, 0),
                                            existing.contains(key)))
                                    .toList();
                            rows.forEach(row -> whyUnknown(row)
                                    .ifPresent(why -> findings.add(
                                            LinkFinding.problem(row.partition.topic(), row.partition + ": " + why))));
                            return new CopyProgress(nowMs, source, topics, rows, findings, isWhole);
                        }));
    }

    /** Empty unless it is known for every partition that the link is meant to copy. */
    public OptionalLong lag() {
        return isWhole ? lagOf(rows) : OptionalLong.empty();
    }

    public static OptionalLong lagOf(List<Row> rows) {
        if (rows.stream().anyMatch(row -> row.lag().isEmpty())) return OptionalLong.empty();
        return OptionalLong.of(
                rows.stream().mapToLong(row -> row.lag().orElseThrow()).sum());
    }

    /** How many offsets the source has. Empty if that is unknown for some partition. */
    public static OptionalLong sizeOf(List<Row> rows) {
        long size = 0;
        for (Row row : rows) {
            if (row.source == null) return OptionalLong.empty();
            size += Math.max(0, row.source.end - row.source.start);
        }
        return OptionalLong.of(size);
    }

    /** Of the partitions whose leaders on the source answered. */
    public Map<TopicPartition, Long> sourceEnds() {
        Map<TopicPartition, Long> ends = new HashMap<>();
        for (Row row : rows) {
            if (row.source != null) ends.put(row.partition, row.source.end);
        }
        return ends;
    }

    public Map<String, List<Row>> byTopic() {
        return rows.stream().collect(groupingBy(row -> row.partition.topic(), TreeMap::new, Collectors.toList()));
    }

    private static List<SourceTopic> select(
            LinkSession session, SourceMetadata source, MetadataImage image, List<LinkFinding> findings) {
        List<SourceTopic> topics = new ArrayList<>();
        for (SourceTopic topic : source.topics().values()) {
            String name = topic.name();
            if (topic.isInternal() || !session.filter().topics().test(name)) continue;
            Optional<Topic> here = image.topic(name);
            LinkedTopic copy = here.flatMap(present -> image.links().of(present.id()))
                    .filter(linked -> linked.linkId().equals(session.link().id()))
                    .orElse(null);
            if (image.links().hasCutOver(session.link(), name)) continue;
            if (here.isPresent() && copy == null) {
                findings.add(nameInUse(here.get(), image));
            } else if (copy != null && !topic.isSourceOf(copy)) {
                findings.add(
                        LinkFinding.problem(
                                name,
                                "The source's topic " + name
                                        + " has been deleted and created again. The copy of the old one is kept. Delete it to copy the new one, or fail it over."));
            } else {
                topics.add(topic);
            }
        }
        for (Topic topic : image.links().copiedBy(session.link())) {
            if (!session.filter().topics().test(topic.name())) continue;
            if (!source.topics().containsKey(topic.name()))
                findings.add(
                        LinkFinding.problem(
                                topic.name(),
                                "The source no longer shows the topic " + topic.name()
                                        + ": it was deleted, or the link's user may not describe it. The copy is kept. Delete it, or fail it over."));
            findings.addAll(stopsOf(topic, image));
        }
        return topics;
    }

    public static List<LinkFinding> stopsOf(Topic topic, MetadataImage image) {
        return image.links().stops(topic).entrySet().stream()
                .map(stop -> LinkFinding.problem(
                        topic.name(),
                        new TopicPartition(topic.name(), stop.getKey()) + " has stopped. " + stop.getValue()))
                .toList();
    }

    private static Optional<String> whyUnknown(Row row) {
        if (row.source == null) return Optional.of("its leader on the source does not answer.");
        if (row.copy == null) return Optional.of("its leader here does not answer, or is still taking over.");
        return row.copy.end > row.source.end
                ? Optional.of("the source ends at offset " + row.source.end + ", before the copy, which ends at "
                        + row.copy.end + ".")
                : Optional.empty();
    }

    private static CompletableFuture<Map<TopicPartition, Range>> ranges(
            LongFunction<CompletableFuture<Map<TopicPartition, Long>>> offsets) {
        return offsets.apply(LogQueries.EARLIEST).thenCombine(offsets.apply(LogQueries.LATEST), (starts, ends) -> {
            Map<TopicPartition, Range> ranges = new HashMap<>();
            ends.forEach((partition, end) -> {
                Long start = starts.get(partition);
                if (start != null) ranges.put(partition, new Range(start, end));
            });
            return ranges;
        });
    }

    private static LinkFinding nameInUse(Topic here, MetadataImage image) {
        String advice = image.links()
                .of(here.id())
                .map(other ->
                        "The link " + other.linkName() + " made the topic here. Leave it out with --exclude-topics.")
                .orElse("Delete the topic here, or leave it out with --exclude-topics.");
        return LinkFinding.problem(
                here.name(),
                "The name " + here.name() + " is in use here, so the source's topic is not copied. " + advice);
    }
}
