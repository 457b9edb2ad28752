package io.millrace.compat.protocol;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.DescribeGroupsResponseData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponsePartition;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

class GroupProtocolTest extends OnePartition {
    private final String group = uniqueName("group");

    @Test
    void aFollowerThatSyncsBeforeTheLeaderIsHeldAndThenGetsItsOwnBytes() {
        byte[] forLeader = {1};
        byte[] forFollower = {0, -1, -128, 0};
        try (var leader = stableMember();
                var follower = new RawMember(broker, group)) {
            var joining = follower.beginJoin();
            eventually().until(() -> leader.heartbeat() == Errors.REBALANCE_IN_PROGRESS);
            assertThat(leader.join().members()).hasSize(2);
            assertThat(follower.joined(joining).members()).isEmpty();

            var held = follower.beginSync(Map.of());
            assertThat(describe().groupState()).isEqualTo("CompletingRebalance");
            var synced = leader.sync(Map.of(leader.id(), forLeader, follower.id(), forFollower));

            assertThat(synced.assignment()).isEqualTo(forLeader);
            assertThat(follower.client()
                            .receive(held, SyncGroupResponseData.class)
                            .assignment())
                    .isEqualTo(forFollower);
        }
    }

    @Test
    void aMemberWithNoAssignmentIsDescribedWithEmptyBytes() {
        try (var member = stableMember()) {
            var described = describe();

            assertThat(described.groupState()).isEqualTo("Stable");
            assertThat(described.protocolType()).isEqualTo("opaque");
            assertThat(described.members()).singleElement().satisfies(only -> {
                assertThat(only.memberId()).isEqualTo(member.id());
                assertThat(only.memberAssignment()).isEmpty();
            });
        }
    }

    @Test
    void aCommitFromAnEarlierGenerationOrAStrangerIsRefused() {
        try (var member = stableMember()) {
            var stale = member.commitRequest(topic, 5, 0);
            member.join();
            member.sync(Map.of());

            assertThat(commit(stale)).isEqualTo(Errors.ILLEGAL_GENERATION);
            assertThat(commit(member.commitRequest(topic, 5, 0).setMemberId("stranger")))
                    .isEqualTo(Errors.UNKNOWN_MEMBER_ID);
            assertThat(committed().committedOffset()).isEqualTo(-1);
        }
    }

    @Test
    void aCommitByTopicIdIsReadBackByName() {
        try (var member = stableMember()) {
            assertThat(commit(member.commitRequest(topic, 5, 3))).isEqualTo(Errors.NONE);

            assertThat(committed().committedOffset()).isEqualTo(5);
            assertThat(committed().committedLeaderEpoch()).isEqualTo(3);
        }
    }

    private RawMember stableMember() {
        var member = new RawMember(broker, group);
        member.join();
        member.sync(Map.of());
        return member;
    }

    private Errors commit(OffsetCommitRequestData request) {
        var reply = client.call(request, 10, OffsetCommitResponseData.class);
        return Errors.forCode(reply.topics().get(0).partitions().get(0).errorCode());
    }

    private OffsetFetchResponsePartition committed() {
        var reply = client.call(RawMember.offsetFetchRequest(group, topic, 7), 7, OffsetFetchResponseData.class);
        return reply.topics().get(0).partitions().get(0);
    }

    private DescribeGroupsResponseData.DescribedGroup describe() {
        var request = new DescribeGroupsRequestData().setGroups(List.of(group));
        return client.call(request, 6, DescribeGroupsResponseData.class)
                .groups()
                .get(0);
    }
}
