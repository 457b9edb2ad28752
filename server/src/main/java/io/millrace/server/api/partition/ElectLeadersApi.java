package io.millrace.server.api.partition;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.controller.Elections;
import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.metadata.UpdateResult;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.ReplicaFault;
import io.millrace.coordinator.metadata.record.ReplicaFaults;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.server.security.access.ApiGuard;
import io.millrace.server.security.access.GuardedApi;
import io.millrace.server.security.access.RequiredAcl;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.RequestContext;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.apache.kafka.common.message.ElectLeadersRequestData;
import org.apache.kafka.common.message.ElectLeadersResponseData;
import org.apache.kafka.common.message.ElectLeadersResponseData.PartitionResult;
import org.apache.kafka.common.message.ElectLeadersResponseData.ReplicaElectionResult;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** ElectLeaders. v1 adds unclean elections. Any broker serves it, with a guarded write like the controller's. */
public record ElectLeadersApi(MetadataManager metadata)
        implements GuardedApi<ElectLeadersRequestData, ElectLeadersResponseData> {
    private static final byte PREFERRED = 0;
    private static final byte UNCLEAN = 1;

    /** Each takes up to five guards: its own key, its block, its faults, its topic and its new leader. */
    private static final int PARTITIONS_PER_WRITE = 25;

    @Override
    public ApiSpec spec() {
        return new ApiSpec(ApiKeys.ELECT_LEADERS, 0, 2);
    }

    @Override
    public ApiGuard<ElectLeadersRequestData, ElectLeadersResponseData> guard() {
        RequiredAcl<ElectLeadersRequestData> need = RequiredAcl.cluster(Operation.ALTER);
        return ApiGuard.byVersion(
                1,
                ApiGuard.whole(need, ElectLeadersApi::refusal),
                ApiGuard.whole(need, (request, error) -> refusal(request, error).setErrorCode(error.code())));
    }

    @Override
    public CompletableFuture<ElectLeadersResponseData> handle(ElectLeadersRequestData request, RequestContext context) {
        List<TopicPartition> targets = targetsOf(request).distinct().toList();
        Map<TopicPartition, Errors> results = new LinkedHashMap<>();
        targets.forEach(target -> results.put(target, Errors.REQUEST_TIMED_OUT));
        CompletableFuture<Void> elected = CompletableFuture.completedFuture(null);
        for (int from = 0; from < targets.size(); from += PARTITIONS_PER_WRITE) {
            List<TopicPartition> some = targets.subList(from, Math.min(targets.size(), from + PARTITIONS_PER_WRITE));
            elected = elected.thenCompose(
                            earlier -> metadata.update(image -> elect(image, some, request.electionType())))
                    .thenAccept(results::putAll);
        }
        return elected.handle((done, storeFailure) -> {
            if (request.topicPartitions() == null)
                results.values().removeIf(error -> error == Errors.ELECTION_NOT_NEEDED);
            return replyOf(results);
        });
    }

    private Stream<TopicPartition> targetsOf(ElectLeadersRequestData request) {
        if (request.topicPartitions() == null) {
            return metadata.image().topics().stream().flatMap(topic -> TopicPartition.allOf(topic).stream());
        }
        return namedIn(request);
    }

    private static Stream<TopicPartition> namedIn(ElectLeadersRequestData request) {
        return request.topicPartitions().stream()
                .flatMap(topic ->
                        topic.partitions().stream().map(partition -> new TopicPartition(topic.topic(), partition)));
    }

    private static UpdateResult<Map<TopicPartition, Errors>> elect(
            MetadataImage image, List<TopicPartition> targets, byte type) {
        var update = new MetadataUpdate(image);
        Map<TopicPartition, Errors> results = new LinkedHashMap<>();
        targets.forEach(target -> results.put(target, elect(image, target, type, update)));
        return update.yielding(results);
    }

    private static Errors elect(MetadataImage image, TopicPartition target, byte type, MetadataUpdate update) {
        if (type != PREFERRED && type != UNCLEAN) return Errors.INVALID_REQUEST;
        Topic topic = image.topic(target.topic()).orElse(null);
        if (topic == null || !topic.hasPartition(target.index())) return Errors.UNKNOWN_TOPIC_OR_PARTITION;
        PartitionState state = image.partition(topic, target.index());
        // Clients are told of no leader once its lease has gone, though the controller may not have replaced it yet.
        IntPredicate registered = nodeId -> image.brokers().registration(nodeId).isPresent();
        boolean led = registered.test(state.leader());
        if (led && (type == UNCLEAN || state.leader() == state.replicas().get(0))) return Errors.ELECTION_NOT_NEEDED;

        var key = new TopicIdPartition(topic.id(), target.index());
        ReplicaFaults faults = image.faults(key);
        IntPredicate live = nodeId -> image.brokers().isLive(nodeId) && faults.isReadable(nodeId);
        IntPredicate emptied = nodeId -> image.brokers().isLive(nodeId) && faults.has(nodeId, ReplicaFault.Kind.LOST);
        PartitionState present = state.withIsr(registered.and(state.isr()::contains));
        Optional<PartitionState> elected = type == PREFERRED
                ? Elections.preferred(present, live)
                : Elections.clean(present, live)
                        .or(() -> Elections.unclean(present, image.reassignment(key), live))
                        .or(() -> Elections.unclean(present, image.reassignment(key), emptied));
        elected.ifPresent(next -> update.putFaults(
                        key, emptied.test(next.leader()) ? faults.without(next.leader()) : faults, next)
                .relyingOnBroker(next.leader()));
        if (elected.isPresent()) return Errors.NONE;
        return type == PREFERRED ? Errors.PREFERRED_LEADER_NOT_AVAILABLE : Errors.ELIGIBLE_LEADERS_NOT_AVAILABLE;
    }

    private static ElectLeadersResponseData replyOf(Map<TopicPartition, Errors> results) {
        Map<String, ReplicaElectionResult> topics = new LinkedHashMap<>();
        results.forEach((target, error) -> topics.computeIfAbsent(
                        target.topic(), name -> new ReplicaElectionResult().setTopic(name))
                .partitionResult()
                .add(new PartitionResult()
                        .setPartitionId(target.index())
                        .setErrorCode(error.code())
                        .setErrorMessage(error == Errors.NONE ? null : error.message())));
        return new ElectLeadersResponseData().setReplicaElectionResults(new ArrayList<>(topics.values()));
    }

    private static ElectLeadersResponseData refusal(ElectLeadersRequestData request, Errors error) {
        Map<TopicPartition, Errors> results = new LinkedHashMap<>();
        if (request.topicPartitions() != null) namedIn(request).forEach(target -> results.put(target, error));
        return replyOf(results);
    }
}
