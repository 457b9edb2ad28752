package io.millrace.coordinator.group;

import static io.millrace.coordinator.group.ConsumerClient.settle;
import static io.millrace.coordinator.group.Scenario.GROUP;
import static io.millrace.coordinator.group.Scenario.ORDERS;
import static org.apache.kafka.common.protocol.Errors.FENCED_MEMBER_EPOCH;
import static org.apache.kafka.common.protocol.Errors.INVALID_REGULAR_EXPRESSION;
import static org.apache.kafka.common.protocol.Errors.NONE;
import static org.apache.kafka.common.protocol.Errors.STALE_MEMBER_EPOCH;
import static org.apache.kafka.common.protocol.Errors.UNKNOWN_MEMBER_ID;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.acl.DescribableTopics;
import io.millrace.coordinator.group.model.Committer;
import io.millrace.coordinator.group.model.ConsumerSettings;
import io.millrace.coordinator.group.model.GroupSettings;
import io.millrace.coordinator.group.model.StreamsSettings;
import io.millrace.coordinator.group.offset.OffsetFetch;
import io.millrace.coordinator.metadata.record.ConfigScope;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData.DescribedGroup;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@SuppressWarnings("FutureReturnValueIgnored") // a story reads only the replies that it is about
class ConsumerGroupTest {
    private static final int SESSION_SECONDS = 45;

    private final Scenario group = new Scenario();
    private final ConsumerClient a = new ConsumerClient(group, "a");
    private final ConsumerClient b = new ConsumerClient(group, "b");

    @Test
    void aLoneMemberHasEverythingFromItsFirstReplyAndThenCostsNoWrites() {
        assertThat(a.beat()).isEqualTo(NONE);
        assertThat(a.partitions()).containsExactly(0, 1, 2, 3);
        assertThat(group.state()).isEqualTo("consumer Stable");

        assertThat(group.answer(a.send(a.request())).assignment()).isNull();
        assertThat(group.journal.batches()).hasSize(1);
    }

    @Test
    void aPartitionMovesOnlyOnceItsHolderHasLetGo() {
        settle(a);
        var waiting = group.answer(b.send(b.request()));
        b.hear(waiting);
        assertThat(waiting.heartbeatIntervalMs()).isEqualTo(250);
        a.beat();
        assertThat(a.partitions()).containsExactly(0, 1);
        assertThat(a.epoch).isLessThan(b.epoch);
        b.beat();
        assertThat(b.partitions()).isEmpty();
        assertThat(group.state()).isEqualTo("consumer Reconciling");

        a.beat();
        var served = group.answer(b.send(b.request()));
        b.hear(served);
        assertThat(b.partitions()).containsExactly(2, 3);
        assertThat(served.heartbeatIntervalMs()).isEqualTo(5_000);
        assertThat(group.state()).isEqualTo("consumer Stable");
    }

    @Test
    void membersThatStartTogetherShareAnAssignment() {
        a.beat();
        b.beat();
        new ConsumerClient(group, "c").beat();
        assertThat(group.state()).isEqualTo("consumer Assigning");

        group.advanceSeconds(1);
        a.beat();
        assertThat(a.partitions()).hasSize(2);
    }

    @Test
    void aGroupThatExistsFollowsAChangedAssignmentInterval() {
        a.beat();
        GroupSettings old = GroupSettings.defaults();
        ConsumerSettings atOnce = old.consumer().overriddenBy(Map.of("consumer.assignment.interval.ms", "0"));
        group.coordinator.reconfigure(new GroupSettings(
                old.maxGroups(),
                old.maxMetadataBytes(),
                old.maxMemoryBytes(),
                old.classic(),
                atOnce,
                old.share(),
                StreamsSettings.defaults(),
                old.offsets()));

        b.beat();
        assertThat(group.state()).isEqualTo("consumer Reconciling");
    }

    @Test
    void aMemberThatWillNotLetGoIsDroppedAtItsRebalanceTimeoutAlsoAfterAFailover() {
        settle(a);
        b.beat();
        a.send(a.request());
        group.compactAndFailOver();
        for (int second = 0; second < ConsumerClient.REBALANCE_SECONDS; second++) {
            assertThat(group.answer(a.send(a.request())).errorCode()).isZero();
            group.advanceSeconds(1);
        }
        assertThat(a.beat()).isEqualTo(UNKNOWN_MEMBER_ID);
        b.beat();
        assertThat(b.partitions()).hasSize(4);
    }

    @Test
    void aGroupsOwnSettingsDecideItsIntervalAndSession() {
        group.change(update -> update.putConfigs(
                ConfigScope.group(GROUP),
                Map.of("consumer.heartbeat.interval.ms", "7000", "consumer.session.timeout.ms", "50000")));
        assertThat(group.answer(a.send(a.request())).heartbeatIntervalMs()).isEqualTo(7_000);
        group.advanceSeconds(49);
        assertThat(group.state()).isEqualTo("consumer Stable");
        group.advanceSeconds(1);
        assertThat(group.state()).isEqualTo("consumer Empty");
    }

    @Test
    void aLostReplyIsRepeatedButAnOlderEpochIsFenced() {
        settle(a, b);
        b.leave();
        int before = a.epoch;
        a.send(a.request());
        assertThat(a.beat()).isEqualTo(NONE);
        assertThat(a.partitions()).hasSize(4);

        a.epoch = before - 1;
        assertThat(a.beat()).isEqualTo(FENCED_MEMBER_EPOCH);
        a.epoch = before + 2;
        assertThat(a.beat()).isEqualTo(FENCED_MEMBER_EPOCH);
    }

    @Test
    void newPartitionsAndTopicsAreNoticedAlsoIfTheyCameDuringAFailover() {
        a.topics = List.of(ORDERS, "later");
        settle(a);
        group.addPartitions(ORDERS, 1);
        settle(a);
        assertThat(a.owned).hasSize(5);

        group.coordinator.onResigned(0);
        group.createTopic("later", 2);
        group.deleteTopic(ORDERS);
        group.failOver();
        settle(a);
        assertThat(a.owned)
                .hasSize(2)
                .allMatch(key -> key.topicId().equals(group.topic("later").id()));
    }

    @Test
    void aFailoverAloneChangesNothing() {
        settle(a, b);
        DescribedGroup before = described();
        group.compactAndFailOver();
        settle(a, b);
        assertThat(described()).isEqualTo(before);
    }

    @Test
    void aPatternFollowsTheTopicsWhoseWholeNameMatches() {
        a.topics = List.of();
        a.regex = "orders-\\d{1,4}";
        settle(a);
        assertThat(a.owned).isEmpty();

        group.createTopic("orders-1", 2);
        group.createTopic("orders-1-retry", 1);
        a.beat();
        assertThat(a.owned).hasSize(2);

        a.regex = "";
        settle(a);
        assertThat(a.owned).isEmpty();
    }

    @Test
    void aPatternGivesEachMemberOnlyWhatItMayDescribeAndFollowsItsRights() {
        for (ConsumerClient member : List.of(a, b)) {
            member.topics = List.of();
            member.regex = Scenario.ORDERS;
        }
        a.describable = name -> false;
        settle(a, b);
        assertThat(a.owned).isEmpty();
        assertThat(b.partitions()).containsExactly(0, 1, 2, 3);

        a.describable = Scenario.ORDERS::equals;
        settle(a, b);
        assertThat(a.owned).hasSize(2);

        b.describable = name -> false;
        b.beat();
        assertThat(b.owned).isEmpty();
        settle(a, b);
        assertThat(a.owned).hasSize(4);
    }

    @Test
    void aNewCoordinatorGivesBackWhatItWithheldBeforeItKnewAMembersRights() {
        for (ConsumerClient member : List.of(a, b)) {
            member.topics = List.of();
            member.regex = Scenario.ORDERS;
        }
        a.describable = name -> false;
        settle(a, b);

        group.failOver();
        settle(a, b);

        assertThat(b.partitions()).containsExactly(0, 1, 2, 3);
    }

    @Test
    void aPatternGainsTheTopicsThatANewCoordinatorNoLongerHides() {
        a.topics = List.of();
        a.regex = Scenario.ORDERS;
        a.describable = name -> false;
        settle(a);

        group.failOver();
        a.describable = DescribableTopics.EVERYTHING;
        settle(a);
        assertThat(a.partitions()).containsExactly(0, 1, 2, 3);

        int epoch = a.epoch;
        group.failOver();
        settle(a);
        assertThat(a.epoch).isEqualTo(epoch);
    }

    static Stream<String> unusablePatterns() {
        return Stream.of(
                "[",
                "(?=a)b",
                "(((a{250}){250}){250}){250}",
                "(((a{1,250}){2,}){250,}){250}",
                "a{250}\\Q\\E{250}\\Q\\E{250}",
                "(" + "x?".repeat(45) + "){250}",
                "(".repeat(5_000) + ")".repeat(5_000));
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("unusablePatterns")
    void anUnusablePatternIsRefusedBeforeItCostsAnything(String regex) {
        a.regex = regex;
        assertThat(a.beat()).isEqualTo(INVALID_REGULAR_EXPRESSION);
        assertThat(group.groups()).isEmpty();
    }

    static Stream<String> deepestPatterns() {
        return Stream.of(
                "(".repeat(1_000) + "a" + ")".repeat(1_000),
                "(".repeat(480) + "a" + ")*".repeat(480),
                "x?".repeat(1_000),
                "(x?x?x?){250}",
                "(".repeat(350) + "a{0,255}" + ")".repeat(350));
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("deepestPatterns")
    void whatIsWithinTheBoundsFitsTheStack(String regex) {
        a.regex = regex;
        assertThat(a.beat()).isEqualTo(NONE);
    }

    @Test
    void theMembersChooseTheAssignor() {
        a.assignor = "range";
        settle(b, a);
        assertThat(described().assignorName()).isEqualTo("range");
        assertThat(a.partitions()).containsExactly(0, 1);

        b.assignor = "mine";
        assertThat(b.beat()).isEqualTo(Errors.UNSUPPORTED_ASSIGNOR);
    }

    @Test
    void aStaticMemberComesBackToItsPartitionsUnnoticed() {
        settle(a, b.asInstance("i"));
        var held = b.partitions();
        var again = new ConsumerClient(group, "b2").asInstance("i");
        assertThat(again.beat()).isEqualTo(Errors.UNRELEASED_INSTANCE_ID);

        b.leave();
        group.compactAndFailOver();
        settle(a);
        assertThat(a.partitions()).hasSize(2);
        assertThat(again.beat()).isEqualTo(NONE);
        assertThat(again.partitions()).isEqualTo(held);
        assertThat(again.epoch).isEqualTo(a.epoch);
        assertThat(b.beat()).isEqualTo(Errors.FENCED_INSTANCE_ID);
    }

    @Test
    void aStaticMemberThatStaysAwayLosesItsPlaceWithItsSession() {
        settle(a, b.asInstance("i"));
        b.leave();
        for (int second = 0; second < SESSION_SECONDS; second++) {
            group.advanceSeconds(1);
            a.beat();
        }
        assertThat(a.partitions()).hasSize(4);
    }

    @Test
    void aCommitFromAnEarlierEpochCountsOnlyForWhatWasHeldThroughout() {
        settle(a, b);
        Committer before = a.committer();
        int kept = a.partitions().get(0);
        int gained = b.partitions().get(0);
        b.leave();
        settle(a);
        group.compactAndFailOver();

        assertThat(group.commit(before, ORDERS, kept, 1)).isEqualTo(NONE);
        assertThat(group.commit(before, ORDERS, gained, 1)).isEqualTo(STALE_MEMBER_EPOCH);
        assertThat(group.commit(a.committer(), ORDERS, gained, 1)).isEqualTo(NONE);
        assertThat(group.commit(Scenario.OUTSIDER, ORDERS, kept, 1)).isEqualTo(UNKNOWN_MEMBER_ID);
        assertThat(group.answer(group.coordinator.fetch(new OffsetFetch(GROUP, a.id, before.epoch(), null, true)))
                        .error())
                .isEqualTo(STALE_MEMBER_EPOCH);
    }

    @Test
    void membersAndTheirSubscriptionsAreBounded() {
        var defaults = Scenario.SETTINGS;
        var one = new ConsumerSettings(
                45_000, 5_000, 0, 1, List.of("uniform"), ConsumerSettings.MigrationPolicy.DISABLED);
        var small = new Scenario(new GroupSettings(
                1,
                100,
                Long.MAX_VALUE,
                defaults.classic(),
                one,
                defaults.share(),
                defaults.streams(),
                defaults.offsets()));
        var member = new ConsumerClient(small, "a");
        member.beat();

        assertThat(new ConsumerClient(small, "b").beat()).isEqualTo(Errors.GROUP_MAX_SIZE_REACHED);
        member.topics = List.of("x".repeat(101));
        assertThat(member.beat()).isEqualTo(Errors.MESSAGE_TOO_LARGE);
    }

    @Test
    void aDeletedGroupLeavesNoRecord() {
        settle(a, b);
        a.leave();
        b.leave();
        assertThat(group.answer(group.coordinator.delete(GROUP))).isEqualTo(NONE);
        assertThat(group.survivingRecords()).isEmpty();
    }

    private DescribedGroup described() {
        return group.answer(group.coordinator.describeConsumer(GROUP));
    }
}
