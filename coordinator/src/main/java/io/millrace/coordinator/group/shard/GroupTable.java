package io.millrace.coordinator.group.shard;

import io.millrace.coordinator.group.classic.ClassicGroup;
import io.millrace.coordinator.group.consumer.ConsumerGroup;
import io.millrace.coordinator.group.consumer.GroupConversion;
import io.millrace.coordinator.group.model.ClassicMemberHost;
import io.millrace.coordinator.group.model.CommittingGroup;
import io.millrace.coordinator.group.model.Group;
import io.millrace.coordinator.group.model.GroupContext;
import io.millrace.coordinator.group.model.GroupType;
import io.millrace.coordinator.group.record.GroupRecord;
import io.millrace.coordinator.group.record.HeapEstimates;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Which groups there are. A group's type is that of its latest record. */
final class GroupTable {
    private static final Logger LOG = LoggerFactory.getLogger(GroupTable.class);

    private final GroupContext context;
    private final List<GroupType> types;
    private final Map<String, Group> groups = new LinkedHashMap<>();
    private final Map<String, Long> weights = new HashMap<>();
    private long weightBytes;

    GroupTable(GroupContext context, List<GroupType> types) {
        this.context = context;
        this.types = types;
    }

    /** A tombstone of another type than the group's is left over from before its conversion. */
    void apply(GroupRecord record) {
        GroupType type =
                types.stream().filter(known -> known.owns(record)).findFirst().orElseThrow();
        Group group = record.value() != null ? findOrReplace(record.groupId(), type) : find(record.groupId());
        if (group == null || !group.type().equals(type) || group.apply(record)) return;
        groups.remove(group.id());
        group.stop();
    }

    <G extends Group> Optional<G> find(String groupId, Class<G> kind) {
        return Optional.ofNullable(find(groupId)).filter(kind::isInstance).map(kind::cast);
    }

    @Nullable
    Group find(String groupId) {
        return groups.get(groupId);
    }

    /** A group that nothing else is known of, as when it only has offsets, is an empty classic one. */
    Group findOrAdd(String groupId) {
        return groups.computeIfAbsent(groupId, absent -> create(groupId, ClassicGroup.TYPE));
    }

    List<Group> all() {
        return List.copyOf(groups.values());
    }

    static long weightOfEmpty(String groupId) {
        return HeapEstimates.GROUP + 2L * groupId.length();
    }

    /** As of each group's last {@link #reweigh}. A member that times out in mid-rebalance is still counted until then. */
    long weightBytes() {
        return weightBytes;
    }

    void reweigh(String groupId) {
        Group group = find(groupId);
        long now = group == null ? 0 : weightOfEmpty(groupId) + group.weightBytes();
        Long before = group == null ? weights.remove(groupId) : weights.put(groupId, now);
        weightBytes += now - (before == null ? 0 : before);
    }

    int size() {
        return groups.size();
    }

    /** The group for a classic client to join. An empty consumer or Streams group becomes a classic one. */
    ClassicMemberHost forClassicJoin(String groupId) {
        Optional.ofNullable(find(groupId)).filter(GroupTable::yieldsToClassic).ifPresent(Group::delete);
        return (ClassicMemberHost) findOrAdd(groupId);
    }

    static boolean yieldsToClassic(Group group) {
        return group instanceof CommittingGroup && !(group instanceof ClassicGroup) && group.isEmpty();
    }

    /** Starts a group of this type, in place of any empty one of that id. Its offsets stay. */
    Group startAs(String groupId, GroupType type) {
        Optional.ofNullable(find(groupId)).ifPresent(Group::delete);
        return findOrReplace(groupId, type);
    }

    /** The group for a KIP-848 client to join. Empty if it is classic and cannot be upgraded, or of another type. */
    Optional<ConsumerGroup> forConsumerJoin(String groupId) {
        if (find(groupId) == null) return Optional.of(consumer(groupId));
        if (!(find(groupId) instanceof ClassicGroup classic)) return find(groupId, ConsumerGroup.class);
        if (classic.isEmpty()) return Optional.of((ConsumerGroup) startAs(groupId, ConsumerGroup.TYPE));
        if (!context.settings().consumer().migrationPolicy().allowsUpgrade()) return Optional.empty();
        return GroupConversion.fromClassic(groupId, classic.snapshot(), classic::protocolsOf, context.image())
                .map(records -> {
                    convert(classic, records);
                    return consumer(groupId);
                });
    }

    /** Turns a KIP-848 group classic once only classic members are left. */
    void downgradeIfDue(String groupId) {
        if (find(groupId) instanceof ConsumerGroup group
                && context.settings().consumer().migrationPolicy().allowsDowngrade()) {
            group.asClassic()
                    .ifPresent(snapshot -> convert(group, List.of(new GroupRecord.Classic(groupId, snapshot))));
        }
    }

    private void convert(Group group, List<GroupRecord> records) {
        group.delete();
        records.forEach(context::write);
        Group converted = Objects.requireNonNull(find(group.id()));
        converted.start();
        LOG.info(
                "Group {} moves to the {} protocol with its members",
                group.id(),
                converted.type().name());
    }

    private ConsumerGroup consumer(String groupId) {
        return (ConsumerGroup) findOrReplace(groupId, ConsumerGroup.TYPE);
    }

    private Group findOrReplace(String groupId, GroupType type) {
        Group known = find(groupId);
        if (known != null && known.type().equals(type)) return known;
        Group created = create(groupId, type);
        groups.put(groupId, created);
        if (known != null) known.stop();
        return created;
    }

    private Group create(String groupId, GroupType type) {
        return type.factory().create(groupId, context, () -> downgradeIfDue(groupId));
    }
}
