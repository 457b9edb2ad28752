package io.millrace.coordinator.group.record;

import static io.millrace.coordinator.group.record.ConsumerValues.flexible;

import io.millrace.coordinator.group.record.CurrentAssignment.Progress;
import io.millrace.coordinator.group.record.StreamsMemberMetadata.UserEndpoint;
import io.millrace.coordinator.group.record.StreamsTopology.CopartitionGroup;
import io.millrace.coordinator.group.record.StreamsTopology.Subtopology;
import io.millrace.coordinator.group.record.StreamsTopology.TopicSpec;
import io.millrace.coordinator.runtime.FieldReader;
import io.millrace.coordinator.runtime.FieldWriter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/** The values of a Streams group's records, in Kafka's layout. Its lists of patterns and of warm-up tasks stay empty. */
public final class StreamsValues {
    public static final List<RecordType<?, ?>> RECORDS = List.of(
            new RecordType<>(
                    17,
                    StreamsRecord.Epoch.class,
                    (key, record) -> {},
                    flexible(StreamsValues::writeMetadata, StreamsValues::readMetadata),
                    (groupId, key, value) -> new StreamsRecord.Epoch(groupId, value)),
            new RecordType<>(
                    19,
                    StreamsRecord.Profile.class,
                    (key, record) -> key.string(record.memberId()),
                    flexible(StreamsValues::writeMember, StreamsValues::readMember),
                    (groupId, key, value) -> new StreamsRecord.Profile(groupId, key.string(), value)),
            new RecordType<>(
                    20,
                    StreamsRecord.Assigned.class,
                    (key, record) -> {},
                    flexible(ConsumerValues::writeTargetEpoch, ConsumerValues::readTargetEpoch),
                    (groupId, key, value) -> new StreamsRecord.Assigned(groupId, value)),
            new RecordType<>(
                    21,
                    StreamsRecord.Target.class,
                    (key, record) -> key.string(record.memberId()),
                    flexible(StreamsValues::writeTarget, StreamsValues::readTarget),
                    (groupId, key, value) -> new StreamsRecord.Target(groupId, key.string(), value)),
            new RecordType<>(
                    22,
                    StreamsRecord.Held.class,
                    (key, record) -> key.string(record.memberId()),
                    flexible(StreamsValues::writeAssignment, StreamsValues::readAssignment),
                    (groupId, key, value) -> new StreamsRecord.Held(groupId, key.string(), value)),
            new RecordType<>(
                    23,
                    StreamsRecord.Topology.class,
                    (key, record) -> {},
                    flexible(StreamsValues::writeTopology, StreamsValues::readTopology),
                    (groupId, key, value) -> new StreamsRecord.Topology(groupId, value)));

    private static final int EPOCHS_TAG = 0;

    /** Millrace's own. Kafka keeps a request to shut down only in memory. */
    private static final int SHUTDOWN_TAG = 10_000;

    /** Kafka numbers a Streams member's states from 1, and a consumer's from 0. */
    private static final int FIRST_STATE = 1;

    private StreamsValues() {}

    private static void writeMetadata(FieldWriter out, StreamsRecord.Metadata metadata) {
        out.int32(metadata.epoch()).int64(metadata.inputsHash());
        if (metadata.shutdownBy() == null) out.noTags();
        else out.tag(SHUTDOWN_TAG, field -> field.string(metadata.shutdownBy()));
    }

    private static StreamsRecord.Metadata readMetadata(FieldReader in) {
        int epoch = in.int32();
        long hash = in.int64();
        FieldReader shutdown = in.tags().get(SHUTDOWN_TAG);
        return new StreamsRecord.Metadata(epoch, hash, shutdown == null ? null : shutdown.string());
    }

    private static void writeMember(FieldWriter out, StreamsMemberMetadata member) {
        out.string(member.instanceId())
                .string(member.rackId())
                .string(member.clientId())
                .string(member.clientHost())
                .int32(member.rebalanceTimeoutMs())
                .int32(member.topologyEpoch())
                .string(member.processId());
        UserEndpoint endpoint = member.endpoint();
        if (endpoint == null) out.int8(-1);
        else out.int8(1).string(endpoint.host()).int16(endpoint.port()).noTags();
        writePairs(out, member.tags()).noTags();
    }

    private static StreamsMemberMetadata readMember(FieldReader in) {
        return new StreamsMemberMetadata(
                in.nullableString(),
                in.nullableString(),
                in.string(),
                in.string(),
                in.int32(),
                in.int32(),
                in.string(),
                in.int8() < 0 ? null : ended(new UserEndpoint(in.string(), Short.toUnsignedInt(in.int16())), in),
                readPairs(in));
    }

    private static void writeTarget(FieldWriter out, Set<Task> target) {
        for (Task.Role role : Task.Role.values()) {
            out.array(
                    Task.bySubtopology(target, role, Map::entry),
                    (item, tasks) -> writeIds(item, tasks).noTags());
        }
        writeNone(out).noTags();
    }

    private static Set<Task> readTarget(FieldReader in) {
        return Set.copyOf(readHeld(in, 0).keySet());
    }

    private static void writeAssignment(FieldWriter out, CurrentAssignment<Task> assignment) {
        out.int32(assignment.epoch()).int32(assignment.previousEpoch()).int8(FIRST_STATE + assignment.progress().code);
        writeHeld(out, assignment.assigned());
        writeHeld(out, assignment.revoking());
        out.noTags();
    }

    private static CurrentAssignment<Task> readAssignment(FieldReader in) {
        int epoch = in.int32();
        return new CurrentAssignment<>(
                epoch, in.int32(), Progress.of(in.int8() - FIRST_STATE), readHeld(in, epoch), readHeld(in, epoch));
    }

    private static void writeHeld(FieldWriter out, Map<Task, Integer> held) {
        for (Task.Role role : Task.Role.values()) {
            out.array(Task.bySubtopology(held.keySet(), role, Map::entry), (item, tasks) -> {
                List<Integer> epochs = tasks.getValue().stream()
                        .map(partition -> held.get(new Task(new TaskId(tasks.getKey(), partition), role)))
                        .toList();
                writeIds(item, tasks).tag(EPOCHS_TAG, field -> field.array(epochs, FieldWriter::int32));
            });
        }
        writeNone(out);
    }

    private static FieldWriter writeIds(FieldWriter out, Map.Entry<String, List<Integer>> tasks) {
        return out.string(tasks.getKey()).array(tasks.getValue(), FieldWriter::int32);
    }

    /** Reads the tasks of each role and, where they are given, the epochs in which those came. */
    private static Map<Task, Integer> readHeld(FieldReader in, int defaultEpoch) {
        Map<Task, Integer> held = new HashMap<>();
        for (Task.Role role : Task.Role.values()) {
            in.array(item -> {
                        String subtopology = item.string();
                        return ConsumerValues.readPartitions(
                                item, defaultEpoch, partition -> new Task(new TaskId(subtopology, partition), role));
                    })
                    .forEach(held::putAll);
        }
        readNone(in);
        return Map.copyOf(held);
    }

    static void writeTopology(FieldWriter out, StreamsTopology topology) {
        out.int32(topology.epoch())
                .array(topology.subtopologies(), StreamsValues::writeSubtopology)
                .noTags();
    }

    private static StreamsTopology readTopology(FieldReader in) {
        return new StreamsTopology(in.int32(), in.array(StreamsValues::readSubtopology));
    }

    private static void writeSubtopology(FieldWriter out, Subtopology subtopology) {
        writeNone(out.string(subtopology.id()).array(subtopology.sources(), FieldWriter::string))
                .array(subtopology.changelogs(), StreamsValues::writeTopic)
                .array(subtopology.repartitionSinks(), FieldWriter::string)
                .array(subtopology.repartitionSources(), StreamsValues::writeTopic)
                .array(
                        subtopology.copartitionGroups(),
                        (item, group) -> writeNone(item.array(group.sources(), (list, place) -> list.int16(place)))
                                .array(group.repartitionSources(), (list, place) -> list.int16(place))
                                .noTags())
                .noTags();
    }

    private static Subtopology readSubtopology(FieldReader in) {
        return ended(
                new Subtopology(
                        in.string(),
                        in.array(FieldReader::string),
                        readNone(in).array(StreamsValues::readTopic),
                        in.array(FieldReader::string),
                        in.array(StreamsValues::readTopic),
                        in.array(item -> ended(
                                new CopartitionGroup(
                                        item.array(FieldReader::int16),
                                        readNone(item).array(FieldReader::int16)),
                                item))),
                in);
    }

    private static void writeTopic(FieldWriter out, TopicSpec topic) {
        writePairs(out.string(topic.name()).int32(topic.partitions()).int16(topic.replicationFactor()), topic.configs())
                .noTags();
    }

    private static TopicSpec readTopic(FieldReader in) {
        return ended(new TopicSpec(in.string(), in.int32(), in.int16(), readPairs(in)), in);
    }

    private static FieldWriter writePairs(FieldWriter out, SortedMap<String, String> pairs) {
        return out.array(
                pairs.entrySet(),
                (item, pair) ->
                        item.string(pair.getKey()).string(pair.getValue()).noTags());
    }

    private static SortedMap<String, String> readPairs(FieldReader in) {
        SortedMap<String, String> pairs = new TreeMap<>();
        in.array(item -> ended(Map.entry(item.string(), item.string()), item))
                .forEach(pair -> pairs.put(pair.getKey(), pair.getValue()));
        return pairs;
    }

    private static FieldWriter writeNone(FieldWriter out) {
        return out.array(List.of(), (item, none) -> {});
    }

    private static FieldReader readNone(FieldReader in) {
        in.array(item -> {
            throw GroupCodec.unknown("a source pattern or a warm-up task");
        });
        return in;
    }

    /** Passes over the tagged fields that end a struct. */
    private static <T> T ended(T struct, FieldReader in) {
        in.tags();
        return struct;
    }
}
