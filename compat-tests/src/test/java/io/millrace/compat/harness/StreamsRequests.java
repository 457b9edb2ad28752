package io.millrace.compat.harness;

import java.util.List;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.KeyValue;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.Subtopology;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.TopicInfo;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.Topology;

/** Requests of a Streams group's members. */
public final class StreamsRequests {
    private StreamsRequests() {}

    /** The member is the only thread of its process. */
    public static StreamsGroupHeartbeatRequestData join(String group, String member, Subtopology... subtopologies) {
        return heartbeat(group, member, 0)
                .setProcessId("process-" + member)
                .setRebalanceTimeoutMs(60_000)
                .setClientTags(List.of())
                .setTopology(new Topology().setSubtopologies(List.of(subtopologies)))
                .setActiveTasks(List.of())
                .setStandbyTasks(List.of())
                .setWarmupTasks(List.of());
    }

    public static StreamsGroupHeartbeatRequestData heartbeat(String group, String member, int epoch) {
        return new StreamsGroupHeartbeatRequestData()
                .setGroupId(group)
                .setMemberId(member)
                .setMemberEpoch(epoch);
    }

    public static Subtopology reading(String id, String... sources) {
        return new Subtopology().setSubtopologyId(id).setSourceTopics(List.of(sources));
    }

    public static List<TopicInfo> compacted(String name) {
        return List.of(new TopicInfo()
                .setName(name)
                .setTopicConfigs(List.of(new KeyValue().setKey("cleanup.policy").setValue("compact"))));
    }
}
