package io.millrace.coordinator.controller;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.image.ReplicaPlacer;
import io.millrace.coordinator.metadata.image.TopicPolicy;
import io.millrace.coordinator.metadata.record.Incarnation;
import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.coordinator.metadata.record.LinkedTopic;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.Reassignment;
import io.millrace.coordinator.metadata.record.ReplicaFaults;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/** Works out what each partition's state should be, given one image. */
final class PartitionReview {
    private record Shape(Uuid topicId, int replicaCount) {}

    private final MetadataImage image;
    private final BrokerStates brokerStates;
    private final TopicPolicy policy;
    /** Working a minimum out takes longer than all the rest of a review. */
    private final Map<Shape, Integer> minIsrs = new HashMap<>();

    private final Map<Integer, Boolean> predateBlocks = new HashMap<>();

    private @Nullable ReplicaPlacer placer;

    PartitionReview(MetadataImage image, BrokerStates brokerStates, TopicPolicy policy) {
        this.image = image;
        this.brokerStates = brokerStates;
        this.policy = policy;
    }

    PartitionState desired(Topic topic, TopicIdPartition key, PartitionState current) {
        PartitionState state = withoutUncleanRestarts(withoutAbsentBrokers(current));
        ReplicaFaults faults = image.faults(key);
        state = FaultyReplicaPolicy.withoutFaulty(state, faults, brokerStates::isLive);
        Optional<Reassignment> move = image.reassignment(key);
        if (!state.isr().contains(state.leader())) state = elected(topic, state, faults, move);
        // With no leader nothing can commit under a new minimum, and changing it would clear the eligible replicas.
        if (!state.hasLeader()) return state;

        state = state.withEpochAtLeast(
                image.links().of(topic.id()).map(LinkedTopic::epochFloor).orElse(0));
        if (move.isEmpty()) state = grown(topic, key.partition(), state);
        return withPolicyMinIsr(
                topic,
                state,
                move.map(Reassignment::original).orElse(state.replicas()).size());
    }

    /** The state in which the partition's move ends, if it has one that may. */
    Optional<PartitionState> arrival(Topic topic, TopicIdPartition key, PartitionState state) {
        return image.reassignment(key).flatMap(move -> new Reassigner(image, policy).arrival(topic, key, state, move));
    }

    /** A leader that knows nothing of blocks is fenced only by a write to the partition's own key. */
    boolean mayGoInBlock(PartitionState current, PartitionState desired) {
        return desired.replicas().equals(current.replicas())
                && !predateBlocks.computeIfAbsent(current.leader(), image::mayPredateBlocks);
    }

    private PartitionState withoutAbsentBrokers(PartitionState state) {
        return state.withIsr(id -> state.isr().contains(id)
                && switch (brokerStates.status(id)) {
                    case LIVE, AWAITED -> true;
                    case LEAVING -> id == state.leader() && state.isr().stream().noneMatch(brokerStates::isLive);
                    case GONE -> false;
                });
    }

    private PartitionState withoutUncleanRestarts(PartitionState state) {
        for (Incarnation applicant : brokerStates.awaitingAdmissionAmong(state.replicas())) {
            if (!brokerStates.isWhole(applicant)) state = state.withUncleanReplica(applicant.nodeId());
            if (brokerStates.hasOtherDisks(applicant)) state = state.withLostReplica(applicant.nodeId());
        }
        return state;
    }

    private PartitionState elected(
            Topic topic, PartitionState state, ReplicaFaults faults, Optional<Reassignment> move) {
        boolean mayBeUnclean = state.isr().isEmpty()
                && policy.allowsUncleanElection(image, topic)
                && !Elections.awaitsReports(state, brokerStates::isLive);
        // A replica that cannot be read still reports, as one that has lost everything.
        return Elections.clean(state, brokerStates::isLive)
                .filter(next -> faults.isReadable(next.leader()))
                .or(() -> mayBeUnclean
                        ? Elections.unclean(state, move, id -> brokerStates.isLive(id) && faults.isReadable(id))
                        : Optional.empty())
                .orElseGet(() -> Elections.leaderless(state));
    }

    /** One replica at a time, once the others are in sync, so that the minimum never outruns the ISR. */
    private PartitionState grown(Topic topic, int partition, PartitionState state) {
        int target =
                InternalTopic.named(topic.name()).map(policy::targetReplicas).orElse(0);
        if (state.replicas().size() >= target || !state.isr().equals(state.replicas())) return state;
        if (placer == null) placer = new ReplicaPlacer(image.brokers());
        return placer.oneMore(state.replicas(), partition)
                .map(state::withReplica)
                .orElse(state);
    }

    private PartitionState withPolicyMinIsr(Topic topic, PartitionState state, int replicaCount) {
        int minIsr = minIsrs.computeIfAbsent(
                new Shape(topic.id(), replicaCount), shape -> policy.minIsr(image, topic, replicaCount));
        return minIsr == state.minIsr() ? state : state.withMinIsr(minIsr);
    }
}
