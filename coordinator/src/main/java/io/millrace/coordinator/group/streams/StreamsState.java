package io.millrace.coordinator.group.streams;

import io.millrace.coordinator.group.model.MemberTable;
import io.millrace.coordinator.group.record.CurrentAssignment;
import io.millrace.coordinator.group.record.StreamsMemberMetadata;
import io.millrace.coordinator.group.record.StreamsRecord;
import io.millrace.coordinator.group.record.StreamsTopology;
import io.millrace.coordinator.group.record.TargetEpoch;
import io.millrace.coordinator.group.record.Task;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The state built from a Streams group's records. It changes only in {@link #apply}, which takes them in any order that
 * compaction can leave.
 */
final class StreamsState extends MemberTable<StreamsMember> {
    final String groupId;

    private final Map<Task, List<String>> holders = new HashMap<>();
    private StreamsRecord.Metadata metadata = new StreamsRecord.Metadata(TargetEpoch.FIRST, 0, null);
    private TargetEpoch target = TargetEpoch.NONE;
    private StreamsTopology topology = StreamsTopology.NONE;
    private long topologySizeBytes;
    private long topologyWeightBytes;
    private long membersSizeBytes;
    private long membersWeightBytes;
    private int endpointCount;

    StreamsState(String groupId) {
        super(new TreeMap<>(), member -> member.metadata().instanceId());
        this.groupId = groupId;
    }

    void apply(StreamsRecord record) {
        if (record instanceof StreamsRecord.Epoch changed) {
            metadata = Objects.requireNonNullElse(changed.value(), metadata);
        } else if (record instanceof StreamsRecord.Assigned changed) {
            target = Objects.requireNonNullElse(changed.value(), TargetEpoch.NONE);
        } else if (record instanceof StreamsRecord.Topology changed) {
            topology = Objects.requireNonNullElse(changed.value(), StreamsTopology.NONE);
            topologySizeBytes = topology.sizeBytes();
            topologyWeightBytes = topology.weightBytes();
        } else if (record instanceof StreamsRecord.OfStreamsMember changed) {
            StreamsMember before = find(changed.memberId());
            if (before == null && changed.value() == null) return;
            if (before != null) uncount(before);
            StreamsMember after = applied(changed, before == null ? StreamsMember.blank(changed.memberId()) : before);
            set(changed.memberId(), after);
            if (after != null) count(after);
        }
    }

    private static @Nullable StreamsMember applied(StreamsRecord.OfStreamsMember record, StreamsMember member) {
        if (record instanceof StreamsRecord.Target changed) {
            return new StreamsMember(
                    member.id(),
                    member.metadata(),
                    Objects.requireNonNullElse(changed.value(), Set.of()),
                    member.assignment());
        }
        if (record instanceof StreamsRecord.Held changed) {
            return new StreamsMember(
                    member.id(),
                    member.metadata(),
                    member.target(),
                    Objects.requireNonNullElse(changed.value(), CurrentAssignment.none()));
        }
        StreamsMemberMetadata profile = ((StreamsRecord.Profile) record).value();
        return profile == null ? null : new StreamsMember(member.id(), profile, member.target(), member.assignment());
    }

    private void count(StreamsMember member) {
        tally(member, 1);
        member.assignment()
                .all()
                .forEach(task -> holders.computeIfAbsent(task, first -> new ArrayList<>(1))
                        .add(member.id()));
    }

    private void uncount(StreamsMember member) {
        tally(member, -1);
        for (Task task : member.assignment().all()) {
            holders.computeIfPresent(task, (same, ids) -> ids.remove(member.id()) && ids.isEmpty() ? null : ids);
        }
    }

    private void tally(StreamsMember member, int sign) {
        membersSizeBytes += sign * member.metadata().sizeBytes();
        membersWeightBytes += sign * member.weightBytes();
        if (member.metadata().endpoint() != null) endpointCount += sign;
    }

    /** Only one member runs a task. The threads of a process share its state directory, so only one of them has a copy. */
    boolean isFreeFor(StreamsMember member, Task task) {
        if (task.isActive() && othersWith(task, member).findAny().isPresent()) return false;
        return Stream.concat(
                        othersWith(task.id().active(), member),
                        othersWith(task.id().standby(), member))
                .noneMatch(other ->
                        other.metadata().processId().equals(member.metadata().processId()));
    }

    private Stream<StreamsMember> othersWith(Task task, StreamsMember member) {
        return holders.getOrDefault(task, List.of()).stream()
                .filter(id -> !id.equals(member.id()))
                .map(this::get);
    }

    /** Whether the member runs an earlier topology than the group's, and so can have none of its tasks. */
    boolean isStale(StreamsMember member) {
        return member.metadata().topologyEpoch() < topology.epoch();
    }

    StreamsRecord.Metadata metadata() {
        return metadata;
    }

    TargetEpoch target() {
        return target;
    }

    StreamsTopology topology() {
        return topology;
    }

    boolean needsAssignment() {
        return target.epoch() < metadata.epoch();
    }

    boolean hasEndpoints() {
        return endpointCount > 0;
    }

    long sizeBytes() {
        return topologySizeBytes + membersSizeBytes;
    }

    long weightBytes() {
        return topologyWeightBytes + membersWeightBytes;
    }
}
