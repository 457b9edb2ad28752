package io.millrace.server.api.topic;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.server.api.ApiError;
import io.millrace.server.api.BatchedUpdates;
import io.millrace.server.api.DistinctItems;
import io.millrace.server.api.InternalTopics;
import io.millrace.server.api.TopicNames;
import io.millrace.server.common.Futures;
import io.millrace.server.config.view.Limits;
import io.millrace.server.security.quota.ClientQuotas;
import io.millrace.wire.api.RequestContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.protocol.Errors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates topics because a client asked about them, or because its Streams group needs them. */
public final class AutoTopicCreation {
    private static final Logger LOG = LoggerFactory.getLogger(AutoTopicCreation.class);

    /** The rest are answered as unknown, and made when the client asks again. */
    private static final int MAX_TOPICS_PER_REQUEST = 100;

    /** Replies are ordered, so waiting longer for a store that is down would hold up the connection's produces. */
    private static final long MAX_WAIT_MS = 1000;

    private final MetadataManager metadata;
    private final TopicCreator creator;
    private final InternalTopics internalTopics;
    private final ClientQuotas quotas;
    private final AtomicReference<String> lastWarning = new AtomicReference<>("");

    public AutoTopicCreation(
            MetadataManager metadata, TopicCreator creator, InternalTopics internalTopics, ClientQuotas quotas) {
        this.metadata = metadata;
        this.creator = creator;
        this.internalTopics = internalTopics;
        this.quotas = quotas;
    }

    /** Completes on the request's event loop, with the error to report for each name that was refused by then. */
    public CompletableFuture<Map<String, Errors>> create(List<String> missing, RequestContext context) {
        List<CreatableTopic> ordinary = new ArrayList<>();
        List<CompletableFuture<?>> internal = new ArrayList<>();
        for (String name : new DistinctItems<>(missing, TopicNames::unified).items()) {
            InternalTopic.named(name)
                    .ifPresentOrElse(
                            topic -> internal.add(internalTopics.ensure(topic)),
                            () -> ordinary.add(TopicCreator.withDefaults(name)));
        }
        return create(ordinary, Futures.allOf(internal), context)
                .thenApply(refusals -> refusals.entrySet().stream()
                        .collect(
                                Collectors.toMap(Map.Entry::getKey, each -> reported(each.getKey(), each.getValue()))));
    }

    /** Completes on the request's event loop, with the reason for each topic that was refused by then. */
    public CompletableFuture<Map<String, ApiError>> createAsGiven(List<CreatableTopic> topics, RequestContext context) {
        return create(
                new DistinctItems<>(topics, topic -> TopicNames.unified(topic.name())).items(),
                CompletableFuture.completedFuture(null),
                context);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Every outcome goes to answered.
    private CompletableFuture<Map<String, ApiError>> create(
            List<CreatableTopic> topics, CompletableFuture<?> alsoAwaited, RequestContext context) {
        ScheduledExecutorService loop = context.client().eventLoop();
        var limit = new PartitionLimit(new Limits(creator.config()));
        var quota = MutationQuota.ofMetadata(quotas, context);
        BatchedUpdates.Plan<CreatableTopic, Map<String, ApiError>> plan = (asked, image, update) -> {
            Topic topic = creator.plan(asked, image, update);
            limit.take(topic.partitionCount(), image, update);
            quota.take(topic.name(), topic.partitionCount());
            update.putTopic(topic);
            return Map.of();
        };
        List<CreatableTopic> firstFew = topics.subList(0, Math.min(topics.size(), MAX_TOPICS_PER_REQUEST));
        var answered = new CompletableFuture<Map<String, ApiError>>();
        var timer = loop.schedule(() -> answered.complete(Map.of()), MAX_WAIT_MS, MILLISECONDS);
        BatchedUpdates.apply(
                        metadata,
                        firstFew,
                        plan,
                        (asked, refusal) -> refusal.error() == Errors.TOPIC_ALREADY_EXISTS
                                ? Map.of()
                                : Map.of(asked.name(), refusal))
                .thenCombine(alsoAwaited, (refusals, ensured) -> refusals)
                .thenAcceptAsync(
                        refusals -> {
                            timer.cancel(false);
                            Map<String, ApiError> all = new TreeMap<>();
                            refusals.forEach(all::putAll);
                            answered.complete(all);
                        },
                        loop);
        return answered;
    }

    private Errors reported(String name, ApiError refusal) {
        if (refusal.error() == Errors.THROTTLING_QUOTA_EXCEEDED) return Errors.UNKNOWN_TOPIC_OR_PARTITION;
        // A Metadata reply has no room for the reason, and clients ask again many times a second.
        String reason = String.valueOf(refusal.getMessage());
        if (!lastWarning.getAndSet(reason).equals(reason)) {
            LOG.warn("Cannot create the topic {} for a client that asked for it. {}", name, reason);
        }
        return refusal.error() == Errors.REQUEST_TIMED_OUT ? Errors.LEADER_NOT_AVAILABLE : refusal.error();
    }
}
