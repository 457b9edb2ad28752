package io.millrace.coordinator.group;

import static io.millrace.coordinator.group.Scenario.GROUP;
import static io.millrace.coordinator.group.Scenario.ORDERS;
import static io.millrace.coordinator.group.Scenario.OUTSIDER;
import static io.millrace.coordinator.group.StreamsClient.reading;
import static io.millrace.coordinator.group.StreamsClient.settle;
import static io.millrace.coordinator.group.StreamsClient.topology;
import static io.millrace.coordinator.group.record.Task.Role.ACTIVE;
import static io.millrace.coordinator.group.record.Task.Role.STANDBY;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.group.model.Committer;
import io.millrace.coordinator.group.model.GroupSettings;
import io.millrace.coordinator.group.model.StreamsSettings;
import io.millrace.coordinator.group.record.StreamsRecord;
import io.millrace.coordinator.group.record.Task;
import io.millrace.coordinator.group.streams.StreamsStatus;
import io.millrace.coordinator.metadata.record.ConfigScope;
import io.millrace.coordinator.metadata.record.FeatureLevels;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.CopartitionGroup;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.Endpoint;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.KeyValue;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.Subtopology;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.TaskIds;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.TaskOffset;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.TopicInfo;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.Topology;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class StreamsGroupTest {
    private Scenario group = upgraded(Scenario.SETTINGS);
    private final StreamsClient a = new StreamsClient(group, "a");
    private final StreamsClient b = new StreamsClient(group, "b");

    @Test
    void noStreamsGroupIsStoredUntilEveryBrokerKnowsThem() {
        group = new Scenario();
        var early = new StreamsClient(group, "early");
        assertThat(early.beat()).isEqualTo(Errors.UNSUPPORTED_VERSION);
        assertThat(early.last.response().errorMessage()).contains("streams.version", "group.protocol=classic");
        assertThat(group.state()).isEqualTo("gone");
        assertThat(group.survivingRecords()).isEmpty();
    }

    @Test
    void membersThatStartTogetherShareTheFirstAssignment() {
        a.beat();
        assertThat(a.statuses()).containsExactly(StreamsStatus.ASSIGNMENT_DELAYED);
        assertThat(a.last.response().heartbeatIntervalMs()).isBetween(3_000, 3_001);
        assertThat(group.state()).isEqualTo("streams Assigning");
        b.beat();
        group.advanceSeconds(3);
        a.beat();
        b.beat();
        assertThat(List.of(a.partitions(ACTIVE), b.partitions(ACTIVE))).containsExactly(List.of(0, 2), List.of(1, 3));
        assertThat(group.state()).isEqualTo("streams Stable");
    }

    @Test
    void aTaskMovesOnlyOnceItsOwnerHasLetGoOrTimedOut() {
        settle(a);
        b.beat();
        a.send();
        group.compactAndFailOver();
        group.advanceSeconds(StreamsClient.REBALANCE_SECONDS - 1);
        b.beat();
        assertThat(b.owned).isEmpty();
        assertThat(group.state()).isEqualTo("streams Reconciling");
        group.advanceSeconds(2);
        b.beat();
        assertThat(b.partitions(ACTIVE)).hasSize(4);
        assertThat(a.beat()).isEqualTo(Errors.UNKNOWN_MEMBER_ID);
    }

    @Test
    void aStandbyBecomesActiveInOneStepEvenIfTheReplyIsLost() {
        set("streams.num.standby.replicas", "1");
        settle(a, b);
        assertThat(b.partitions(STANDBY)).hasSize(2).isEqualTo(a.partitions(ACTIVE));
        a.leave(-1);
        b.send();
        assertThat(b.beat()).isEqualTo(Errors.NONE);
        assertThat(b.partitions(ACTIVE)).hasSize(4);
        assertThat(b.partitions(STANDBY)).isEmpty();
    }

    @Test
    void aStandbyThatIsNotYetPromotedIsClosedBeforeAnotherThreadOfItsProcessGetsTheTask() {
        set("streams.num.standby.replicas", "1");
        group.createTopic("pair", 2);
        var sibling = new StreamsClient(group, "sibling");
        sibling.processId = a.processId;
        Stream.of(a, b, sibling).forEach(member -> member.topology = topology(StreamsClient.stateful("0", "pair")));
        settle(a, b);
        b.leave(-1);
        a.epoch = a.send().response().memberEpoch();
        group.advanceSeconds(1);

        sibling.beat();
        a.send();
        sibling.beat();
        assertThat(a.partitions(STANDBY)).containsExactly(1);
        assertThat(sibling.owned).isEmpty();

        settle(a, sibling);
        assertThat(sibling.partitions(ACTIVE)).containsExactly(1);
    }

    @Test
    void aChangeOfSettingsOrPartitionsReassigns() {
        settle(a, b);
        set("streams.num.standby.replicas", "1");
        settle(a, b);
        assertThat(a.owned).hasSize(4);
        group.addPartitions(ORDERS, 2);
        settle(a, b);
        assertThat(a.owned).hasSize(6);
        set("streams.rack.aware.assignment.tags", "zone");
        a.beat();
        assertThat(a.statuses()).contains(StreamsStatus.MISSING_CLIENT_TAGS);
    }

    @Test
    void internalTopicsAreSizedFromUpstreamAndTheGroupWaitsForThem() {
        group.createTopic("wide", 6);
        var first = List.of((short) 0);
        a.topology = topology(
                reading("2", ORDERS).setRepartitionSinkTopics(List.of("first", "joined")),
                reading("1")
                        .setRepartitionSourceTopics(List.of(topic("first", 0)))
                        .setRepartitionSinkTopics(List.of("second", "fixed"))
                        .setStateChangelogTopics(List.of(topic("counts", 0))),
                reading("0")
                        .setRepartitionSourceTopics(List.of(topic("second", 0), topic("fixed", 9)))
                        .setStateChangelogTopics(List.of(topic("merged", 0))),
                reading("3", "wide")
                        .setRepartitionSourceTopics(List.of(topic("joined", 0)))
                        .setCopartitionGroups(List.of(
                                new CopartitionGroup().setSourceTopics(first).setRepartitionSourceTopics(first))));
        settle(a);
        assertThat(a.last.missingTopics())
                .extracting(topic -> topic.name() + "=" + topic.partitions())
                .containsExactly("counts=4", "first=4", "fixed=9", "joined=6", "merged=9", "second=4");
        assertThat(group.state()).isEqualTo("streams NotReady");
        assertThat(a.owned).isEmpty();

        a.last.missingTopics().forEach(topic -> group.createTopic(topic.name(), topic.partitions()));
        a.beat();
        assertThat(a.owned).hasSize(4 + 4 + 9 + 6);

        group.addPartitions("counts", 1);
        settle(a);
        assertThat(a.statuses()).containsExactly(StreamsStatus.INCORRECTLY_PARTITIONED_TOPICS);
        assertThat(a.owned).isEmpty();
    }

    @Test
    void aMissingSourceIsReportedAtTheUsualIntervalEvenToAMemberWithAnEndpoint() {
        a.topology = topology(reading("0", "later"));
        a.extras = request -> request.setUserEndpoint(new Endpoint().setHost("a"));
        a.beat();
        assertThat(a.statuses()).contains(StreamsStatus.MISSING_SOURCE_TOPICS);
        assertThat(a.last.response().heartbeatIntervalMs()).isEqualTo(5_000);
    }

    @Test
    void aTopologyThatCouldNeverRunIsRefusedAndLeavesNoGroup() {
        for (Topology wrong : List.of(
                topology(reading("0")),
                topology(reading("0", ORDERS), reading("0", ORDERS)),
                topology(reading("0".repeat(33), ORDERS)),
                topology(reading("0").setRepartitionSourceTopics(List.of(topic("unwritten", 0)))),
                topology(reading("0", ORDERS).setRepartitionSourceTopics(List.of(topic("negative", -1)))),
                topology(reading("0", ORDERS)
                        .setRepartitionSourceTopics(List.of(topic("loop", 0)))
                        .setRepartitionSinkTopics(List.of("loop"))),
                topology(reading("0", ORDERS)
                        .setCopartitionGroups(List.of(new CopartitionGroup().setSourceTopics(List.of((short) 1))))),
                topology(IntStream.rangeClosed(0, 10_000)
                        .mapToObj(id -> reading("" + id, ORDERS))
                        .toArray(Subtopology[]::new)))) {
            a.topology = wrong;
            assertThat(a.beat()).isEqualTo(Errors.STREAMS_INVALID_TOPOLOGY);
        }
        assertThat(group.state()).isEqualTo("gone");
    }

    @Test
    void onlyAnEmptyGroupTakesAnotherTopologyAndAStaleMemberGetsNoTasks() {
        a.topology.setEpoch(1);
        settle(a, b);
        assertThat(b.statuses()).containsExactly(StreamsStatus.STALE_TOPOLOGY);
        assertThat(a.owned).hasSize(4);
        b.leave(-1);

        var changed = new StreamsClient(group, "changed");
        changed.topology = topology(reading("0", ORDERS), reading("1", ORDERS)).setEpoch(1);
        assertThat(changed.beat()).isEqualTo(Errors.INVALID_REQUEST);
        a.leave(-1);
        settle(changed);
        assertThat(changed.owned).hasSize(8);
    }

    @Test
    void aRestartedStaticMemberGetsItsTasksBackUnnoticed() {
        a.extras = request -> request.setInstanceId("one");
        settle(a, b);
        Set<Task> before = a.owned;
        int epoch = b.epoch;
        a.leave(-2);
        group.compactAndFailOver();
        var again = new StreamsClient(group, "again");
        again.processId = a.processId;
        again.extras = a.extras;
        again.beat();
        b.beat();
        assertThat(again.owned).isEqualTo(before);
        assertThat(b.epoch).isEqualTo(epoch);
    }

    @Test
    void staticThreadsThatRestartAsANewProcessNeverHaveTwoCopiesOfATask() {
        set("streams.num.standby.replicas", "1");
        List<StreamsClient> before = List.of(staticThread("one", "old"), staticThread("two", "old"));
        settle(before.get(0), before.get(1));
        before.forEach(thread -> thread.leave(-2));

        StreamsClient one = staticThread("one", "new");
        StreamsClient two = staticThread("two", "new");
        one.beat();
        two.beat();
        assertThat(two.partitions(ACTIVE)).noneMatch(one.partitions(STANDBY)::contains);

        settle(one, two);
        assertThat(List.of(one.partitions(ACTIVE), two.partitions(ACTIVE))).allMatch(tasks -> tasks.size() == 2);
        assertThat(group.state()).isEqualTo("streams Stable");
    }

    @Test
    void aStaticMemberThatRestartsWithAnEarlierTopologyGetsNoTasksWhileTheAssignmentWaits() {
        set("streams.assignment.interval.ms", "15000");
        StreamsClient current = staticThread("one", "current");
        current.topology.setEpoch(1);
        settle(current);
        current.leave(-2);

        StreamsClient earlier = staticThread("one", "earlier");
        earlier.beat();
        assertThat(earlier.statuses()).contains(StreamsStatus.STALE_TOPOLOGY);
        assertThat(earlier.owned).isEmpty();
    }

    @Test
    void tasksGoToTheProcessThatReportsTheirState() {
        b.extras = request -> request.setTaskOffsets(Stream.of(0, 2)
                .map(partition -> new TaskOffset()
                        .setSubtopologyId("0")
                        .setPartition(partition)
                        .setOffset(7))
                .toList());
        settle(a, b);
        assertThat(b.partitions(ACTIVE)).containsExactly(0, 2);
    }

    @Test
    void endpointsAreSentWhenTheyChangeWhicheverCoordinatorNotices() {
        b.extras =
                request -> request.setUserEndpoint(new Endpoint().setHost("b").setPort(80));
        settle(a, b);
        group.failOver();
        a.beat();
        assertThat(a.last.response().partitionsByUserEndpoint()).isNull();
        b.leave(-1);
        group.failOver();
        a.beat();
        assertThat(a.last.response().partitionsByUserEndpoint()).isEmpty();
    }

    @Test
    void aRequestToShutDownOutlastsAFailoverAndEndsWithTheLastMember() {
        settle(a, b);
        a.extras = request -> request.setShutdownApplication(true);
        a.leave(-1);
        group.compactAndFailOver();
        b.beat();
        assertThat(b.statuses()).containsExactly(StreamsStatus.SHUTDOWN_APPLICATION);
        b.leave(-1);
        var next = new StreamsClient(group, "next");
        settle(next);
        assertThat(next.statuses()).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(Committer.Mode.class)
    void anEarlierEpochCommitsOnlyForTasksThatWereKept(Committer.Mode mode) {
        settle(a);
        int earlier = a.epoch;
        settle(a, b);
        assertThat(group.commit(
                        a.committer(earlier, mode), ORDERS, a.partitions(ACTIVE).get(0), 1))
                .isEqualTo(Errors.NONE);
        assertThat(group.commit(
                        a.committer(earlier, mode), ORDERS, b.partitions(ACTIVE).get(0), 1))
                .isEqualTo(Errors.STALE_MEMBER_EPOCH);
    }

    @Test
    void offsetsOutlastAChangeOfProtocolEitherWay() {
        group.commit(OUTSIDER, ORDERS, 0, 7);
        settle(a);
        assertThat(new ClassicClient(group, "early").joinError()).isEqualTo(Errors.INCONSISTENT_GROUP_PROTOCOL);
        a.leave(-1);
        group.compactAndFailOver();
        assertThat(group.state()).isEqualTo("streams Empty");
        new ClassicClient(group, "back").joinError();
        assertThat(group.state()).startsWith("classic");
        assertThat(group.committed(ORDERS, 0)).isEqualTo(7);
        assertThat(group.survivingRecords())
                .noneMatch(record -> record instanceof StreamsRecord && record.value() != null);
    }

    @Test
    void aGroupWhoseMembersDiedExpiresWithItsOffsets() {
        settle(a);
        group.commit(a.committer(a.epoch, Committer.Mode.DIRECT), ORDERS, 0, 7);
        group.advanceSeconds(Duration.ofDays(6).toSeconds());
        assertThat(group.committed(ORDERS, 0)).isEqualTo(7);
        group.advanceSeconds(Duration.ofDays(2).toSeconds());
        assertThat(group.state()).isEqualTo("gone");
        assertThat(group.survivingRecords()).allMatch(record -> record.value() == null);
    }

    @Test
    void membersMetadataTasksAndMemoryAreBounded() {
        group = limited(1_000, 1);
        group.createTopic("wide", 1_000);
        var member = new StreamsClient(group, "member");
        member.topology = topology(reading("0", Collections.nCopies(200, "wide").toArray(String[]::new)));
        assertThat(member.beat()).isEqualTo(Errors.MESSAGE_TOO_LARGE);

        member.topology = topology(reading("0", Collections.nCopies(51, "wide").toArray(String[]::new)));
        member.beat();
        assertThat(member.last.response().status().get(0).statusDetail()).contains("may have 50000");

        member.leave(-1);

        member.epoch = 0;
        member.topology = topology(reading("0", "wide"));
        member.beat();
        assertThat(member.last.response().status().get(0).statusDetail()).contains("group.max.memory.bytes");
        var another = new StreamsClient(group, "another");
        another.topology = member.topology;
        assertThat(another.beat()).isEqualTo(Errors.GROUP_MAX_SIZE_REACHED);
    }

    @Test
    void tasksThatAMemberDoesNotReleaseStillCountAgainstTheMemory() {
        group = limited(100_000, 2);
        group.createTopic("wide", 200);
        var member = new StreamsClient(group, "member");
        var large = new StreamsClient(group, "large");
        member.topology = large.topology = topology(reading("0", "wide"));
        large.extras = request -> request.setClientTags(
                List.of(pair("k".repeat(10_000), "v".repeat(10_000)), pair("l", "v".repeat(10_000))));
        settle(member);
        group.deleteTopic("wide");
        member.send();
        assertThat(large.beat()).isEqualTo(Errors.POLICY_VIOLATION);

        settle(member);
        assertThat(large.beat()).isEqualTo(Errors.NONE);
    }

    @ParameterizedTest
    @CsvSource({"1000, MESSAGE_TOO_LARGE", "100000, POLICY_VIOLATION"})
    void aJoinThatThereIsNoRoomForLeavesAClassicGroupAsItWas(int maxMetadataBytes, Errors refusal) {
        group = limited(maxMetadataBytes, 1);
        group.commit(OUTSIDER, ORDERS, 0, 7);
        var member = new StreamsClient(group, "member");
        member.topology =
                topology(reading("0", Collections.nCopies(1_000, ORDERS).toArray(String[]::new)));
        assertThat(member.beat()).isEqualTo(refusal);
        assertThat(group.state()).isEqualTo("classic Empty");
    }

    @Test
    void aMemberCannotReportMoreTasksThanAGroupCanHave() {
        settle(a);
        a.extras = request -> request.setStandbyTasks(List.of(new TaskIds()
                .setSubtopologyId("0")
                .setPartitions(IntStream.range(0, 50_000).boxed().toList())));
        assertThat(a.beat()).isEqualTo(Errors.INVALID_REQUEST);
    }

    /** Each byte that is not UTF-8 is read as a character that takes three. */
    @Test
    void textThatWouldNotFitAReplyIsNotKept() {
        String text = "\uFFFD".repeat(11_000);
        a.extras = request -> request.setUserEndpoint(new Endpoint().setHost(text));
        assertThat(a.beat()).isEqualTo(Errors.INVALID_REQUEST);
        a.extras = request -> request.setClientTags(List.of(pair("zone", text)));
        assertThat(a.beat()).isEqualTo(Errors.INVALID_REQUEST);
        a.extras = request -> request.setTaskOffsets(List.of(new TaskOffset().setSubtopologyId(text)));
        assertThat(a.beat()).isEqualTo(Errors.INVALID_REQUEST);
        b.topology = topology(reading("0", ORDERS)
                .setStateChangelogTopics(List.of(topic("counts", 0).setTopicConfigs(List.of(pair(text, ""))))));
        assertThat(b.beat()).isEqualTo(Errors.INVALID_REQUEST);
    }

    /** Threads come and go, lose replies, and meet new coordinators. */
    @Test
    void noTaskIsActiveTwiceOrTwiceInOneProcess() {
        for (int seed = 0; seed < 30; seed++) {
            var random = new Random(seed);
            group = upgraded(Scenario.SETTINGS);
            group.addPartitions(ORDERS, 3);
            set("streams.num.standby.replicas", "1");
            List<StreamsClient> members = new ArrayList<>();
            for (int step = 0; step < 200; step++) {
                act(random, members, "member-" + step);
                assertThat(members.stream()
                                .flatMap(member -> member.owned.stream())
                                .filter(Task::isActive))
                        .as("seed %d", seed)
                        .doesNotHaveDuplicates();
                assertThat(members.stream()
                                .flatMap(member -> member.owned.stream().map(task -> member.processId + task.id())))
                        .as("seed %d", seed)
                        .doesNotHaveDuplicates();
            }
            settle(members.toArray(StreamsClient[]::new));
            long copies = Math.min(
                    2,
                    members.stream().map(member -> member.processId).distinct().count());
            assertThat(members.stream().flatMap(member -> member.owned.stream()).count())
                    .as("seed %d", seed)
                    .isEqualTo(7 * copies);
            assertThat(group.state()).as("seed %d", seed).isEqualTo("streams Stable");
        }
    }

    private void act(Random random, List<StreamsClient> members, String newId) {
        int choice = random.nextInt(20);
        if (members.size() < 2 || (choice == 0 && members.size() < 6)) {
            var member = new StreamsClient(group, newId);
            member.processId = "process-" + random.nextInt(3);
            members.add(member);
            return;
        }
        StreamsClient member = members.get(random.nextInt(members.size()));
        if (choice == 1) {
            members.remove(member);
            member.leave(-1);
        } else if (choice == 2) {
            group.compactAndFailOver();
        } else if (choice == 3) {
            member.send();
        } else if (member.beat() != Errors.NONE) {
            member.owned = Set.of();
            member.epoch = 0;
        }
        group.time.advance(Duration.ofMillis(100));
    }

    private static Scenario upgraded(GroupSettings settings) {
        var scenario = new Scenario(settings);
        scenario.change(update -> update.raiseFeatures(FeatureLevels.SUPPORTED));
        return scenario;
    }

    /** With 100 kB for all groups, and no delay before an assignment. */
    private static Scenario limited(int maxMetadataBytes, int maxMembers) {
        GroupSettings usual = Scenario.SETTINGS;
        return upgraded(new GroupSettings(
                1,
                maxMetadataBytes,
                100_000,
                usual.classic(),
                usual.consumer(),
                usual.share(),
                new StreamsSettings(45_000, 5_000, 0, 0, 0, List.of(), maxMembers),
                usual.offsets()));
    }

    private StreamsClient staticThread(String instanceId, String processId) {
        var thread = new StreamsClient(group, processId + "-" + instanceId);
        thread.processId = processId;
        thread.extras = request -> request.setInstanceId(instanceId);
        return thread;
    }

    private static KeyValue pair(String key, String value) {
        return new KeyValue().setKey(key).setValue(value);
    }

    private void set(String name, String value) {
        group.change(update -> update.putConfigs(ConfigScope.group(GROUP), Map.of(name, value)));
    }

    private static TopicInfo topic(String name, int partitions) {
        return new TopicInfo().setName(name).setPartitions(partitions);
    }
}
