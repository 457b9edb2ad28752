package io.millrace.coordinator.group.share;

import static io.millrace.coordinator.runtime.FieldEncoding.FLEXIBLE;

import io.millrace.coordinator.group.record.GroupRecord;
import io.millrace.coordinator.group.record.RecordType;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.runtime.FieldReader;
import io.millrace.coordinator.runtime.FieldWriter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A share group's records in {@code __consumer_offsets}. Their key types are far above those that Kafka gives out. */
sealed interface ShareRecord extends GroupRecord {
    /** Deleting this deletes the group. */
    record Epoch(String groupId, @Nullable Integer value) implements ShareRecord {}

    record Member(String groupId, String memberId, @Nullable ShareMember value) implements ShareRecord {}

    /** Slot 0 has a partition's whole state, and the slots after it have the changes since. */
    record State(
            String groupId,
            TopicIdPartition partition,
            int slot,
            @Nullable Stored value) implements ShareRecord {}

    /** The position is that of an image that had the partition, so that only a later image can show it deleted. */
    record Stored(long metadataPosition, ShareState state) {}

    static List<RecordType<?, ?>> types() {
        return List.of(
                new RecordType<Epoch, Integer>(
                        10_000,
                        Epoch.class,
                        (key, record) -> {},
                        new RecordType.Value<>(0, FLEXIBLE, FieldWriter::int32, FieldReader::int32),
                        (groupId, key, value) -> new Epoch(groupId, value)),
                new RecordType<Member, ShareMember>(
                        10_001,
                        Member.class,
                        (key, record) -> key.string(record.memberId()),
                        new RecordType.Value<>(0, FLEXIBLE, ShareRecord::writeMember, ShareRecord::readMember),
                        (groupId, key, value) -> new Member(groupId, key.string(), value)),
                new RecordType<State, Stored>(
                        10_002,
                        State.class,
                        (key, record) -> key.uuid(record.partition().topicId())
                                .int32(record.partition().partition())
                                .int16(record.slot()),
                        new RecordType.Value<>(
                                0,
                                FLEXIBLE,
                                (out, stored) -> stored.state().write(out.varlong(stored.metadataPosition())),
                                in -> new Stored(in.varlong(), ShareState.read(in))),
                        (groupId, key, value) ->
                                new State(groupId, new TopicIdPartition(key.uuid(), key.int32()), key.int16(), value)));
    }

    private static void writeMember(FieldWriter out, ShareMember member) {
        out.string(member.rackId())
                .string(member.clientId())
                .string(member.clientHost())
                .array(member.topics(), FieldWriter::string);
    }

    private static ShareMember readMember(FieldReader in) {
        return new ShareMember(in.nullableString(), in.string(), in.string(), in.array(FieldReader::string));
    }
}
