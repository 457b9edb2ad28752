package io.millrace.server.node.history;

import io.millrace.coordinator.metadata.image.BrokersImage;
import io.millrace.coordinator.metadata.image.MetadataDelta;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.BrokerRegistration;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.Reassignment;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Puts one step of the metadata into words. The store keeps no reasons, so they are read from the state of brokers and replicas. */
final class EventFinder {
    private static final int MAX_PARTITIONS_NAMED = 20;

    private record Change(
            ClusterEvent.Kind kind,
            String text,
            String reason,
            @Nullable String topic) {}

    private final MetadataImage before;
    private final MetadataImage after;
    private final Map<Change, SortedSet<Integer>> changes = new LinkedHashMap<>();

    private EventFinder(MetadataDelta delta) {
        before = delta.before();
        after = delta.after();
        delta.brokers().forEach(this::findOfBroker);
        if (after.controllerId().isPresent() && !after.controllerId().equals(before.controllerId())) {
            add(
                    ClusterEvent.Kind.CONTROLLER,
                    "Broker " + after.controllerId().getAsInt() + " became the controller",
                    "The role was vacant");
        }
        for (TopicIdPartition key : delta.partitions())
            before.partition(key)
                    .ifPresent(was -> after.partition(key).ifPresent(now -> findOfPartition(key, was, now)));
    }

    static List<ClusterEvent> eventsOf(MetadataDelta delta, long timeMs) {
        List<ClusterEvent> events = new ArrayList<>();
        new EventFinder(delta)
                .changes.forEach((change, partitions) -> events.add(new ClusterEvent(
                        timeMs,
                        change.kind(),
                        change.text(),
                        change.reason(),
                        change.topic(),
                        partitions.stream().limit(MAX_PARTITIONS_NAMED).toList(),
                        partitions.size())));
        return events;
    }

    private void findOfBroker(int nodeId) {
        BrokersImage was = before.brokers();
        BrokersImage now = after.brokers();
        String broker = "Broker " + nodeId;
        if (was.registration(nodeId).isPresent() && now.registration(nodeId).isEmpty()) {
            boolean isOrderly = was.registration(nodeId).orElseThrow().intent() == BrokerRegistration.Intent.LEAVING;
            add(
                    ClusterEvent.Kind.BROKER,
                    broker + " went down",
                    isOrderly ? "It was shut down" : "Its lease ended: it crashed, froze or lost the metadata store");
        }
        if (!was.isLive(nodeId) && now.isLive(nodeId))
            add(
                    ClusterEvent.Kind.BROKER,
                    broker + " is live",
                    was.admission(nodeId).isPresent() ? "It came back" : "It joined the cluster");
        if (was.isDraining(nodeId) != now.isDraining(nodeId))
            add(
                    ClusterEvent.Kind.BROKER,
                    broker + (now.isDraining(nodeId) ? " is draining" : " takes replicas again"),
                    "An operator asked for it");
    }

    private void findOfPartition(TopicIdPartition key, PartitionState was, PartitionState now) {
        Optional<Reassignment> oldMove = before.reassignment(key);
        Optional<Reassignment> move = after.reassignment(key);
        if (move.isPresent() && !move.equals(oldMove)) {
            add(
                    key,
                    ClusterEvent.Kind.MOVE,
                    "Began to move from " + move.get().original() + " to "
                            + move.get().target(),
                    causeOf(move.get()));
        } else if (move.isEmpty() && oldMove.isPresent()) {
            boolean arrived = now.replicas().equals(oldMove.get().target());
            add(
                    key,
                    ClusterEvent.Kind.MOVE,
                    (arrived ? "Moved to " : "Stopped moving, and is on ") + now.replicas(),
                    causeOf(oldMove.get()));
        } else if (move.isEmpty() && !was.replicas().equals(now.replicas())) {
            add(
                    key,
                    ClusterEvent.Kind.MOVE,
                    "Replicas changed from " + was.replicas() + " to " + now.replicas(),
                    "Nothing had to be copied first");
        }
        for (int nodeId : was.isr()) {
            if (now.isr().contains(nodeId)) continue;
            String reason = troubleOf(key, nodeId, now).orElse("It fell behind the leader, or restarted");
            add(key, ClusterEvent.Kind.ISR, "Broker " + nodeId + " left the ISR", reason);
        }
        for (int nodeId : now.isr()) {
            if (was.isr().contains(nodeId)) continue;
            add(
                    key,
                    ClusterEvent.Kind.ISR,
                    "Broker " + nodeId + " joined the ISR",
                    nodeId == now.leader() ? "It was elected" : "It caught up");
        }
        if (was.leader() != now.leader()) {
            String text = now.hasLeader() ? "Broker " + now.leader() + " became the leader" : "Lost its leader";
            add(key, ClusterEvent.Kind.ELECTION, text, reasonOfElection(key, was, now));
        }
    }

    private String reasonOfElection(TopicIdPartition key, PartitionState was, PartitionState now) {
        if (now.hasLeader() && !was.dependsOn(now.leader()))
            return "Unclean election: no replica with every record was live, so records may be lost";
        if (!was.hasLeader()) return "The partition had no leader";
        return troubleOf(key, was.leader(), now)
                .orElse(
                        now.leader() == now.replicas().get(0) && now.isr().contains(was.leader())
                                ? "It is the preferred leader"
                                : "Broker " + was.leader() + " gave up the lead, or restarted");
    }

    private Optional<String> troubleOf(TopicIdPartition key, int nodeId, PartitionState now) {
        String broker = "Broker " + nodeId;
        BrokerRegistration registration = after.brokers().registration(nodeId).orElse(null);
        if (registration == null) return Optional.of(broker + " is down");
        if (registration.intent() == BrokerRegistration.Intent.LEAVING)
            return Optional.of(broker + " is shutting down");
        if (!after.brokers().isLive(nodeId)) return Optional.of(broker + " restarted");
        if (!now.replicas().contains(nodeId)) return Optional.of("The partition moved off broker " + nodeId);
        return after.faults(key)
                .of(nodeId)
                .map(fault -> broker + "'s replica is " + fault.kind().name().toLowerCase(Locale.ROOT));
    }

    private static String causeOf(Reassignment move) {
        return switch (move.cause()) {
            case OPERATOR -> "An operator reassigned it";
            case BALANCE -> "The balancer evens out the brokers";
            case DRAIN -> "A broker is draining";
        };
    }

    private void add(ClusterEvent.Kind kind, String text, String reason) {
        changes.put(new Change(kind, text, reason, null), new TreeSet<>());
    }

    private void add(TopicIdPartition key, ClusterEvent.Kind kind, String text, String reason) {
        String topic = after.topic(key.topicId()).orElseThrow().name();
        changes.computeIfAbsent(new Change(kind, text, reason, topic), first -> new TreeSet<>())
                .add(key.partition());
    }
}
