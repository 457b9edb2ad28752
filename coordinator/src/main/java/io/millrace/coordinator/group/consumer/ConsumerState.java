package io.millrace.coordinator.group.consumer;

import io.millrace.coordinator.group.model.MemberTable;
import io.millrace.coordinator.group.model.NameCounts;
import io.millrace.coordinator.group.record.CurrentAssignment;
import io.millrace.coordinator.group.record.GroupEpoch;
import io.millrace.coordinator.group.record.GroupRecord;
import io.millrace.coordinator.group.record.HeapEstimates;
import io.millrace.coordinator.group.record.MemberMetadata;
import io.millrace.coordinator.group.record.MemberProtocol;
import io.millrace.coordinator.group.record.TargetEpoch;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;

/**
 * The state built from a KIP-848 group's records. It changes only in {@link #apply}, which takes them in any order that
 * compaction can leave.
 */
final class ConsumerState extends MemberTable<ConsumerGroupMember> {
    final String groupId;
    final NameCounts topicNames = new NameCounts();
    final NameCounts regexes = new NameCounts();
    final NameCounts assignors = new NameCounts();

    private final NameCounts classicProtocols = new NameCounts();
    private final Map<TopicIdPartition, String> holders = new HashMap<>();
    private GroupEpoch epoch = new GroupEpoch(TargetEpoch.FIRST, 0);
    private TargetEpoch target = TargetEpoch.NONE;
    private int classicCount;
    private long sizeBytes;
    private long profileWeightBytes;

    ConsumerState(String groupId) {
        super(new TreeMap<>(), member -> member.metadata().instanceId());
        this.groupId = groupId;
    }

    void apply(GroupRecord.OfConsumerGroup record) {
        if (record instanceof GroupRecord.Epoch changed) {
            epoch = Objects.requireNonNullElse(changed.value(), epoch);
        } else if (record instanceof GroupRecord.Assigned changed) {
            target = Objects.requireNonNullElse(changed.value(), TargetEpoch.NONE);
        } else if (record instanceof GroupRecord.OfMember changed) {
            ConsumerGroupMember member = find(changed.memberId());
            if (member != null) {
                apply(changed, member);
            } else if (changed.value() != null) {
                apply(changed, ConsumerGroupMember.blank(changed.memberId()));
            }
        }
    }

    private void apply(GroupRecord.OfMember record, ConsumerGroupMember member) {
        String id = member.id();
        if (record instanceof GroupRecord.Target changed) {
            Set<TopicIdPartition> partitions = Objects.requireNonNullElse(changed.value(), Set.of());
            set(id, new ConsumerGroupMember(id, member.metadata(), partitions, member.assignment()));
        } else if (record instanceof GroupRecord.Held changed) {
            CurrentAssignment<TopicIdPartition> assignment =
                    Objects.requireNonNullElse(changed.value(), CurrentAssignment.none());
            member.assignment().all().forEach(partition -> holders.remove(partition, id));
            assignment.all().forEach(partition -> holders.put(partition, id));
            set(id, new ConsumerGroupMember(id, member.metadata(), member.target(), assignment));
        } else if (record instanceof GroupRecord.Profile changed) {
            tally(member, NameCounts::remove, -1);
            if (changed.value() == null) {
                member.assignment().all().forEach(partition -> holders.remove(partition, id));
                set(id, null);
            } else {
                var next = new ConsumerGroupMember(id, changed.value(), member.target(), member.assignment());
                tally(next, NameCounts::add, 1);
                set(id, next);
            }
        }
    }

    private void tally(ConsumerGroupMember member, BiConsumer<NameCounts, String> change, int sign) {
        MemberMetadata metadata = member.metadata();
        metadata.topics().forEach(topic -> change.accept(topicNames, topic));
        member.protocols().forEach(protocol -> change.accept(classicProtocols, protocol.name()));
        if (!metadata.regex().isEmpty()) change.accept(regexes, metadata.regex());
        if (metadata.assignor() != null) change.accept(assignors, metadata.assignor());
        classicCount += member.isClassic() ? sign : 0;
        sizeBytes += sign * metadata.sizeBytes();
        // A member is blank until its metadata record is applied, and a blank one was never counted.
        if (!metadata.equals(MemberMetadata.BLANK))
            profileWeightBytes += sign * (metadata.weightBytes() + member.id().length());
    }

    long weightBytes() {
        return profileWeightBytes + (long) HeapEstimates.PARTITION * holders.size();
    }

    GroupEpoch epoch() {
        return epoch;
    }

    TargetEpoch target() {
        return target;
    }

    boolean needsAssignment() {
        return target.epoch() < epoch.epoch();
    }

    boolean isFreeFor(String memberId, TopicIdPartition partition) {
        return holders.getOrDefault(partition, memberId).equals(memberId);
    }

    boolean isAllClassic() {
        return classicCount == members().size();
    }

    /** The offered protocols that every classic member supports, so that the group could still be downgraded. */
    List<MemberProtocol> sharedAmong(List<MemberProtocol> offered) {
        return offered.stream()
                .filter(protocol -> classicProtocols.count(protocol.name()) == classicCount)
                .toList();
    }

    long sizeBytes() {
        return sizeBytes;
    }
}
