package io.millrace.coordinator.group;

import static io.millrace.coordinator.group.Scenario.GROUP;
import static io.millrace.coordinator.group.Scenario.ORDERS;
import static io.millrace.coordinator.group.Scenario.OUTSIDER;
import static org.apache.kafka.common.protocol.Errors.NONE;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.group.model.Committer;
import io.millrace.coordinator.group.model.GroupSettings;
import io.millrace.coordinator.group.model.StreamsSettings;
import io.millrace.coordinator.group.offset.OffsetCommit;
import io.millrace.coordinator.group.offset.OffsetFetch;
import io.millrace.coordinator.group.record.GroupRecord;
import io.millrace.coordinator.metadata.record.TopicPartition;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

class OffsetsTest {
    private static final int RETENTION_SECONDS = 100;
    private static final GroupSettings DEFAULTS = Scenario.SETTINGS;

    private final Scenario group = new Scenario(new GroupSettings(
            2,
            DEFAULTS.maxMetadataBytes(),
            Long.MAX_VALUE,
            DEFAULTS.classic(),
            DEFAULTS.consumer(),
            Scenario.SETTINGS.share(),
            StreamsSettings.defaults(),
            new GroupSettings.Offsets(10, Duration.ofSeconds(RETENTION_SECONDS), Duration.ofSeconds(1))));

    @Test
    void aCommitComesBackWholeFromANewCoordinatorOnEveryPath() {
        group.commit(OUTSIDER, ORDERS, 1, 7);
        group.commit(OUTSIDER, ORDERS, 1, 42);
        group.compactAndFailOver();

        var one = group.fetch(ORDERS, 1, false);
        assertThat(one.committed().offset()).isEqualTo(42);
        assertThat(one.committed().leaderEpoch()).isEqualTo(3);
        assertThat(one.committed().metadata()).isEqualTo("note");
        assertThat(group.answer(group.coordinator.fetch(new OffsetFetch(GROUP, null, -1, null, false)))
                        .offsets())
                .containsExactly(one);
        assertThat(group.state()).isEqualTo("classic Empty");
    }

    @Test
    void aCommitThatAFailoverLosesIsNeitherAcknowledgedNorSeen() {
        group.commit(OUTSIDER, ORDERS, 0, 1);
        group.journal.stall();
        var lost = group.send(group.coordinator.commit(group.offsets(OUTSIDER, ORDERS, 0, 2)));
        var read = group.send(group.coordinator.fetch(new OffsetFetch(GROUP, null, -1, null, false)));
        group.failOver();

        assertThat(group.answer(lost)).containsExactly(Errors.NOT_COORDINATOR);
        assertThat(group.answer(read).error()).isEqualTo(Errors.NOT_COORDINATOR);
        assertThat(group.committed(ORDERS, 0)).isEqualTo(1);
    }

    @Test
    void aMemberOfAGroupThatIsGoneIsToldSoInWordsThatItKnows() {
        assertThat(group.commit(new Committer("m", null, 1, Committer.Mode.DIRECT, 8), ORDERS, 0, 1))
                .isEqualTo(Errors.ILLEGAL_GENERATION);
        assertThat(group.commit(new Committer("m", null, 1, Committer.Mode.DIRECT, 9), ORDERS, 0, 1))
                .isEqualTo(Errors.GROUP_ID_NOT_FOUND);
    }

    @Test
    void tooLongANoteCostsOnlyItsOwnPartition() {
        var entries = List.of(entry(0, "x".repeat(11)), entry(1, "x".repeat(10)));
        assertThat(commit(GROUP, -1, entries)).containsExactly(Errors.OFFSET_METADATA_TOO_LARGE, NONE);
        assertThat(group.committed(ORDERS, 0)).isEqualTo(-1);
    }

    @Test
    void groupsAreBoundedAndADeletionMakesRoom() {
        var entries = List.of(entry(0, ""));
        commit("one", -1, entries);
        commit("two", -1, entries);
        assertThat(commit(GROUP, -1, entries)).containsExactly(Errors.POLICY_VIOLATION);
        assertThat(new ClassicClient(group, "a").joinError()).isEqualTo(Errors.POLICY_VIOLATION);
        assertThat(new ConsumerClient(group, "a").beat()).isEqualTo(Errors.POLICY_VIOLATION);
        assertThat(commit("two", -1, entries)).containsExactly(NONE);

        group.answer(group.coordinator.delete("one"));
        assertThat(commit(GROUP, -1, entries)).containsExactly(NONE);
    }

    @Test
    void offsetsWithoutMembersExpireOneByOneAndTheGroupWithTheLast() {
        group.commit(OUTSIDER, ORDERS, 0, 1);
        group.advanceSeconds(50);
        group.commit(OUTSIDER, ORDERS, 1, 1);
        group.failOver();
        group.advanceSeconds(50);
        assertThat(List.of(group.committed(ORDERS, 0), group.committed(ORDERS, 1)))
                .containsExactly(-1L, 1L);

        group.advanceSeconds(50);
        assertThat(group.state()).isEqualTo("gone");
        assertThat(group.survivingRecords()).isEmpty();
    }

    @Test
    void aRetentionThatTheClientChoseSurvivesAFailover() {
        commit(GROUP, 5_000, List.of(entry(0, "")));
        commit(GROUP, Long.MAX_VALUE, List.of(entry(1, "")));
        group.failOver();
        group.advanceSeconds(5);
        assertThat(group.committed(ORDERS, 0)).isEqualTo(-1);
        group.advanceSeconds(2 * RETENTION_SECONDS);
        assertThat(group.committed(ORDERS, 1)).isEqualTo(9);
    }

    @Test
    void aClassicGroupKeepsWhatItReadsAndAgesItFromTheLastLeaving() {
        var member = classicConsumer();
        assertKeepsWhatItReads(member.committer(), member::heartbeat, member::leave);
    }

    @Test
    void aConsumerGroupKeepsWhatItReadsAndAgesItFromTheLastLeaving() {
        var member = new ConsumerClient(group, "a");
        member.beat();
        assertKeepsWhatItReads(member.committer(), member::beat, member::leave);
    }

    private void assertKeepsWhatItReads(Committer member, Runnable beat, Runnable leave) {
        group.createTopic("dropped", 1);
        group.commit(member, ORDERS, 0, 5);
        group.commit(member, "dropped", 0, 5);
        for (int second = 0; second < 2 * RETENTION_SECONDS; second++) {
            beat.run();
            group.advanceSeconds(1);
        }
        assertThat(group.committed("dropped", 0)).isEqualTo(-1);

        leave.run();
        group.compactAndFailOver();
        group.advanceSeconds(RETENTION_SECONDS - 1);
        assertThat(group.committed(ORDERS, 0)).isEqualTo(5);
        group.advanceSeconds(1);
        assertThat(group.survivingRecords()).isEmpty();
    }

    @Test
    void aGroupOfUnknownPurposeKeepsEverythingWhileItHasMembers() {
        var worker = new ClassicClient(group, "a");
        ClassicClient.stabilize(worker);
        group.commit(worker.committer(), ORDERS, 0, 5);
        for (int second = 0; second < 2 * RETENTION_SECONDS; second++) {
            worker.heartbeat();
            group.advanceSeconds(1);
        }
        assertThat(group.committed(ORDERS, 0)).isEqualTo(5);
        assertThat(group.answer(group.coordinator.deleteOffsets(GROUP, List.of()))
                        .error())
                .isEqualTo(Errors.NON_EMPTY_GROUP);
    }

    @Test
    void whatIsInUseCannotBeDeleted() {
        group.createTopic("dropped", 1);
        var member = classicConsumer();
        group.commit(member.committer(), ORDERS, 0, 5);
        group.commit(member.committer(), "dropped", 0, 5);
        var keys = List.of(new TopicPartition(ORDERS, 0), new TopicPartition("dropped", 0));

        assertThat(group.answer(group.coordinator.deleteOffsets(GROUP, keys)).each())
                .containsExactly(Errors.GROUP_SUBSCRIBED_TO_TOPIC, NONE);
        assertThat(group.committed("dropped", 0)).isEqualTo(-1);
        assertThat(group.answer(group.coordinator.delete(GROUP))).isEqualTo(Errors.NON_EMPTY_GROUP);

        member.leave();
        assertThat(group.answer(group.coordinator.delete(GROUP))).isEqualTo(NONE);
        group.failOver();
        assertThat(group.answer(group.coordinator.delete(GROUP))).isEqualTo(Errors.GROUP_ID_NOT_FOUND);
        assertThat(group.survivingRecords()).isEmpty();
    }

    @Test
    void aDeletedTopicTakesItsOffsetsAlong() {
        group.commit(OUTSIDER, ORDERS, 0, 5);
        group.deleteTopic(ORDERS);
        assertThat(group.survivingRecords()).noneMatch(GroupRecord.Offset.class::isInstance);
    }

    @Test
    void aTopicMadeAgainWhileNobodyCoordinatedInheritsNothing() {
        group.commit(OUTSIDER, ORDERS, 0, 5);
        group.commit(OUTSIDER, ORDERS, 1, 5);
        group.coordinator.onResigned(0);
        group.deleteTopic(ORDERS);
        group.createTopic(ORDERS, 4);
        group.failOver();
        assertThat(group.committed(ORDERS, 0)).isEqualTo(-1);

        group.commit(OUTSIDER, ORDERS, 1, 6);
        group.advanceSeconds(1);
        assertThat(group.survivingRecords()).hasSize(1);
        assertThat(group.committed(ORDERS, 1)).isEqualTo(6);
    }

    private ClassicClient classicConsumer() {
        var member = new ClassicClient(group, "a");
        member.protocolType = "consumer";
        member.protocols = ConsumerBytes.subscription(Set.of());
        ClassicClient.stabilize(member);
        return member;
    }

    private OffsetCommit.Entry entry(int partition, String note) {
        return new OffsetCommit.Entry(group.topic(ORDERS), partition, 9, -1, note);
    }

    private List<Errors> commit(String groupId, long retentionMs, List<OffsetCommit.Entry> entries) {
        return group.answer(group.coordinator.commit(new OffsetCommit(groupId, OUTSIDER, retentionMs, entries)));
    }
}
