package io.millrace.coordinator.group.record;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.group.GroupCoordinator;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.metadata.record.TopicPartition;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.coordinator.group.GroupCoordinatorRecordSerde;
import org.apache.kafka.coordinator.group.streams.MemberState;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Kafka's own reader finds each field of {@code __consumer_offsets} under its right name, and writes the same bytes. */
class RecordLayoutTest {
    private static final Uuid TOPIC = new Uuid(1, 2);
    private static final OpaqueBytes ONE = new OpaqueBytes(new byte[] {1});
    private static final OpaqueBytes TWO = new OpaqueBytes(new byte[] {2});

    static Stream<Arguments> records() {
        var key = new TopicPartition("t", 4);
        var member = new ClassicSnapshot.Member("m", "i", "c", "/h", 30, 10, ONE, TWO);
        var classic = new MemberMetadata.Classic(10, List.of(new MemberProtocol("range", ONE)));
        var assignment = new CurrentAssignment<>(
                7,
                6,
                CurrentAssignment.Progress.REVOKING,
                Map.of(new TopicIdPartition(TOPIC, 0), 5),
                Map.of(new TopicIdPartition(TOPIC, 1), 3));
        return Stream.of(
                record(
                        new GroupRecord.Offset("grüppe", key, new CommittedOffset(TOPIC, 9, 3, "note", 100, -1)),
                        "group='grüppe', topic='t', partition=4",
                        "offset=9, leaderEpoch=3, metadata='note', commitTimestamp=100",
                        "topicId=" + TOPIC),
                record(new GroupRecord.Offset("g", key, new CommittedOffset(TOPIC, 9, 3, "", 100, 200)), "offset=9"),
                record(new GroupRecord.Offset("g", key, null), "value=null"),
                record(
                        new GroupRecord.Classic(
                                "g", new ClassicSnapshot("consumer", 5, "range", "m", 100, List.of(member))),
                        "protocolType='consumer', generation=5, protocol='range', leader='m', currentStateTimestamp=100",
                        "memberId='m', groupInstanceId='i', clientId='c', clientHost='/h'",
                        "rebalanceTimeout=30, sessionTimeout=10, subscription=[1], assignment=[2]"),
                record(new GroupRecord.Epoch("g", new GroupEpoch(5, 77)), "epoch=5, metadataHash=77"),
                record(
                        new GroupRecord.Assigned("g", new TargetEpoch(5, 100)),
                        "assignmentEpoch=5, assignmentTimestamp=100"),
                record(
                        new GroupRecord.Profile(
                                "g",
                                "m",
                                new MemberMetadata("i", "r", "c", "/h", List.of("t"), "t.*", 30, "range", null)),
                        "groupId='g', memberId='m'",
                        "instanceId='i', rackId='r', clientId='c', clientHost='/h', subscribedTopicNames=[t]",
                        "subscribedTopicRegex='t.*', rebalanceTimeoutMs=30, serverAssignor='range', classicMemberMetadata=null"),
                record(
                        new GroupRecord.Profile(
                                "g", "m", new MemberMetadata(null, null, "c", "/h", List.of(), "", 30, null, classic)),
                        "sessionTimeoutMs=10",
                        "name='range', metadata=[1]"),
                record(
                        new GroupRecord.Target("g", "m", Set.of(new TopicIdPartition(TOPIC, 2))),
                        "topicId=" + TOPIC + ", partitions=[2]"),
                record(
                        new GroupRecord.Held("g", "m", assignment),
                        "memberEpoch=7, previousMemberEpoch=6, state=1",
                        "partitions=[0], assignmentEpochs=[5])], partitionsPendingRevocation"));
    }

    static Stream<Arguments> streamsRecords() {
        Task active = new TaskId("0", 1).active();
        Task standby = new TaskId("1", 2).standby();
        var pairs = new TreeMap<>(Map.of("k", "v"));
        var subtopology = new StreamsTopology.Subtopology(
                "0",
                List.of("in"),
                List.of(new StreamsTopology.TopicSpec("log", 0, (short) 3, pairs)),
                List.of("out"),
                List.of(
                        new StreamsTopology.TopicSpec("a", 4, (short) 0, pairs),
                        new StreamsTopology.TopicSpec("b", 0, (short) 0, new TreeMap<>())),
                List.of(new StreamsTopology.CopartitionGroup(List.of((short) 0), List.of((short) 1))));
        var endpoint = new StreamsMemberMetadata.UserEndpoint("host", 40_000);
        return Stream.of(
                record(
                        new StreamsRecord.Epoch("g", new StreamsRecord.Metadata(5, 77, null)),
                        "epoch=5, metadataHash=77"),
                record(
                        new StreamsRecord.Epoch("g", new StreamsRecord.Metadata(5, 77, "m")),
                        "StreamsGroupMetadataValue"),
                record(
                        new StreamsRecord.Assigned("g", new TargetEpoch(5, 100)),
                        "StreamsGroupTargetAssignmentMetadataValue(assignmentEpoch=5, assignmentTimestamp=100"),
                record(
                        new StreamsRecord.Topology("g", new StreamsTopology(2, List.of(subtopology))),
                        "epoch=2",
                        "sourceTopics=[in], sourceTopicRegex=[]",
                        "stateChangelogTopics=[TopicInfo(name='log', partitions=0, replicationFactor=3",
                        "key='k', value='v'",
                        "repartitionSinkTopics=[out], repartitionSourceTopics=[TopicInfo(name='a', partitions=4",
                        "sourceTopics=[0], sourceTopicRegex=[], repartitionSourceTopics=[1]"),
                record(
                        new StreamsRecord.Profile(
                                "g", "m", new StreamsMemberMetadata("i", "r", "c", "/h", 30, 2, "p", endpoint, pairs)),
                        "groupId='g', memberId='m'",
                        "instanceId='i', rackId='r', clientId='c', clientHost='/h'",
                        "rebalanceTimeoutMs=30, topologyEpoch=2, processId='p'",
                        "host='host', port=40000",
                        "key='k', value='v'"),
                record(new StreamsRecord.Profile("g", "m", StreamsMemberMetadata.BLANK), "userEndpoint=null"),
                record(
                        new StreamsRecord.Target("g", "m", Set.of(active, standby)),
                        "activeTasks=[TaskIds(subtopologyId='0', partitions=[1])]",
                        "standbyTasks=[TaskIds(subtopologyId='1', partitions=[2])]"),
                record(
                        new StreamsRecord.Held(
                                "g",
                                "m",
                                new CurrentAssignment<>(
                                        7,
                                        6,
                                        CurrentAssignment.Progress.REVOKING,
                                        Map.of(active, 5),
                                        Map.of(standby, 3))),
                        "memberEpoch=7, previousMemberEpoch=6, state=" + MemberState.UNREVOKED_TASKS.value(),
                        "activeTasks=[TaskIds(subtopologyId='0', partitions=[1], assignmentEpochs=[5])]",
                        "standbyTasksPendingRevocation=[TaskIds(subtopologyId='1', partitions=[2]"));
    }

    private static Arguments record(GroupRecord record, String... asKafkaShowsIt) {
        return Arguments.of(record, List.of(asKafkaShowsIt));
    }

    @ParameterizedTest
    @MethodSource({"records", "streamsRecords"})
    void kafkaReadsWhatMillraceWrites(GroupRecord record, List<String> asKafkaShowsIt) {
        var ours = GroupCoordinator.codecOf(GroupCoordinator.TYPES);
        var kafkas = new GroupCoordinatorRecordSerde();
        var read = kafkas.deserialize(ours.key(record), ours.value(record));
        assertThat(read.toString()).contains(asKafkaShowsIt);

        ByteBuffer key = ByteBuffer.wrap(kafkas.serializeKey(read));
        ByteBuffer value = record.value() == null ? null : ByteBuffer.wrap(kafkas.serializeValue(read));
        assertThat(key).isEqualTo(ours.key(record));
        assertThat(value).isEqualTo(ours.value(record));
        assertThat(ours.decode(key, value)).isEqualTo(record);
    }
}
