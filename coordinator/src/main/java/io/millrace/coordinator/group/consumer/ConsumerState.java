package io.millrace.coordinator.group.consumer;

import io.millrace.coordinator.group.model.NameCounts;
import io.millrace.coordinator.group.model.StaticMembers;
import io.millrace.coordinator.group.record.CurrentAssignment;
import io.millrace.coordinator.group.record.GroupEpoch;
import io.millrace.coordinator.group.record.GroupRecord;
import io.millrace.coordinator.group.record.HeapEstimates;
import io.millrace.coordinator.group.record.MemberMetadata;
import io.millrace.coordinator.group.record.MemberProtocol;
import io.millrace.coordinator.group.record.TargetEpoch;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * The state built from a KIP-848 group's records. It changes only in {@link #apply}, which takes them in any order that
 * compaction can leave.
 */
final class ConsumerState {

    final String groupId;
    final NameCounts topicNames = new NameCounts();
    final NameCounts regexes = new NameCounts();
    final NameCounts assignors = new NameCounts();

    private final NameCounts classicProtocols = new NameCounts();
    private final SortedMap<String, ConsumerGroupMember> members = new TreeMap<>();
    private final StaticMembers statics = new StaticMembers();
    private final Map<TopicIdPartition, String> holders = new HashMap<>();
    private GroupEpoch epoch = new GroupEpoch(TargetEpoch.FIRST, 0);
    private TargetEpoch target = TargetEpoch.NONE;
    private int classicCount;
    private long sizeBytes;
    private long profileWeightBytes;

    ConsumerState(String groupId) {
        this.groupId = groupId;
    }

    void apply(GroupRecord.OfConsumerGroup record) {
        if (record instanceof GroupRecord.Epoch changed) {
            epoch = Objects.requireNonNullElse(changed.value(), epoch);
        } else if (record instanceof GroupRecord.Assigned changed) {
            target = Objects.requireNonNullElse(changed.value(), TargetEpoch.NONE);
        } else if (record instanceof GroupRecord.OfMember changed) {
            ConsumerGroupMember member = members.get(changed.memberId());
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
            members.put(id, new ConsumerGroupMember(id, member.metadata(), partitions, member.assignment()));
        } else if (record instanceof GroupRecord.Held changed) {
            CurrentAssignment<TopicIdPartition> assignment =
                    Objects.requireNonNullElse(changed.value(), CurrentAssignment.none());
            member.assignment().all().forEach(partition -> holders.remove(partition, id));
            assignment.all().forEach(partition -> holders.put(partition, id));
            members.put(id, new ConsumerGroupMember(id, member.metadata(), member.target(), assignment));
        } else if (record instanceof GroupRecord.Profile changed) {
            uncount(member);
            if (changed.value() == null) {
                member.assignment().all().forEach(partition -> holders.remove(partition, id));
                members.remove(id);
            } else {
                var next = new ConsumerGroupMember(id, changed.value(), member.target(), member.assignment());
                count(next);
                members.put(id, next);
            }
        }
    }

    private void count(ConsumerGroupMember member) {
        tally(member, NameCounts::add, 1);
        statics.add(member.id(), member.metadata().instanceId());
    }

    private void uncount(ConsumerGroupMember member) {
        tally(member, NameCounts::remove, -1);
        statics.remove(member.id(), member.metadata().instanceId());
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

    /** In order of id. */
    Collection<ConsumerGroupMember> members() {
        return Collections.unmodifiableCollection(members.values());
    }

    @Nullable
    ConsumerGroupMember find(@Nullable String memberId) {
        return memberId == null ? null : members.get(memberId);
    }

    @Nullable
    ConsumerGroupMember findInstance(@Nullable String instanceId) {
        return find(statics.memberIdOf(instanceId));
    }

    ConsumerGroupMember get(String memberId) {
        return Objects.requireNonNull(members.get(memberId), memberId);
    }

    Errors identify(String memberId, @Nullable String instanceId) {
        return statics.identify(memberId, instanceId, members);
    }

    boolean isFreeFor(String memberId, TopicIdPartition partition) {
        return holders.getOrDefault(partition, memberId).equals(memberId);
    }

    boolean isAllClassic() {
        return classicCount == members.size();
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
