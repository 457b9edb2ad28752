package io.millrace.coordinator.group;

import static io.millrace.coordinator.group.ClassicClient.REBALANCE_SECONDS;
import static io.millrace.coordinator.group.ClassicClient.SESSION_SECONDS;
import static io.millrace.coordinator.group.ClassicClient.stabilize;
import static io.millrace.coordinator.group.Scenario.GROUP;
import static io.millrace.coordinator.group.Scenario.ORDERS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.kafka.common.protocol.Errors.COORDINATOR_NOT_AVAILABLE;
import static org.apache.kafka.common.protocol.Errors.FENCED_INSTANCE_ID;
import static org.apache.kafka.common.protocol.Errors.GROUP_MAX_SIZE_REACHED;
import static org.apache.kafka.common.protocol.Errors.ILLEGAL_GENERATION;
import static org.apache.kafka.common.protocol.Errors.INCONSISTENT_GROUP_PROTOCOL;
import static org.apache.kafka.common.protocol.Errors.MEMBER_ID_REQUIRED;
import static org.apache.kafka.common.protocol.Errors.MESSAGE_TOO_LARGE;
import static org.apache.kafka.common.protocol.Errors.NONE;
import static org.apache.kafka.common.protocol.Errors.NOT_COORDINATOR;
import static org.apache.kafka.common.protocol.Errors.REBALANCE_IN_PROGRESS;
import static org.apache.kafka.common.protocol.Errors.UNKNOWN_MEMBER_ID;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.acl.DescribableTopics;
import io.millrace.coordinator.group.model.GroupCaller;
import io.millrace.coordinator.group.model.GroupSettings;
import io.millrace.coordinator.group.model.JoinRequest;
import io.millrace.coordinator.group.model.StreamsSettings;
import io.millrace.coordinator.group.record.MemberProtocol;
import io.millrace.coordinator.group.record.OpaqueBytes;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.message.DescribeGroupsResponseData.DescribedGroup;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

@SuppressWarnings("FutureReturnValueIgnored") // a story reads only the replies that it is about
class ClassicGroupTest {
    private Scenario group = new Scenario();
    private ClassicClient a = client("a");
    private ClassicClient b = client("b");

    @Test
    void aLoneMemberIsGivenAnIdAndThenLeadsAtOnce() {
        assertThat(group.answer(a.joinOnce()).errorCode()).isEqualTo(MEMBER_ID_REQUIRED.code());
        var joined = group.answer(a.joinOnce());

        assertThat(joined.generationId()).isEqualTo(1);
        assertThat(joined.leader()).isEqualTo(a.id).startsWith("a-");
        assertThat(joined.members())
                .singleElement()
                .satisfies(
                        member -> assertThat(member.metadata()).asString(UTF_8).isEqualTo("a default"));
    }

    @Test
    void anOldClientJoinsInOneRequest() {
        a.version = 3;
        assertThat(group.answer(a.joinOnce()).generationId()).isEqualTo(1);
    }

    @Test
    void theInitialDelayGathersMembersIntoOneGeneration() {
        limits(new GroupSettings.Classic(0, 60_000, 3_000, 10), 1000);
        var first = a.join();
        group.advanceSeconds(2);
        b.join();
        group.advanceSeconds(2);
        assertThat(first).isNotDone();

        group.advanceSeconds(1);
        assertThat(group.answer(first).members()).hasSize(2);
        assertThat(List.of(a.generation, b.generation)).containsOnly(1);
    }

    @Test
    void byDefaultMembersThatStartTogetherShareTheFirstGeneration() {
        limits(GroupSettings.defaults().classic(), 1000);
        var first = a.join();
        group.time.advance(Duration.ofMillis(240));
        b.join();
        group.time.advance(Duration.ofMillis(250));

        assertThat(group.answer(first).members()).hasSize(2);
        assertThat(List.of(a.generation, b.generation)).containsOnly(1);
    }

    @Test
    void byDefaultALoneMemberWaitsAQuarterOfASecondAndOnlyOnce() {
        limits(GroupSettings.defaults().classic(), 1000);
        var first = a.join();
        group.time.advance(Duration.ofMillis(250));
        assertThat(group.answer(first).generationId()).isEqualTo(1);

        a.lead(a);
        assertThat(group.answer(a.join()).generationId()).isEqualTo(2);
    }

    @Test
    void aFollowerThatSyncsFirstIsHeldUntilTheAssignmentIsCommitted() {
        stabilize(a);
        var joined = b.join();
        assertThat(a.heartbeat()).isEqualTo(REBALANCE_IN_PROGRESS);
        a.join();
        assertThat(group.answer(joined).members()).isEmpty();

        var synced = b.sync(Map.of());
        group.journal.stall();
        a.lead(a, b);
        assertThat(synced).isNotDone();
        group.journal.resume();
        assertThat(group.answer(synced).assignment()).asString(UTF_8).isEqualTo("b");
    }

    @Test
    void aMemberThatTheLeaderLeftOutHasEmptyBytes() {
        a.join();
        a.sync(Map.of());
        assertThat(a.assignment()).isEmpty();
        assertThat(described().members().get(0).memberAssignment()).isNotNull().isEmpty();
    }

    @Test
    void theProtocolIsTheSharedOneThatMostPrefer() {
        var c = client("c").offering("private", "y", "x");
        stabilize(a.offering("x", "y"), b.offering("y", "x"), c);
        assertThat(described().protocolData()).isEqualTo("y");

        assertThat(client("d").offering("private").joinError()).isEqualTo(INCONSISTENT_GROUP_PROTOCOL);
        var consumer = client("e").offering("y");
        consumer.protocolType = "consumer";
        assertThat(consumer.joinError()).isEqualTo(INCONSISTENT_GROUP_PROTOCOL);
        assertThat(a.heartbeat()).isEqualTo(NONE);
    }

    @Test
    void onlyALeaderOrAChangedMemberRebalancesByRejoining() {
        stabilize(a, b);
        assertThat(group.answer(b.join()).generationId()).isEqualTo(a.generation);
        assertThat(a.heartbeat()).isEqualTo(NONE);

        assertThat(b.offering("default", "other").join()).isNotDone();
        a.join();
        a.lead(a, b);
        assertThat(a.join()).isNotDone();
        assertThat(b.heartbeat()).isEqualTo(REBALANCE_IN_PROGRESS);
    }

    @Test
    void aSilentMemberIsDroppedAndTheSurvivorLeads() {
        stabilize(a, b);
        group.advanceSeconds(SESSION_SECONDS - 1);
        assertThat(b.heartbeat()).isEqualTo(NONE);
        group.advanceSeconds(1);

        assertThat(a.heartbeat()).isEqualTo(UNKNOWN_MEMBER_ID);
        assertThat(b.heartbeat()).isEqualTo(REBALANCE_IN_PROGRESS);
        assertThat(group.answer(b.join()).leader()).isEqualTo(b.id);
    }

    @Test
    void aMemberThatBeatsButDoesNotRejoinIsDroppedAtTheRebalanceTimeout() {
        stabilize(a);
        var joined = b.join();
        beatFor(REBALANCE_SECONDS, a);

        assertThat(group.answer(joined).members()).hasSize(1);
        assertThat(a.heartbeat()).isEqualTo(UNKNOWN_MEMBER_ID);
    }

    @Test
    void aLeaderThatNeverAssignsIsDroppedAndItsFollowerSetFree() {
        a.join();
        b.join();
        a.join();
        var synced = b.sync(Map.of());
        beatFor(REBALANCE_SECONDS, a);

        assertThat(group.answer(synced).errorCode()).isEqualTo(REBALANCE_IN_PROGRESS.code());
        assertThat(a.heartbeat()).isEqualTo(UNKNOWN_MEMBER_ID);
    }

    @Test
    void anIdThatNeverComesBackDelaysARebalanceByOneSession() {
        b.joinOnce();
        var joined = a.join();
        assertThat(joined).isNotDone();
        group.advanceSeconds(SESSION_SECONDS);

        assertThat(group.answer(joined).members()).hasSize(1);
        assertThat(b.joinError()).isEqualTo(UNKNOWN_MEMBER_ID);
    }

    @Test
    void theLastToLeaveEmptiesTheGroupForGood() {
        stabilize(a);
        assertThat(a.leave()).isEqualTo(NONE);
        assertThat(a.leave()).isEqualTo(UNKNOWN_MEMBER_ID);
        group.compactAndFailOver();

        assertThat(group.state()).isEqualTo("classic Empty");
        assertThat(group.answer(b.join()).generationId()).isEqualTo(3);
    }

    @Test
    void aStaticMemberRestartsUnnoticedAndFencesItsLastRun() {
        stabilize(a, b.asInstance("i"));
        var again = client("b2").asInstance("i");
        assertThat(group.answer(again.join()).generationId()).isEqualTo(a.generation);
        group.failOver();

        assertThat(again.assignment()).isEqualTo("b");
        assertThat(a.heartbeat()).isEqualTo(NONE);
        assertThat(b.heartbeat()).isEqualTo(FENCED_INSTANCE_ID);
        assertThat(group.commit(b.committer(), ORDERS, 0, 1)).isEqualTo(FENCED_INSTANCE_ID);
    }

    @Test
    void aStaticMemberThatRestartsInMidRebalanceIsNotFencedByAFailover() {
        stabilize(a, b.asInstance("i"));
        a.join();
        var again = client("b2").asInstance("i");
        assertThat(again.joinError()).isEqualTo(NONE);
        group.failOver();

        assertThat(again.heartbeat()).isEqualTo(REBALANCE_IN_PROGRESS);
        assertThat(b.heartbeat()).isEqualTo(FENCED_INSTANCE_ID);
        a.join();
        again.join();
        a.lead(a, again);
        assertThat(again.assignment()).isEqualTo("b2");
    }

    @Test
    void aRestartedStaticLeaderIsKeptFromAssigning() {
        stabilize(a.asInstance("i"), b);
        var recent = group.answer(client("a2").asInstance("i").join());
        assertThat(recent.leader()).isEqualTo(recent.memberId());
        assertThat(recent.skipAssignment()).isTrue();
        assertThat(recent.members()).hasSize(2);

        var old = client("a3").asInstance("i");
        old.version = 5;
        var joined = group.answer(old.join());
        assertThat(joined.leader()).isEqualTo(recent.memberId());
        assertThat(joined.members()).isEmpty();
    }

    @Test
    void aStaticMemberThatMissesARebalanceKeepsItsShareUntilItIsRemovedByName() {
        stabilize(a.asInstance("i"));
        var joined = b.join();
        beatFor(REBALANCE_SECONDS, a);
        assertThat(group.answer(joined).leader()).isEqualTo(b.id);
        assertThat(joined.join().members()).hasSize(2);

        assertThat(client("admin").asInstance("i").leave()).isEqualTo(NONE);
        assertThat(described().members()).hasSize(1);
    }

    @Test
    void commitsAreFencedByGenerationAndPhase() {
        stabilize(a);
        assertThat(group.commit(Scenario.OUTSIDER, ORDERS, 0, 1)).isEqualTo(UNKNOWN_MEMBER_ID);
        var before = a.committer();
        b.join();
        assertThat(group.commit(before, ORDERS, 0, 2)).isEqualTo(NONE);
        a.join();
        assertThat(group.commit(before, ORDERS, 0, 3)).isEqualTo(ILLEGAL_GENERATION);
        assertThat(group.commit(a.committer(), ORDERS, 0, 4)).isEqualTo(REBALANCE_IN_PROGRESS);
        assertThat(group.committed(ORDERS, 0)).isEqualTo(2);
    }

    @Test
    void aStableGroupGoesOnUnderANewCoordinatorWithFreshSessions() {
        stabilize(a, b);
        DescribedGroup before = described();
        group.advanceSeconds(SESSION_SECONDS - 1);
        group.compactAndFailOver();
        assertThat(described()).isEqualTo(before);

        group.advanceSeconds(SESSION_SECONDS - 1);
        assertThat(a.heartbeat()).isEqualTo(NONE);
        group.advanceSeconds(1);
        assertThat(b.heartbeat()).isEqualTo(UNKNOWN_MEMBER_ID);
    }

    @Test
    void aFailoverInMidRebalanceSendsTheWaitingOnAndGoesBackAGeneration() {
        stabilize(a);
        var joined = b.join();
        group.failOver();

        assertThat(group.answer(joined).errorCode()).isEqualTo(NOT_COORDINATOR.code());
        assertThat(a.heartbeat()).isEqualTo(NONE);
        assertThat(b.joinError()).isEqualTo(UNKNOWN_MEMBER_ID);
    }

    @Test
    void anAssignmentThatCannotBeStoredReachesNobody() {
        stabilize(a);
        b.join();
        a.join();
        var synced = b.sync(Map.of());
        group.journal.refuseNextAppend(Errors.KAFKA_STORAGE_ERROR);

        assertThat(group.answer(a.lead(a, b)).errorCode()).isEqualTo(COORDINATOR_NOT_AVAILABLE.code());
        assertThat(group.answer(synced).errorCode()).isEqualTo(COORDINATOR_NOT_AVAILABLE.code());
        group.advanceSeconds(1);
        assertThat(a.heartbeat()).isEqualTo(ILLEGAL_GENERATION);
        assertThat(described().members()).hasSize(1);
    }

    @Test
    void membersAndPromisedIdsShareOneBound() {
        limits(new GroupSettings.Classic(0, 60_000, 0, 2), 1000);
        stabilize(a);
        b.joinOnce();
        assertThat(client("c").joinError()).isEqualTo(GROUP_MAX_SIZE_REACHED);

        b.join();
        assertThat(group.answer(a.join()).members()).hasSize(2);
    }

    @Test
    void subscriptionsAndAssignmentsAreBounded() {
        limits(Scenario.SETTINGS.classic(), 1000);
        a.join();
        b.protocols = List.of(new MemberProtocol("default", new OpaqueBytes(new byte[950])));
        assertThat(b.joinError()).isEqualTo(MESSAGE_TOO_LARGE);
        assertThat(group.answer(a.sync(Map.of(a.id, new byte[1001]))).errorCode())
                .isEqualTo(MESSAGE_TOO_LARGE.code());
        assertThat(group.state()).isEqualTo("classic PreparingRebalance");
    }

    @Test
    void aRefusedJoinLeavesNoGroupBehind() {
        assertThat(a.offering().joinError()).isEqualTo(INCONSISTENT_GROUP_PROTOCOL);
        b.id = "stranger";
        assertThat(b.joinError()).isEqualTo(UNKNOWN_MEMBER_ID);
        assertThat(joinError("", 10_000)).isEqualTo(Errors.INVALID_GROUP_ID);
        assertThat(joinError("\uFFFD".repeat(30_000), 10_000)).isEqualTo(Errors.INVALID_GROUP_ID);
        assertThat(joinError(GROUP, 5_999)).isEqualTo(Errors.INVALID_SESSION_TIMEOUT);
        assertThat(group.groups()).isEmpty();
    }

    @Test
    void theLongestClientIdStillMakesAMemberThatCanBeStored() {
        var verbose = client("\uFFFD".repeat(Short.MAX_VALUE));
        stabilize(verbose);
        group.failOver();
        assertThat(verbose.heartbeat()).isEqualTo(NONE);
    }

    private Errors joinError(String groupId, int sessionTimeoutMs) {
        var join = new JoinRequest(
                groupId,
                "",
                null,
                sessionTimeoutMs,
                1,
                "connect",
                b.protocols,
                new GroupCaller("", "", 9, DescribableTopics.EVERYTHING));
        return Errors.forCode(group.answer(group.coordinator.join(join)).errorCode());
    }

    private void limits(GroupSettings.Classic classic, int maxMetadataBytes) {
        var defaults = Scenario.SETTINGS;
        group = new Scenario(new GroupSettings(
                10,
                maxMetadataBytes,
                Long.MAX_VALUE,
                classic,
                defaults.consumer(),
                defaults.share(),
                StreamsSettings.defaults(),
                defaults.offsets()));
        a = client("a");
        b = client("b");
    }

    private void beatFor(int seconds, ClassicClient member) {
        for (int second = 0; second < seconds; second++) {
            assertThat(member.heartbeat()).isNotEqualTo(UNKNOWN_MEMBER_ID);
            group.advanceSeconds(1);
        }
    }

    private ClassicClient client(String name) {
        return new ClassicClient(group, name);
    }

    private DescribedGroup described() {
        return group.answer(group.coordinator.describeClassic(GROUP));
    }
}
