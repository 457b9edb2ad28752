package io.millrace.compat.groups;

import static io.millrace.compat.harness.Patience.eventually;
import static org.apache.kafka.common.protocol.Errors.FENCED_INSTANCE_ID;
import static org.apache.kafka.common.protocol.Errors.FENCED_MEMBER_EPOCH;
import static org.apache.kafka.common.protocol.Errors.GROUP_ID_NOT_FOUND;
import static org.apache.kafka.common.protocol.Errors.ILLEGAL_GENERATION;
import static org.apache.kafka.common.protocol.Errors.INVALID_REGULAR_EXPRESSION;
import static org.apache.kafka.common.protocol.Errors.INVALID_REQUEST;
import static org.apache.kafka.common.protocol.Errors.NONE;
import static org.apache.kafka.common.protocol.Errors.STALE_MEMBER_EPOCH;
import static org.apache.kafka.common.protocol.Errors.UNKNOWN_MEMBER_ID;
import static org.apache.kafka.common.protocol.Errors.UNKNOWN_TOPIC_ID;
import static org.apache.kafka.common.protocol.Errors.UNKNOWN_TOPIC_OR_PARTITION;
import static org.apache.kafka.common.protocol.Errors.UNRELEASED_INSTANCE_ID;
import static org.apache.kafka.common.protocol.Errors.UNSUPPORTED_ASSIGNOR;
import static org.apache.kafka.common.protocol.Errors.UNSUPPORTED_VERSION;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.Patience;
import io.millrace.compat.harness.RawClient;
import io.millrace.compat.harness.Topic;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ConsumerGroupDescribeRequestData;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.DescribeGroupsResponseData;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupRequestData.MemberIdentity;
import org.apache.kafka.common.message.LeaveGroupResponseData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The answers that a well-behaved client seldom sees, one request at a time. */
@CompatTest
class GroupAnswersTest {
    private final String group = Clients.uniqueName("group");
    private final Topic topic;
    private final RawClient raw;

    GroupAnswersTest(Broker broker, Clients clients) {
        topic = clients.createTopic(2, Map.of());
        Patience.get(clients.admin().listConsumerGroupOffsets(group).all());
        raw = broker.connect();
    }

    @AfterEach
    void disconnect() {
        raw.close();
    }

    @Test
    void aFirstMemberIsAssignedEverythingInEpochTwo() {
        var joined = joinAndAwaitPartitions("a");
        assertThat(joined.memberEpoch()).isEqualTo(2);
        assertThat(joined.heartbeatIntervalMs()).isEqualTo(5_000);

        var described = raw.call(
                        new ConsumerGroupDescribeRequestData()
                                .setGroupIds(List.of(group))
                                .setIncludeAuthorizedOperations(true),
                        1,
                        ConsumerGroupDescribeResponseData.class)
                .groups()
                .get(0);
        assertThat(described.groupState()).isEqualTo("Stable");
        assertThat(described.assignorName()).isEqualTo("uniform");
        assertThat(described.authorizedOperations()).isEqualTo(3400);
        assertThat(described.members().get(0).clientHost()).isEqualTo("/127.0.0.1");
        assertThat(described.members().get(0).subscribedTopicRegex()).isEmpty();
    }

    @Test
    void malformedHeartbeatsAreRefused() {
        assertThat(error(join(""))).isEqualTo(INVALID_REQUEST);
        assertThat(error(join("a").setGroupId(""))).isEqualTo(INVALID_REQUEST);
        assertThat(error(join("a").setInstanceId(""))).isEqualTo(INVALID_REQUEST);
        assertThat(error(join("a").setRebalanceTimeoutMs(-1))).isEqualTo(INVALID_REQUEST);
        assertThat(error(join("a").setTopicPartitions(null))).isEqualTo(INVALID_REQUEST);
        assertThat(error(join("a").setSubscribedTopicNames(null))).isEqualTo(INVALID_REQUEST);
        assertThat(error(beat("a", -2))).isEqualTo(INVALID_REQUEST);
        assertThat(error(beat("a", -3))).isEqualTo(INVALID_REQUEST);
        assertThat(error(beat("a", 1))).isEqualTo(GROUP_ID_NOT_FOUND);
        assertThat(error(beat("a", -1))).isEqualTo(GROUP_ID_NOT_FOUND);
        assertThat(error(join("a").setServerAssignor("mine"))).isEqualTo(UNSUPPORTED_ASSIGNOR);
        assertThat(error(join("a").setSubscribedTopicRegex("["))).isEqualTo(INVALID_REGULAR_EXPRESSION);
    }

    @Test
    void inVersionZeroTheBrokerMakesUpTheMemberId() {
        assertThat(raw.call(join(""), 0, ConsumerGroupHeartbeatResponseData.class)
                        .memberId())
                .hasSize(22);
    }

    @Test
    void strangersAndImpostorsAreFenced() {
        int epoch = send(join("a").setInstanceId("i")).memberEpoch();
        assertThat(error(beat("a", epoch + 5))).isEqualTo(FENCED_MEMBER_EPOCH);
        assertThat(error(beat("b", epoch))).isEqualTo(UNKNOWN_MEMBER_ID);
        assertThat(error(beat("b", epoch).setInstanceId("i"))).isEqualTo(FENCED_INSTANCE_ID);
        assertThat(error(join("b").setInstanceId("i"))).isEqualTo(UNRELEASED_INSTANCE_ID);
        assertThat(send(beat("a", -2).setInstanceId("i")).memberEpoch()).isEqualTo(-2);
    }

    @Test
    void commitsAreCheckedAgainstTheGroupAndTheTopic() {
        assertThat(commit(8, "a", 1, topic.id(), 0)).isEqualTo(ILLEGAL_GENERATION);
        assertThat(commit(9, "a", 1, topic.id(), 0)).isEqualTo(GROUP_ID_NOT_FOUND);

        int epoch = joinAndAwaitPartitions("a").memberEpoch();
        assertThat(commit(10, "a", epoch, topic.id(), 0)).isEqualTo(NONE);
        assertThat(commit(10, "a", epoch - 1, topic.id(), 0)).isEqualTo(STALE_MEMBER_EPOCH);
        assertThat(commit(10, "a", epoch + 1, topic.id(), 0)).isEqualTo(STALE_MEMBER_EPOCH);
        assertThat(commit(10, "", -1, topic.id(), 0)).isEqualTo(UNKNOWN_MEMBER_ID);
        assertThat(commit(8, "a", epoch, topic.id(), 0)).isEqualTo(UNSUPPORTED_VERSION);
        assertThat(commit(10, "a", epoch, topic.id(), 2)).isEqualTo(UNKNOWN_TOPIC_OR_PARTITION);
        assertThat(commit(10, "a", epoch, new Uuid(7, 7), 0)).isEqualTo(UNKNOWN_TOPIC_ID);
    }

    @Test
    void toTheClassicDescriptionAConsumerGroupIsDead() {
        send(join("a"));
        var request = new DescribeGroupsRequestData().setGroups(List.of(group));
        var old =
                raw.call(request, 5, DescribeGroupsResponseData.class).groups().get(0);
        var recent =
                raw.call(request, 6, DescribeGroupsResponseData.class).groups().get(0);

        assertThat(List.of(old.groupState(), recent.groupState())).containsOnly("Dead");
        assertThat(List.of(old.errorCode(), recent.errorCode()))
                .containsExactly(NONE.code(), GROUP_ID_NOT_FOUND.code());
    }

    @Test
    void leavingAGroupThatDoesNotExistFailsForEachMember() {
        var request = new LeaveGroupRequestData()
                .setGroupId(group)
                .setMembers(List.of(new MemberIdentity().setMemberId("a")));
        var left = raw.call(request, 5, LeaveGroupResponseData.class);

        assertThat(left.errorCode()).isZero();
        assertThat(left.members().get(0).errorCode()).isEqualTo(UNKNOWN_MEMBER_ID.code());
    }

    /** Kafka works the assignment out in the background, so its first reply may have none. */
    private ConsumerGroupHeartbeatResponseData joinAndAwaitPartitions(String memberId) {
        return eventually()
                .until(
                        () -> send(join(memberId)),
                        joined -> !joined.assignment().topicPartitions().isEmpty());
    }

    private ConsumerGroupHeartbeatRequestData beat(String memberId, int epoch) {
        return new ConsumerGroupHeartbeatRequestData()
                .setGroupId(group)
                .setMemberId(memberId)
                .setMemberEpoch(epoch);
    }

    private ConsumerGroupHeartbeatRequestData join(String memberId) {
        return beat(memberId, 0)
                .setRebalanceTimeoutMs(60_000)
                .setSubscribedTopicNames(List.of(topic.name()))
                .setTopicPartitions(List.of());
    }

    private ConsumerGroupHeartbeatResponseData send(ConsumerGroupHeartbeatRequestData request) {
        return raw.call(request, 1, ConsumerGroupHeartbeatResponseData.class);
    }

    private Errors error(ConsumerGroupHeartbeatRequestData request) {
        return Errors.forCode(send(request).errorCode());
    }

    private Errors commit(int version, String memberId, int epoch, Uuid topicId, int partition) {
        var offsets = new OffsetCommitRequestTopic()
                .setName(topic.name())
                .setTopicId(topicId)
                .setPartitions(List.of(new OffsetCommitRequestPartition().setPartitionIndex(partition)));
        var request = new OffsetCommitRequestData()
                .setGroupId(group)
                .setMemberId(memberId)
                .setGenerationIdOrMemberEpoch(epoch)
                .setTopics(List.of(offsets));
        var response = raw.call(request, version, OffsetCommitResponseData.class);
        return Errors.forCode(response.topics().get(0).partitions().get(0).errorCode());
    }
}
