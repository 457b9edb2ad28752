package io.millrace.coordinator.group;

import static io.millrace.coordinator.group.Scenario.GROUP;
import static io.millrace.coordinator.group.Scenario.ORDERS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.acl.DescribableTopics;
import io.millrace.coordinator.group.model.GroupCaller;
import io.millrace.coordinator.group.record.GroupRecord;
import io.millrace.coordinator.group.share.Delivery;
import io.millrace.coordinator.group.share.OffsetRanges.Range;
import io.millrace.coordinator.group.share.RecordState;
import io.millrace.coordinator.group.share.ShareHeartbeat;
import io.millrace.coordinator.group.share.ShareState;
import io.millrace.coordinator.group.share.ShareStateCall;
import io.millrace.coordinator.metadata.record.FeatureLevels;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.common.message.ShareGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ShareGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

class ShareGroupTest {
    private final Scenario group = new Scenario();
    private final ShareCoordinator shares = new ShareCoordinator(group.coordinator);
    private final TopicIdPartition first =
            new TopicIdPartition(group.topic(ORDERS).id(), 0);

    @Test
    void noShareGroupIsStoredUntilEveryBrokerKnowsThem() {
        assertThat(beat("a", 0, ORDERS).errorCode()).isEqualTo(Errors.UNSUPPORTED_VERSION.code());
        assertThat(group.survivingRecords()).isEmpty();
    }

    @Test
    void everyMemberGetsAPartitionAndKeepsItAcrossAFailover() {
        enable();
        List<String> ids = List.of("a", "b", "c", "d", "e", "f");
        ids.forEach(id -> beat(id, 0, ORDERS));
        group.advanceSeconds(1);
        Map<String, ShareGroupHeartbeatResponseData> before = new HashMap<>();
        ids.forEach(id -> before.put(id, beat(id, 0, ORDERS)));

        group.compactAndFailOver();

        assertThat(before.values()).noneMatch(reply -> partitionsIn(reply).isEmpty());
        assertThat(before.values().stream().flatMap(reply -> partitionsIn(reply).stream()))
                .containsExactlyInAnyOrder(0, 0, 1, 1, 2, 2, 3, 3);
        before.forEach((id, reply) -> assertThat(beat(id, reply.memberEpoch())).isEqualTo(reply));
        group.advanceSeconds(46);
        assertThat(group.state()).isEqualTo("share Empty");
    }

    @Test
    void aPartitionOrTopicThatAppearsLaterIsReadFromItsFirstRecord() {
        enable();
        int epoch = beat("a", 0, ORDERS, "later").memberEpoch();

        group.addPartitions(ORDERS, 1);
        group.createTopic("later", 1);
        beat("a", epoch);

        assertThat(stateOf(first).nextOffset()).isEqualTo(ShareState.NOT_STARTED);
        assertThat(stateOf(new TopicIdPartition(first.topicId(), 4)).nextOffset())
                .isEqualTo(ShareState.EARLIEST);
        assertThat(stateOf(new TopicIdPartition(group.topic("later").id(), 0)).nextOffset())
                .isEqualTo(ShareState.EARLIEST);
    }

    @Test
    void aMemberThatJoinsJustAsASubscribedTopicAppearsSkipsNoneOfIt() {
        enable();
        beat("a", 0, "later");
        group.publish(update -> update.putTopic(group.newTopic("later", 1)));
        beat("b", 0, "later");

        assertThat(stateOf(new TopicIdPartition(group.topic("later").id(), 0)).nextOffset())
                .isEqualTo(ShareState.EARLIEST);
    }

    @Test
    void onlyTheLastToOpenAPartitionMayWriteAndALateRepeatChangesNothing() {
        enable();
        long old = open().stateEpoch();
        long current = open().stateEpoch();

        assertThat(write(new ShareState(old, 1, 0, 5, 0, 0, false, List.of()))).isEqualTo(Errors.FENCED_STATE_EPOCH);
        for (int sequence : List.of(1, 2, 1)) {
            assertThat(write(new ShareState(current, sequence, 0, 10L * sequence, 0, 0, false, List.of())))
                    .isEqualTo(Errors.NONE);
        }
        assertThat(stateOf(first).nextOffset()).isEqualTo(20);

        group.answer(shares.reset(GROUP, List.of(Map.entry(first, 3L))));
        assertThat(write(new ShareState(current, 3, 0, 30, 0, 0, false, List.of())))
                .isEqualTo(Errors.FENCED_STATE_EPOCH);
    }

    @Test
    void aLargeStateIsWrittenInChangesSurvivesCompactionAndLeavesNothingBehind() {
        enable();
        var random = new Random(1);
        var states = List.copyOf(EnumSet.complementOf(EnumSet.of(RecordState.ARCHIVED)));
        long epoch = open().stateEpoch();
        Map<Long, Delivery> expected = new TreeMap<>();

        for (int sequence = 1; sequence <= 1500; sequence++) {
            long from = random.nextInt(5000);
            var range = new Range<>(
                    from,
                    from + random.nextInt(3),
                    new Delivery(states.get(random.nextInt(states.size())), random.nextInt(3)));
            write(new ShareState(epoch, sequence, 0, 6000, 0, 0, false, List.of(range)));
            for (long offset = from; offset <= range.last(); offset++) expected.put(offset, range.value());
            if (sequence % 97 == 0) group.compactAndFailOver();
        }
        group.compactAndFailOver();

        expected.values().removeIf(delivery -> delivery.state().isSettled());
        Map<Long, Delivery> stored = new TreeMap<>();
        stateOf(first)
                .deliveries()
                .forEach(range -> LongStream.rangeClosed(range.first(), range.last())
                        .forEach(offset -> stored.put(offset, range.value())));
        assertThat(stored).isEqualTo(expected);
        assertThat(group.survivingRecords()).hasSizeBetween(20, 110);

        group.advanceSeconds(Duration.ofDays(30).toSeconds());
        assertThat(group.answer(group.coordinator.delete(GROUP))).isEqualTo(Errors.NONE);
        assertThat(group.survivingRecords()).allMatch(record -> record.value() == null);
    }

    @Test
    void aDeletedTopicTakesItsStateWithIt() {
        enable();
        open();

        group.deleteTopic(ORDERS);

        assertThat(group.answer(shares.states(GROUP)).byPartition()).isEmpty();
    }

    /** These bytes are version 0 of each record, and must stay readable. */
    @Test
    void theStoredLayoutIsFixed() {
        var codec = GroupCoordinator.codecOf(GroupCoordinator.TYPES);
        Map.of(
                        "2710000167 000000000002",
                        "Epoch[groupId=g, value=2]",
                        "271100016700016d 0000000263022f020274",
                        "value=ShareMember[rackId=null, clientId=c, clientHost=/, topics=[t]]",
                        "2712000167" + "0".repeat(31)
                                + "9000000010000 00000200000000000000070400000003140200010107040102",
                        "stateEpoch=7, sequence=2, leaderEpoch=3, nextOffset=10, archivedCount=1, expiredCount=0, isShortOfMemory=true, deliveries=[Range[first=6, last=7, value=Delivery[state=ACQUIRED, count=2]]]")
                .forEach((hex, text) -> {
                    List<ByteBuffer> parts = Stream.of(hex.split(" "))
                            .map(HexFormat.of()::parseHex)
                            .map(ByteBuffer::wrap)
                            .toList();
                    GroupRecord record = codec.decode(parts.get(0), parts.get(1));
                    assertThat(record.toString()).contains(text);
                    assertThat(List.of(codec.key(record), codec.value(record))).isEqualTo(parts);
                });
    }

    private void enable() {
        group.change(update -> update.raiseFeatures(FeatureLevels.SUPPORTED));
    }

    private ShareGroupHeartbeatResponseData beat(String memberId, int epoch, String... topics) {
        var request = new ShareGroupHeartbeatRequestData()
                .setGroupId(GROUP)
                .setMemberId(memberId)
                .setMemberEpoch(epoch)
                .setSubscribedTopicNames(topics.length == 0 ? null : List.of(topics));
        return group.answer(shares.heartbeat(
                new ShareHeartbeat(request, new GroupCaller("client", "/host", 1, DescribableTopics.EVERYTHING))));
    }

    private ShareState open() {
        return serve(new ShareStateCall.Open(first, 0, ShareState.NOT_STARTED)).state();
    }

    private Errors write(ShareState change) {
        return serve(new ShareStateCall.Write(first, change)).error();
    }

    private ShareStateCall.Result serve(ShareStateCall call) {
        return group.answer(shares.serve(GROUP, List.of(call))).get(0);
    }

    private ShareState stateOf(TopicIdPartition key) {
        return group.answer(shares.states(GROUP)).byPartition().get(key);
    }

    private static List<Integer> partitionsIn(ShareGroupHeartbeatResponseData reply) {
        return reply.assignment().topicPartitions().stream()
                .flatMap(topic -> topic.partitions().stream())
                .toList();
    }
}
