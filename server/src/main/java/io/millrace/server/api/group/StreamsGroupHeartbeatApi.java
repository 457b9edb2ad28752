package io.millrace.server.api.group;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.acl.ResourceType;
import io.millrace.coordinator.group.GroupCoordinator;
import io.millrace.coordinator.group.model.MemberTimers;
import io.millrace.coordinator.group.record.StreamsTopology;
import io.millrace.coordinator.group.record.StreamsTopology.TopicSpec;
import io.millrace.coordinator.group.streams.StreamsHeartbeat;
import io.millrace.coordinator.group.streams.StreamsHeartbeat.Answer;
import io.millrace.coordinator.group.streams.StreamsStatus;
import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.server.api.ApiError;
import io.millrace.server.api.TopicNames;
import io.millrace.server.api.topic.AutoTopicCreation;
import io.millrace.server.api.topic.TopicCreator;
import io.millrace.server.common.Quote;
import io.millrace.server.security.access.Access;
import io.millrace.server.security.access.SelfGuardedApi;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.RequestContext;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopicConfig;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/**
 * StreamsGroupHeartbeat (KIP-1071). It also creates the group's internal topics, with the caller's rights. v1 adds a
 * status, and lets the broker ask for a description of the topology, which this one never does.
 */
record StreamsGroupHeartbeatApi(GroupCoordinator groups, AutoTopicCreation creation)
        implements SelfGuardedApi<StreamsGroupHeartbeatRequestData, StreamsGroupHeartbeatResponseData> {
    private static final int MAX_REASON_LENGTH = 1_000;

    @Override
    public ApiSpec spec() {
        return new ApiSpec(ApiKeys.STREAMS_GROUP_HEARTBEAT, 0, 1);
    }

    @Override
    public CompletableFuture<StreamsGroupHeartbeatResponseData> handle(
            StreamsGroupHeartbeatRequestData request, RequestContext context, Access access) {
        var beat = StreamsHeartbeat.of(request, GroupCalls.caller(context, access));
        Answer refusal = check(beat, access).orElse(null);
        if (refusal != null) return completedFuture(refusal.response());
        return groups.heartbeat(beat)
                .thenCompose(answer -> answer.missingTopics().isEmpty()
                        ? completedFuture(answer.response())
                        : completedFuture(answer)
                                .thenComposeAsync(
                                        same -> createMissing(answer, context, access),
                                        context.client().eventLoop()));
    }

    private Optional<Answer> check(StreamsHeartbeat beat, Access access) {
        Errors ofGroup =
                access.check(Operation.READ, ResourceType.GROUP, beat.request().groupId());
        if (ofGroup != Errors.NONE) return Optional.of(StreamsHeartbeat.refusal(ofGroup, null));

        List<String> topics = Stream.ofNullable(beat.topology())
                .flatMap(StreamsTopology::topics)
                .distinct()
                .toList();
        for (String name : topics) {
            if (!TopicNames.isLegal(name) || InternalTopic.named(name).isPresent()) {
                return Optional.of(StreamsHeartbeat.refusal(
                        Errors.STREAMS_INVALID_TOPOLOGY,
                        "A topology cannot use " + Quote.of(name)
                                + ", which is not a legal topic name or is one of the broker's own topics."));
            }
        }
        return topics.stream()
                .filter(name -> access.check(Operation.DESCRIBE, ResourceType.TOPIC, name) != Errors.NONE)
                .findFirst()
                .map(name -> StreamsHeartbeat.refusal(
                        Errors.TOPIC_AUTHORIZATION_FAILED,
                        "The application needs Describe on the topic " + name + "."));
    }

    /** A member whose topics are on their way is told to come back soon. Any other is told why they are not. */
    private CompletableFuture<StreamsGroupHeartbeatResponseData> createMissing(
            Answer answer, RequestContext context, Access access) {
        Map<Boolean, List<TopicSpec>> byRight = answer.missingTopics().stream()
                .collect(Collectors.partitioningBy(topic -> access.allowsOnCluster(Operation.CREATE)
                        || access.check(Operation.CREATE, ResourceType.TOPIC, topic.name()) == Errors.NONE));
        List<CreatableTopic> allowed = byRight.getOrDefault(true, List.of()).stream()
                .map(StreamsGroupHeartbeatApi::creatable)
                .toList();
        return creation.createAsGiven(allowed, context).thenApply(refusals -> {
            StreamsGroupHeartbeatResponseData response = answer.response();
            Optional<String> reason = Stream.concat(
                            byRight.getOrDefault(false, List.of()).stream()
                                    .map(
                                            topic -> topic.name()
                                                    + " cannot be created: the application needs Create on it, or on the cluster."),
                            refusals.entrySet().stream()
                                    .map(each -> each.getKey() + " cannot be created: " + shown(each.getValue())))
                    .findFirst();
            if (reason.isEmpty())
                return response.setHeartbeatIntervalMs(
                        Math.min(response.heartbeatIntervalMs(), MemberTimers.WAITING_INTERVAL_MS));
            response.status().stream()
                    .filter(StreamsStatus.MISSING_INTERNAL_TOPICS::matches)
                    .forEach(status -> status.setStatusDetail(status.statusDetail() + " " + reason.get()));
            return response;
        });
    }

    private static String shown(ApiError refusal) {
        // The broker's own message would name the other topic, which the caller may have no right to see.
        if (refusal.error() == Errors.INVALID_TOPIC_EXCEPTION)
            return "its name differs from another topic's only in '.' and '_'.";
        String message = String.valueOf(refusal.getMessage());
        return message.substring(0, Math.min(message.length(), MAX_REASON_LENGTH));
    }

    private static CreatableTopic creatable(TopicSpec spec) {
        CreatableTopic topic = TopicCreator.withDefaults(spec.name()).setNumPartitions(spec.partitions());
        if (spec.replicationFactor() != 0) topic.setReplicationFactor(spec.replicationFactor());
        spec.configs()
                .forEach((name, value) -> topic.configs()
                        .add(new CreatableTopicConfig().setName(name).setValue(value)));
        return topic;
    }
}
