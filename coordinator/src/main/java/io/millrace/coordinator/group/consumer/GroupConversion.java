package io.millrace.coordinator.group.consumer;

import io.millrace.coordinator.group.model.ConsumerProtocol;
import io.millrace.coordinator.group.record.ClassicSnapshot;
import io.millrace.coordinator.group.record.CurrentAssignment;
import io.millrace.coordinator.group.record.CurrentAssignment.Progress;
import io.millrace.coordinator.group.record.GroupEpoch;
import io.millrace.coordinator.group.record.GroupRecord;
import io.millrace.coordinator.group.record.MemberMetadata;
import io.millrace.coordinator.group.record.MemberProtocol;
import io.millrace.coordinator.group.record.OpaqueBytes;
import io.millrace.coordinator.group.record.PartitionSets;
import io.millrace.coordinator.group.record.TargetEpoch;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** Converts a non-empty group to the other protocol's records. No member loses a partition. */
public final class GroupConversion {
    /** A classic member, with what it was last given and what it last said that it owned. */
    private record Consumer(
            String id, MemberMetadata metadata, Set<TopicIdPartition> assigned, Set<TopicIdPartition> claimed) {}

    private GroupConversion() {}

    /** Empty if the members are not consumers, or if an assignment has user data, which the conversion would lose. */
    public static Optional<List<GroupRecord>> fromClassic(
            String groupId,
            ClassicSnapshot group,
            Function<String, List<MemberProtocol>> protocolsOf,
            MetadataImage image) {
        if (!group.protocolType().equals(ConsumerProtocol.TYPE)) return Optional.empty();
        List<Consumer> consumers = new ArrayList<>();
        for (ClassicSnapshot.Member member : group.members()) {
            List<MemberProtocol> protocols = protocolsOf.apply(member.id());
            var subscription = ConsumerProtocol.subscription(protocols.get(0).metadata(), image);
            var assignment = ConsumerProtocol.assignment(member.assignment(), image);
            if (subscription.isEmpty()
                    || assignment.filter(given -> !given.hasUserData()).isEmpty()) {
                return Optional.empty();
            }
            consumers.add(new Consumer(
                    member.id(),
                    profile(member, subscription.get(), protocols),
                    assignment.orElseThrow().partitions(),
                    subscription.get().owned()));
        }
        return Optional.of(records(groupId, group.generation(), consumers));
    }

    private static List<GroupRecord> records(String groupId, int epoch, List<Consumer> consumers) {
        Set<TopicIdPartition> taken = new HashSet<>();
        consumers.forEach(consumer -> taken.addAll(consumer.assigned()));
        List<GroupRecord> records = new ArrayList<>();
        // The next epoch calls every member to rejoin, which also settles a rebalance that was under way.
        records.add(new GroupRecord.Epoch(groupId, new GroupEpoch(epoch + 1, 0)));
        for (Consumer consumer : consumers) {
            // A cooperative leader leaves a revoked partition unassigned, and its member owns it until it rejoins.
            Set<TopicIdPartition> held = new HashSet<>(consumer.assigned());
            consumer.claimed().stream().filter(taken::add).forEach(held::add);
            var assignment = new CurrentAssignment<>(
                    epoch, epoch, Progress.SETTLED, PartitionSets.heldSince(epoch, held), Map.of());
            records.add(new GroupRecord.Profile(groupId, consumer.id(), consumer.metadata()));
            records.add(new GroupRecord.Target(groupId, consumer.id(), consumer.assigned()));
            records.add(new GroupRecord.Held(groupId, consumer.id(), assignment));
        }
        records.add(new GroupRecord.Assigned(groupId, new TargetEpoch(epoch, 0)));
        return records;
    }

    private static MemberMetadata profile(
            ClassicSnapshot.Member member, ConsumerProtocol.Subscription subscription, List<MemberProtocol> protocols) {
        return new MemberMetadata(
                member.instanceId(),
                subscription.rackId(),
                member.clientId(),
                member.clientHost(),
                subscription.topics(),
                "",
                member.rebalanceTimeoutMs(),
                null,
                new MemberMetadata.Classic(member.sessionTimeoutMs(), protocols));
    }

    /**
     * The snapshot names no leader, so the group rebalances. Its generation is the members' latest epoch, which lets
     * up-to-date members go on committing meanwhile.
     */
    static ClassicSnapshot toClassic(ConsumerState state, MetadataImage image, long nowEpochMs) {
        String protocolName = state.sharedAmong(
                        state.members().iterator().next().protocols())
                .get(0)
                .name();
        int generation = state.members().stream()
                .mapToInt(ConsumerGroupMember::epoch)
                .max()
                .orElseThrow();
        List<ClassicSnapshot.Member> members = state.members().stream()
                .map(member -> classicMember(member, protocolName, image))
                .toList();
        return new ClassicSnapshot(ConsumerProtocol.TYPE, generation, protocolName, null, nowEpochMs, members);
    }

    private static ClassicSnapshot.Member classicMember(
            ConsumerGroupMember member, String protocolName, MetadataImage image) {
        MemberMetadata metadata = member.metadata();
        OpaqueBytes subscription = MemberProtocol.metadataOf(member.protocols(), protocolName);
        return new ClassicSnapshot.Member(
                member.id(),
                metadata.instanceId(),
                metadata.clientId(),
                metadata.clientHost(),
                metadata.rebalanceTimeoutMs(),
                Objects.requireNonNull(metadata.classic()).sessionTimeoutMs(),
                subscription,
                ConsumerProtocol.encodeAssignment(member.assignment().all(), subscription, image));
    }
}
