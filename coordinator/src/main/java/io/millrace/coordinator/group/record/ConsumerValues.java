package io.millrace.coordinator.group.record;

import io.millrace.coordinator.group.record.CurrentAssignment.Progress;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.runtime.FieldEncoding;
import io.millrace.coordinator.runtime.FieldReader;
import io.millrace.coordinator.runtime.FieldWriter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/** The values of a KIP-848 group's records. No struct among them has more than one tagged field. */
public final class ConsumerValues {
    public static final List<RecordType<?, ?>> RECORDS = List.of(
            new RecordType<>(
                    3,
                    GroupRecord.Epoch.class,
                    (key, record) -> {},
                    flexible(ConsumerValues::writeEpoch, ConsumerValues::readEpoch),
                    (groupId, key, value) -> new GroupRecord.Epoch(groupId, value)),
            new RecordType<>(
                    5,
                    GroupRecord.Profile.class,
                    (key, record) -> key.string(record.memberId()),
                    flexible(ConsumerValues::writeMemberMetadata, ConsumerValues::readMemberMetadata),
                    (groupId, key, value) -> new GroupRecord.Profile(groupId, key.string(), value)),
            new RecordType<>(
                    6,
                    GroupRecord.Assigned.class,
                    (key, record) -> {},
                    flexible(ConsumerValues::writeTargetEpoch, ConsumerValues::readTargetEpoch),
                    (groupId, key, value) -> new GroupRecord.Assigned(groupId, value)),
            new RecordType<>(
                    7,
                    GroupRecord.Target.class,
                    (key, record) -> key.string(record.memberId()),
                    flexible(ConsumerValues::writeTarget, ConsumerValues::readTarget),
                    (groupId, key, value) -> new GroupRecord.Target(groupId, key.string(), value)),
            new RecordType<>(
                    8,
                    GroupRecord.Held.class,
                    (key, record) -> key.string(record.memberId()),
                    flexible(ConsumerValues::writeCurrentAssignment, ConsumerValues::readCurrentAssignment),
                    (groupId, key, value) -> new GroupRecord.Held(groupId, key.string(), value)));

    private static final int TAG = 0;

    private ConsumerValues() {}

    static void writeEpoch(FieldWriter out, GroupEpoch epoch) {
        out.int32(epoch.epoch()).tag(TAG, field -> field.int64(epoch.topicsHash()));
    }

    static GroupEpoch readEpoch(FieldReader in) {
        return new GroupEpoch(in.int32(), taggedNumber(in));
    }

    static void writeTargetEpoch(FieldWriter out, TargetEpoch target) {
        out.int32(target.epoch()).tag(TAG, field -> field.int64(target.assignedEpochMs()));
    }

    static TargetEpoch readTargetEpoch(FieldReader in) {
        return new TargetEpoch(in.int32(), taggedNumber(in));
    }

    private static long taggedNumber(FieldReader in) {
        FieldReader field = in.tags().get(TAG);
        return field == null ? 0 : field.int64();
    }

    static void writeMemberMetadata(FieldWriter out, MemberMetadata metadata) {
        out.string(metadata.instanceId())
                .string(metadata.rackId())
                .string(metadata.clientId())
                .string(metadata.clientHost())
                .array(metadata.topics(), FieldWriter::string)
                .string(metadata.regex())
                .int32(metadata.rebalanceTimeoutMs())
                .string(metadata.assignor())
                .tag(TAG, field -> writeClassic(field, metadata.classic()));
    }

    static MemberMetadata readMemberMetadata(FieldReader in) {
        return new MemberMetadata(
                in.nullableString(),
                in.nullableString(),
                in.string(),
                in.string(),
                in.array(FieldReader::string),
                Objects.requireNonNullElse(in.nullableString(), ""),
                in.int32(),
                in.nullableString(),
                readClassic(in.tags().get(TAG)));
    }

    /** Starts with whether it is there. Null is written out, because Kafka reads a missing tag as an empty struct. */
    private static void writeClassic(FieldWriter out, MemberMetadata.@Nullable Classic classic) {
        if (classic == null) {
            out.varint(0);
            return;
        }
        out.varint(1)
                .int32(classic.sessionTimeoutMs())
                .array(
                        classic.protocols(),
                        (item, protocol) -> item.string(protocol.name())
                                .bytes(protocol.metadata().bytes())
                                .noTags())
                .noTags();
    }

    private static MemberMetadata.@Nullable Classic readClassic(@Nullable FieldReader in) {
        if (in == null || in.varint() == 0) return null;
        return new MemberMetadata.Classic(in.int32(), in.array(item -> {
            var protocol = new MemberProtocol(item.string(), new OpaqueBytes(item.bytes()));
            item.tags();
            return protocol;
        }));
    }

    static void writeTarget(FieldWriter out, Set<TopicIdPartition> target) {
        out.array(
                        PartitionSets.byTopic(target).entrySet(),
                        (item, topic) -> item.uuid(topic.getKey())
                                .array(topic.getValue(), FieldWriter::int32)
                                .noTags())
                .noTags();
    }

    static Set<TopicIdPartition> readTarget(FieldReader in) {
        return Set.copyOf(readHeld(in, 0).keySet());
    }

    static void writeCurrentAssignment(FieldWriter out, CurrentAssignment<TopicIdPartition> assignment) {
        out.int32(assignment.epoch()).int32(assignment.previousEpoch()).int8(assignment.progress().code);
        writeHeld(out, assignment.assigned());
        writeHeld(out, assignment.revoking());
        out.noTags();
    }

    static CurrentAssignment<TopicIdPartition> readCurrentAssignment(FieldReader in) {
        int epoch = in.int32();
        int previousEpoch = in.int32();
        Progress progress = Progress.of(in.int8());
        return new CurrentAssignment<>(epoch, previousEpoch, progress, readHeld(in, epoch), readHeld(in, epoch));
    }

    private static void writeHeld(FieldWriter out, Map<TopicIdPartition, Integer> held) {
        out.array(PartitionSets.byTopic(held.keySet()).entrySet(), (item, topic) -> {
            List<Integer> epochs = topic.getValue().stream()
                    .map(partition -> held.get(new TopicIdPartition(topic.getKey(), partition)))
                    .toList();
            item.uuid(topic.getKey())
                    .array(topic.getValue(), FieldWriter::int32)
                    .tag(TAG, field -> field.array(epochs, FieldWriter::int32));
        });
    }

    /** Reads topics with their partitions and, where they are given, the epochs in which those came. */
    private static Map<TopicIdPartition, Integer> readHeld(FieldReader in, int defaultEpoch) {
        Map<TopicIdPartition, Integer> held = new HashMap<>();
        in.array(item -> readTopic(item, defaultEpoch)).forEach(held::putAll);
        return Map.copyOf(held);
    }

    private static Map<TopicIdPartition, Integer> readTopic(FieldReader in, int defaultEpoch) {
        Uuid topicId = in.uuid();
        return readPartitions(in, defaultEpoch, partition -> new TopicIdPartition(topicId, partition));
    }

    static <T> Map<T, Integer> readPartitions(FieldReader in, int defaultEpoch, IntFunction<T> keyOf) {
        List<Integer> partitions = in.array(FieldReader::int32);
        FieldReader tagged = in.tags().get(TAG);
        List<Integer> epochs = tagged == null ? List.of() : tagged.array(FieldReader::int32);
        return IntStream.range(0, partitions.size())
                .boxed()
                .collect(Collectors.toMap(
                        i -> keyOf.apply(partitions.get(i)), i -> epochs.isEmpty() ? defaultEpoch : epochs.get(i)));
    }

    static <V> RecordType.Value<V> flexible(BiConsumer<FieldWriter, V> writer, Function<FieldReader, V> reader) {
        return new RecordType.Value<>(0, FieldEncoding.FLEXIBLE, writer, reader);
    }
}
