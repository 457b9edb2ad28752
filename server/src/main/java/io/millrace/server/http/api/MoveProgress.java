package io.millrace.server.http.api;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.Reassignment;
import io.millrace.coordinator.metadata.record.ReplicaFault;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.LogQueries;
import io.millrace.server.common.Futures;
import io.millrace.server.config.ThrottleSettings;
import io.millrace.server.http.reply.JsonObject;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;

/** How far moves have come, and what each waits for. */
record MoveProgress(ClusterClient client, ThrottleSettings throttles) {
    private static final Duration SIZES_TIMEOUT = Duration.ofSeconds(2);

    /** @param stuck whether it waits for something other than copying */
    private record Wait(boolean stuck, String reason) {}

    CompletableFuture<List<JsonObject>> describe(Map<TopicIdPartition, Reassignment> moves, MetadataImage image) {
        Map<Integer, List<TopicPartition>> byBroker = new HashMap<>();
        moves.keySet()
                .forEach(key -> image.partition(key)
                        .orElseThrow()
                        .replicas()
                        .forEach(nodeId -> byBroker.computeIfAbsent(nodeId, first -> new ArrayList<>())
                                .add(nameOf(key, image))));
        Map<Integer, Map<TopicPartition, Long>> sizes = new HashMap<>();
        return Futures.forEach(
                        byBroker,
                        (nodeId, partitions) -> client.orElseAfter(
                                        SIZES_TIMEOUT, new LogQueries(client).sizesOn(nodeId, partitions), Map.of())
                                .thenAccept(found -> sizes.put(nodeId, found)))
                .thenApply(answered -> moves.entrySet().stream()
                        .map(move -> describe(move.getKey(), move.getValue(), image, sizes))
                        .toList());
    }

    private JsonObject describe(
            TopicIdPartition key,
            Reassignment move,
            MetadataImage image,
            Map<Integer, Map<TopicPartition, Long>> sizes) {
        TopicPartition partition = nameOf(key, image);
        PartitionState state = image.partition(key).orElseThrow();
        List<Integer> copying = move.adding().stream()
                .filter(nodeId -> !state.isr().contains(nodeId))
                .toList();
        Function<Integer, Optional<Long>> sizeOn = nodeId ->
                Optional.ofNullable(sizes.getOrDefault(nodeId, Map.of()).get(partition));
        List<Optional<Long>> copies = (copying.isEmpty() ? List.of(state.leader()) : copying)
                .stream().map(sizeOn).toList();
        Wait wait = waitOf(key, move, state, copying, image);
        return JsonObject.of("topic", partition.topic())
                .with("partition", key.partition())
                .with("from", move.original())
                .with("to", move.target())
                .with("copying", copying)
                .with("cause", move.cause().name().toLowerCase(Locale.ROOT))
                .with("size_bytes", sizeOn.apply(state.leader()).orElse(null))
                .with(
                        "copied_bytes",
                        copies.contains(Optional.empty())
                                ? null
                                : copies.stream()
                                        .mapToLong(Optional::orElseThrow)
                                        .min()
                                        .orElseThrow())
                .with("stuck", wait.stuck())
                .with("reason", wait.reason());
    }

    private Wait waitOf(
            TopicIdPartition key, Reassignment move, PartitionState state, List<Integer> copying, MetadataImage image) {
        if (image.brokers().registration(state.leader()).isEmpty())
            return new Wait(
                    true,
                    "The partition has no leader to be copied from. Start one of the brokers " + move.original() + ".");
        for (int nodeId : copying.isEmpty() ? move.target() : move.adding()) {
            if (!image.brokers().isLive(nodeId))
                return new Wait(true, "Broker " + nodeId + " is not running. Start it, or reassign the partition.");
            ReplicaFault fault = image.faults(key).of(nodeId).orElse(null);
            if (fault != null)
                return new Wait(
                        true,
                        "Broker " + nodeId + "'s replica is "
                                + fault.kind().name().toLowerCase(Locale.ROOT) + ". Its log has the cause.");
        }
        if (!copying.isEmpty())
            return new Wait(false, "Copying" + throttleOf(key, move, copying.get(0), state.leader(), image) + ".");
        if (image.controllerId().isEmpty()) return new Wait(true, "No broker is the controller, which ends moves.");
        List<Integer> behind = move.target().stream()
                .filter(nodeId -> !state.isr().contains(nodeId))
                .toList();
        return behind.isEmpty()
                ? new Wait(false, "Finishing.")
                : new Wait(
                        true,
                        "The old replicas stay until enough for min.insync.replicas are in sync. The brokers " + behind
                                + " are not.");
    }

    private String throttleOf(TopicIdPartition key, Reassignment move, int follower, int leader, MetadataImage image) {
        return throttles.ofMove(image, key, move.cause(), follower, leader).entrySet().stream()
                .map(rate -> String.format(
                        Locale.ROOT, ", held to %,d bytes a second by %s", rate.getValue(), rate.getKey()))
                .collect(Collectors.joining());
    }

    private static TopicPartition nameOf(TopicIdPartition key, MetadataImage image) {
        return new TopicPartition(image.topic(key.topicId()).orElseThrow().name(), key.partition());
    }
}
