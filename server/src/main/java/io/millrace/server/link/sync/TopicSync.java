package io.millrace.server.link.sync;

import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.Link;
import io.millrace.coordinator.metadata.record.LinkFinding;
import io.millrace.coordinator.metadata.record.LinkedTopic;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.server.api.ApiError;
import io.millrace.server.api.BatchedUpdates;
import io.millrace.server.api.topic.PartitionLimit;
import io.millrace.server.api.topic.TopicCreator;
import io.millrace.server.common.Futures;
import io.millrace.server.config.TopicSettings;
import io.millrace.server.config.view.Limits;
import io.millrace.server.config.view.TopicDefaults;
import io.millrace.server.link.source.SourceTopic;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopicConfig;

/** Creates a link's topics, and keeps their partition counts, settings and epoch floors in step with the source. */
final class TopicSync {
    /**
     * The floor is kept between one and two times this above the source's leader epochs. A client that has seen a later epoch
     * there than it finds here would hang, and the source's last elections before a failover are unknown.
     */
    private static final int EPOCH_MARGIN = 500;

    private static final long MIN_EXTENSION_MS = 1000;

    private record Item(SourceTopic source, Map<String, String> settings) {}

    private final LinkSession session;
    private final TopicCreator creator;
    private final PartitionLimit limit;
    private final Map<String, Long> caughtUpAtMs;
    private final long nowMs;
    private final boolean isDryRun;

    /** All of a dry run's topics go into this, so that their partitions count together. */
    private final MetadataUpdate discarded;

    /** @param caughtUpAtMs for some topics, a time such that all that the source had then has been copied */
    TopicSync(LinkSession session, Map<String, Long> caughtUpAtMs, boolean isDryRun) {
        this.session = session;
        this.creator = new TopicCreator(session.config(), new TopicDefaults(session.config()));
        this.limit = new PartitionLimit(new Limits(session.config()));
        this.caughtUpAtMs = caughtUpAtMs;
        this.nowMs = session.loop().nowEpochMs();
        this.isDryRun = isDryRun;
        this.discarded = new MetadataUpdate(session.image());
    }

    CompletableFuture<List<LinkFinding>> run(List<SourceTopic> topics) {
        return SourceTopicSettings.read(session.source(), topics).thenCompose(settings -> {
            List<Item> items = topics.stream()
                    .flatMap(topic -> settings.of(topic.name()).map(values -> new Item(topic, values)).stream())
                    .toList();
            return Futures.on(
                            session.loop(),
                            BatchedUpdates.apply(session.metadata(), items, this::plan, TopicSync::refused))
                    .thenApply(refusals -> Stream.concat(
                                    settings.findings().stream(),
                                    refusals.stream().flatMap(Optional::stream))
                            .toList());
        });
    }

    /** On the metadata loop. */
    private Optional<LinkFinding> plan(Item item, MetadataImage image, MetadataUpdate update) {
        Topic topic = image.topic(item.source.name()).orElse(null);
        if (isDryRun) {
            if (topic == null) create(item, image, discarded);
        } else if (image.links().active(session.link()).isPresent()
                && !image.links().hasCutOver(session.link(), item.source.name())) {
            if (topic == null) create(item, image, update);
            else
                image.links()
                        .copying(topic)
                        .filter(linked -> linked.linkId().equals(session.link().id()) && item.source.isSourceOf(linked))
                        .ifPresent(linked -> follow(item, topic, linked, image, update));
        }
        return Optional.empty();
    }

    /** The settings and the link come in the same write as the topic, so it is never writable, or under other retention. */
    private void create(Item item, MetadataImage image, MetadataUpdate update) {
        CreatableTopic asked = TopicCreator.withDefaults(item.source.name())
                .setNumPartitions(item.source.partitions().size());
        item.settings.forEach((name, value) ->
                asked.configs().add(new CreatableTopicConfig().setName(name).setValue(value)));
        Topic topic = creator.plan(asked, newTopicId(), image, update);
        limit.take(topic.partitionCount(), image, update);
        Link link = session.link();
        int floor = item.source.highestEpoch() + 2 * EPOCH_MARGIN;
        update.relyingOnLink(link.name())
                .putTopic(topic)
                .putLinkedTopic(
                        topic,
                        new LinkedTopic(
                                link.name(), link.id(), item.source.id(), floor, safeUntil(nowMs, item.settings), 0));
    }

    private void follow(Item item, Topic topic, LinkedTopic linked, MetadataImage image, MetadataUpdate update) {
        Map<String, String> settings = new TreeMap<>(topic.configs());
        settings.putAll(item.settings);
        Topic followed = topic.withConfigs(settings);
        int more = item.source.partitions().size() - topic.partitionCount();
        if (more > 0) {
            followed = followed.withMorePartitions(TopicCreator.spreadMore(topic, more, image));
            limit.take(more, image, update);
        }
        int highestEpoch = item.source.highestEpoch();
        int floor = linked.epochFloor() - highestEpoch < EPOCH_MARGIN
                ? highestEpoch + 2 * EPOCH_MARGIN
                : linked.epochFloor();
        LinkedTopic next = linked.with(floor, nextSafeUntil(topic, linked, settings));
        if (!followed.equals(topic)) update.putTopic(followed);
        // Also where it is unchanged, so that no setting changes after the cut-over.
        if (!followed.equals(topic) || !next.equals(linked)) update.putLinkedTopic(topic, next);
    }

    /** It moves on in steps of a quarter of {@code delete.retention.ms}, which spares the store a write in each round. */
    private long nextSafeUntil(Topic topic, LinkedTopic linked, Map<String, String> settings) {
        long beforeMs = tombstoneRetentionMs(topic.configs());
        long afterMs = tombstoneRetentionMs(settings);
        if (beforeMs == Long.MAX_VALUE || afterMs == Long.MAX_VALUE) return safeUntil(nowMs, settings);
        long currentMs = linked.tombstonesSafeUntilMs() - Math.max(0, beforeMs - afterMs);
        long extendedMs = safeUntil(caughtUpAtMs.getOrDefault(topic.name(), 0L), settings);
        return extendedMs - currentMs > Math.max(afterMs / 4, MIN_EXTENSION_MS) ? extendedMs : currentMs;
    }

    private static long safeUntil(long fromMs, Map<String, String> settings) {
        return fromMs + Math.min(tombstoneRetentionMs(settings), Long.MAX_VALUE - fromMs);
    }

    private static long tombstoneRetentionMs(Map<String, String> settings) {
        String retentionMs = settings.get(TopicSettings.DELETE_RETENTION_MS.name());
        return SourceTopicSettings.compacts(settings) && retentionMs != null
                ? Long.parseLong(retentionMs)
                : Long.MAX_VALUE;
    }

    /** Kafka's tools take an id that starts with a dash for an option. */
    private Uuid newTopicId() {
        Random random = session.local().random();
        return new Uuid(random.nextLong() >>> 1, random.nextLong());
    }

    private static Optional<LinkFinding> refused(Item item, ApiError refusal) {
        String name = item.source.name();
        return Optional.of(
                LinkFinding.problem(name, name + " cannot be created or changed here. " + refusal.getMessage()));
    }
}
