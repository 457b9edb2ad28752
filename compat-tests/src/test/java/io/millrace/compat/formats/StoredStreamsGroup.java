package io.millrace.compat.formats;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static io.millrace.compat.harness.StreamsRequests.compacted;
import static io.millrace.compat.harness.StreamsRequests.heartbeat;
import static io.millrace.compat.harness.StreamsRequests.reading;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.StreamsRequests;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.Endpoint;
import org.apache.kafka.common.message.StreamsGroupHeartbeatResponseData;

/** A Streams group with a changelog, and two members that each have one active task and one standby. */
record StoredStreamsGroup(Cluster cluster) {
    private static final String GROUP = "counting";

    void write() {
        Clients clients = cluster.clients();
        clients.createTopic(new NewTopic("clicks", 2, (short) 1));
        clients.alterGroup(GROUP, Map.of("streams.num.standby.replicas", "1"));
        get(clients.admin()
                .alterStreamsGroupOffsets(
                        GROUP, Map.of(new TopicPartition("clicks", 0), new OffsetAndMetadata(0, "start")))
                .all());
        var subtopology = reading("0", "clicks").setStateChangelogTopics(compacted("counting-changelog"));
        // A member may repeat its join, and so needs to keep no epoch.
        eventually()
                .until(() -> Stream.of("a", "b")
                                .map(member -> send(StreamsRequests.join(GROUP, member, subtopology)
                                        .setUserEndpoint(
                                                new Endpoint().setHost(member).setPort(80))))
                                .filter(reply -> reply.standbyTasks().size() == 1)
                                .count()
                        == 2);
    }

    void check() {
        Admin admin = cluster.clients().admin();
        var group = get(admin.describeStreamsGroups(List.of(GROUP)).all()).get(GROUP);
        assertThat(group.groupState().toString()).isEqualTo("Stable");
        assertThat(group.subtopologies()
                        .iterator()
                        .next()
                        .stateChangelogTopics()
                        .get("counting-changelog")
                        .topicConfigs())
                .isEqualTo(Map.of("cleanup.policy", "compact"));
        assertThat(group.members())
                .extracting(member -> member.userEndpoint().orElseThrow().host() + " "
                        + member.assignment().activeTasks().get(0).partitions()
                        + member.assignment().standbyTasks().get(0).partitions())
                .containsExactlyInAnyOrder("a [0][1]", "b [1][0]");
        assertThat(get(admin.listConsumerGroupOffsets(GROUP).partitionsToOffsetAndMetadata()))
                .containsValue(new OffsetAndMetadata(0, "start"));
        assertThat(send(heartbeat(GROUP, "a", group.groupEpoch())).memberEpoch())
                .as("the member goes on, and nothing is reassigned")
                .isEqualTo(group.groupEpoch());
    }

    private StreamsGroupHeartbeatResponseData send(StreamsGroupHeartbeatRequestData request) {
        try (var client = cluster.broker(1).connect()) {
            return client.call(request, 1, StreamsGroupHeartbeatResponseData.class);
        }
    }
}
