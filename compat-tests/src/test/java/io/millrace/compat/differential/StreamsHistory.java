package io.millrace.compat.differential;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static io.millrace.compat.harness.StreamsRequests.compacted;
import static io.millrace.compat.harness.StreamsRequests.heartbeat;
import static io.millrace.compat.harness.StreamsRequests.reading;

import io.millrace.compat.differential.Side.Answer;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Requests;
import io.millrace.compat.harness.StreamsRequests;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.StreamsGroupDescribeRequestData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.CopartitionGroup;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.Endpoint;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.Subtopology;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.TopicInfo;
import org.apache.kafka.common.message.StreamsGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.ApiMessage;

/** The life of a Streams group, and the joins that are refused or held up. Only one assignment fits each step. */
final class StreamsHistory {
    private static final String GROUP = "streams-history";
    private static final String WIDE = "streams-wide";
    private static final String NARROW = "streams-narrow";
    private static final String SHUFFLED = "streams-shuffled";
    private static final String CHANGELOG = "streams-changelog";

    private final Clients clients;
    private final Conversation broker;
    private final Map<String, StreamsGroupHeartbeatRequestData> nextHeartbeats = new HashMap<>();

    private StreamsHistory(Clients clients, Conversation broker) {
        this.clients = clients;
        this.broker = broker;
    }

    static List<Answer> play(Cluster cluster) {
        cluster.clients().createTopic(new NewTopic(WIDE, 3, (short) 1));
        cluster.clients().createTopic(new NewTopic(NARROW, 1, (short) 1));
        try (var broker = new Conversation(cluster.broker(1))) {
            var history = new StreamsHistory(cluster.clients(), broker);
            broker.ask(new FindCoordinatorRequestData().setCoordinatorKeys(List.of(GROUP)), 6, ApiMessage.class);
            history.refusals();
            history.internalTopics();
            history.life();
            return broker.answers();
        }
    }

    private void refusals() {
        send(join("refused", "", reading("0", WIDE)));
        send(join("refused", "a", reading("0", WIDE)).setTopology(null));
        send(join("refused", "a", reading("0", WIDE)).setStandbyTasks(null));
        send(join("refused", "a", reading("0", WIDE)).setRebalanceTimeoutMs(-1));
        send(join("refused", "a", reading("0", WIDE)).setMemberEpoch(1));
        send(join("refused", "a", reading("0").setSourceTopicRegex(List.of("streams.*"))));
        send(join("refused", "a", reading("0", "__consumer_offsets")));
        send(join("refused", "a", reading("0", "no such name")));
        send(join(
                "refused",
                "a",
                reading("0", WIDE)
                        .setStateChangelogTopics(
                                List.of(new TopicInfo().setName(CHANGELOG).setPartitions(3)))));
        send(heartbeat("refused", "a", -2));
        send(heartbeat("refused", "a", -1));
        describe("refused");

        send(join(assigningAtOnce("sourceless"), "a", reading("0", "absent")));
        describe("sourceless");
        send(join(
                assigningAtOnce("uneven"),
                "a",
                reading("0", NARROW, WIDE)
                        .setCopartitionGroups(
                                List.of(new CopartitionGroup().setSourceTopics(List.of((short) 0, (short) 1))))));
        describe("uneven");
    }

    /** The repartition topic is written by one task, and joined with a topic of three partitions. */
    private void internalTopics() {
        var first = List.of((short) 0);
        send(join(
                assigningAtOnce("joining"),
                "a",
                reading("0", NARROW).setRepartitionSinkTopics(List.of(SHUFFLED)),
                reading("1", WIDE)
                        .setRepartitionSourceTopics(List.of(new TopicInfo().setName(SHUFFLED)))
                        .setStateChangelogTopics(compacted(CHANGELOG))
                        .setCopartitionGroups(List.of(
                                new CopartitionGroup().setSourceTopics(first).setRepartitionSourceTopics(first)))));
        eventually().until(() -> get(clients.admin().listTopics().names()).containsAll(List.of(SHUFFLED, CHANGELOG)));
        broker.askUntil(
                nextHeartbeats.get("a"),
                1,
                StreamsGroupHeartbeatResponseData.class,
                reply -> reply.status().isEmpty());
        for (String topic : List.of(SHUFFLED, CHANGELOG)) broker.ask(Requests.metadata(topic), 12, ApiMessage.class);
        describe("joining");
    }

    private void life() {
        var subtopology = reading("0", NARROW).setStateChangelogTopics(compacted(NARROW));
        assigningAtOnce(GROUP);
        commit("", -1);
        send(join(GROUP, "a", subtopology)
                .setInstanceId("one")
                .setUserEndpoint(new Endpoint().setHost("a.example").setPort(40_000)));
        beat("a");
        send(join(GROUP, "twin", subtopology).setInstanceId("one"));
        send(join(GROUP, "changed", reading("0", WIDE)));
        send(join(GROUP, "b", subtopology));
        beat("a");
        beat("b");
        describe(GROUP);
        int epoch = nextHeartbeats.get("a").memberEpoch();
        for (int sent = epoch - 2; sent <= epoch + 1; sent++) commit("a", sent);
        commit("b", epoch - 1);
        commit("stranger", epoch);
        commit("", -1);
        send(heartbeat(GROUP, "b", epoch + 1));
        send(heartbeat(GROUP, "stranger", epoch));
        broker.ask(new DeleteGroupsRequestData().setGroupsNames(List.of(GROUP)), 2, ApiMessage.class);

        send(heartbeat(GROUP, "a", -2).setInstanceId("one"));
        send(join(GROUP, "c", subtopology).setInstanceId("one").setProcessId("process-a"));
        send(heartbeat(GROUP, "a", epoch).setInstanceId("one"));
        send(heartbeat(GROUP, "c", -1).setInstanceId("one").setShutdownApplication(true));
        beat("b");
        send(heartbeat(GROUP, "b", -1));
        describe(GROUP);
        commit("", -1);
        broker.ask(new DeleteGroupsRequestData().setGroupsNames(List.of(GROUP)), 2, ApiMessage.class);
        describe(GROUP);
    }

    private static StreamsGroupHeartbeatRequestData join(String group, String member, Subtopology... subtopologies) {
        return StreamsRequests.join(group, member, subtopologies);
    }

    private void beat(String member) {
        send(nextHeartbeats.get(member));
    }

    private void send(StreamsGroupHeartbeatRequestData request) {
        var reply = broker.ask(request, 1, StreamsGroupHeartbeatResponseData.class);
        if (reply.errorCode() != 0) return;
        nextHeartbeats.put(
                request.memberId(),
                heartbeat(request.groupId(), request.memberId(), reply.memberEpoch())
                        .setInstanceId(request.instanceId())
                        .setEndpointInformationEpoch(reply.endpointInformationEpoch()));
    }

    private void describe(String group) {
        broker.ask(
                new StreamsGroupDescribeRequestData()
                        .setGroupIds(List.of(group))
                        .setIncludeAuthorizedOperations(true)
                        .setIncludeTopologyDescription(true),
                1,
                ApiMessage.class);
    }

    private void commit(String member, int epoch) {
        var offsets = new OffsetCommitRequestTopic()
                .setName(NARROW)
                .setPartitions(List.of(new OffsetCommitRequestPartition().setCommittedOffset(1)));
        broker.ask(
                new OffsetCommitRequestData()
                        .setGroupId(GROUP)
                        .setMemberId(member)
                        .setGenerationIdOrMemberEpoch(epoch)
                        .setTopics(List.of(offsets)),
                9,
                ApiMessage.class);
    }

    private String assigningAtOnce(String group) {
        clients.alterGroup(group, Map.of("streams.assignment.interval.ms", "0", "streams.num.standby.replicas", "1"));
        return group;
    }
}
