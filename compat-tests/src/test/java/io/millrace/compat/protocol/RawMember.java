package io.millrace.compat.protocol;

import static io.millrace.compat.harness.Patience.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.RawClient;
import io.millrace.compat.harness.Topic;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData.JoinGroupRequestProtocol;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupRequestData.MemberIdentity;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopic;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopics;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData.SyncGroupRequestAssignment;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;

/** A member of a classic group on a lone broker, moved one request at a time. */
final class RawMember implements AutoCloseable {
    private static final int JOIN_VERSION = 9;
    private static final int SYNC_VERSION = 5;

    private final RawClient client;
    private final String group;
    private String id = "";
    private int generation = -1;

    /** Returns once the coordinator has given this member an id. */
    RawMember(Broker broker, String group) {
        client = broker.connect();
        this.group = group;
        id = eventually()
                .until(this::askForId, reply -> reply.errorCode() == Errors.MEMBER_ID_REQUIRED.code())
                .memberId();
    }

    String id() {
        return id;
    }

    RawClient client() {
        return client;
    }

    JoinGroupResponseData join() {
        return joined(beginJoin());
    }

    RawClient.Sent beginJoin() {
        return client.send(joinRequest(), JOIN_VERSION);
    }

    JoinGroupResponseData joined(RawClient.Sent sent) {
        var reply = client.receive(sent, JoinGroupResponseData.class);
        assertThat(Errors.forCode(reply.errorCode())).isEqualTo(Errors.NONE);
        generation = reply.generationId();
        return reply;
    }

    SyncGroupResponseData sync(Map<String, byte[]> assignments) {
        return client.receive(beginSync(assignments), SyncGroupResponseData.class);
    }

    RawClient.Sent beginSync(Map<String, byte[]> assignments) {
        return client.send(syncRequest(assignments), SYNC_VERSION);
    }

    Errors heartbeat() {
        return Errors.forCode(
                client.call(heartbeatRequest(), 4, HeartbeatResponseData.class).errorCode());
    }

    JoinGroupRequestData joinRequest() {
        var request = new JoinGroupRequestData()
                .setGroupId(group)
                .setMemberId(id)
                .setSessionTimeoutMs(60_000)
                .setRebalanceTimeoutMs(60_000)
                .setProtocolType("opaque");
        request.protocols().add(new JoinGroupRequestProtocol().setName("any").setMetadata(id.getBytes(UTF_8)));
        return request;
    }

    SyncGroupRequestData syncRequest(Map<String, byte[]> assignments) {
        var request = new SyncGroupRequestData()
                .setGroupId(group)
                .setMemberId(id)
                .setGenerationId(generation)
                .setProtocolType("opaque")
                .setProtocolName("any");
        assignments.forEach((member, bytes) -> request.assignments()
                .add(new SyncGroupRequestAssignment().setMemberId(member).setAssignment(bytes)));
        return request;
    }

    HeartbeatRequestData heartbeatRequest() {
        return new HeartbeatRequestData().setGroupId(group).setMemberId(id).setGenerationId(generation);
    }

    LeaveGroupRequestData leaveRequest(int version) {
        var request = new LeaveGroupRequestData().setGroupId(group);
        return version < 3
                ? request.setMemberId(id)
                : request.setMembers(List.of(new MemberIdentity().setMemberId(id)));
    }

    OffsetCommitRequestData commitRequest(Topic topic, long offset, int leaderEpoch) {
        var partition =
                new OffsetCommitRequestPartition().setCommittedOffset(offset).setCommittedLeaderEpoch(leaderEpoch);
        return new OffsetCommitRequestData()
                .setGroupId(group)
                .setMemberId(id)
                .setGenerationIdOrMemberEpoch(generation)
                .setTopics(List.of(new OffsetCommitRequestTopic()
                        .setName(topic.name())
                        .setTopicId(topic.id())
                        .setPartitions(List.of(partition))));
    }

    static OffsetFetchRequestData offsetFetchRequest(String group, Topic topic, int version) {
        if (version < 8) {
            var wanted = new OffsetFetchRequestTopic().setName(topic.name()).setPartitionIndexes(List.of(0));
            return new OffsetFetchRequestData().setGroupId(group).setTopics(List.of(wanted));
        }
        var wanted = new OffsetFetchRequestTopics()
                .setName(topic.name())
                .setTopicId(topic.id())
                .setPartitionIndexes(List.of(0));
        return new OffsetFetchRequestData()
                .setGroups(
                        List.of(new OffsetFetchRequestGroup().setGroupId(group).setTopics(List.of(wanted))));
    }

    @Override
    public void close() {
        client.close();
    }

    private JoinGroupResponseData askForId() {
        client.call(new FindCoordinatorRequestData().setKey(group), 3, FindCoordinatorResponseData.class);
        return client.call(joinRequest(), JOIN_VERSION, JoinGroupResponseData.class);
    }
}
