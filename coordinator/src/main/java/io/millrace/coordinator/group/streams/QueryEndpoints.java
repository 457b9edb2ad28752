package io.millrace.coordinator.group.streams;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.coordinator.group.record.StreamsMemberMetadata;
import io.millrace.coordinator.group.record.Task;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.zip.CRC32C;
import org.apache.kafka.common.message.StreamsGroupHeartbeatResponseData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatResponseData.EndpointToPartitions;

/**
 * Which instance serves which partitions, for interactive queries.
 *
 * @param epoch a checksum of the list, or 0 if that is empty. Members only compare it, and unlike a counter it means the
 *     same to the next coordinator
 */
record QueryEndpoints(int epoch, List<EndpointToPartitions> endpoints) {
    static QueryEndpoints of(StreamsState state, TopologyPlan plan) {
        if (!state.hasEndpoints()) return new QueryEndpoints(0, List.of());
        List<EndpointToPartitions> endpoints = new ArrayList<>();
        var checksum = new CRC32C();
        for (StreamsMember member : state.members()) {
            StreamsMemberMetadata.UserEndpoint endpoint = member.metadata().endpoint();
            if (endpoint == null) continue;
            var entry = new EndpointToPartitions()
                    .setUserEndpoint(new StreamsGroupHeartbeatResponseData.Endpoint()
                            .setHost(endpoint.host())
                            .setPort(endpoint.port()))
                    .setActivePartitions(partitions(member, Task.Role.ACTIVE, plan))
                    .setStandbyPartitions(partitions(member, Task.Role.STANDBY, plan));
            endpoints.add(entry);
            checksum.update(entry.toString().getBytes(UTF_8));
        }
        return new QueryEndpoints(1 + (int) (checksum.getValue() % Integer.MAX_VALUE), endpoints);
    }

    private static List<StreamsGroupHeartbeatResponseData.TopicPartition> partitions(
            StreamsMember member, Task.Role role, TopologyPlan plan) {
        SortedMap<String, List<Integer>> byTopic = new TreeMap<>();
        member.assignment().assigned().keySet().stream()
                .filter(task -> task.role() == role)
                .map(Task::id)
                .sorted()
                .forEach(id -> plan.inputsOf(id)
                        .forEach(topic -> byTopic.computeIfAbsent(topic, first -> new ArrayList<>())
                                .add(id.partition())));
        return byTopic.entrySet().stream()
                .map(each -> new StreamsGroupHeartbeatResponseData.TopicPartition()
                        .setTopic(each.getKey())
                        .setPartitions(each.getValue()))
                .toList();
    }
}
