package io.millrace.coordinator.group.consumer;

import io.millrace.coordinator.acl.DescribableTopics;
import io.millrace.coordinator.group.assignor.Assignor;
import io.millrace.coordinator.group.model.GroupContext;
import io.millrace.coordinator.group.record.GroupEpoch;
import io.millrace.coordinator.group.record.GroupRecord;
import io.millrace.coordinator.group.record.TargetEpoch;
import io.millrace.coordinator.metadata.record.Topic;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/** Bumps a group's epoch when its members or their topics change, and computes the target assignment. */
final class TargetAssignmentBuilder {
    private final ConsumerState state;
    private final GroupContext context;

    /** The topics that each regex or classic member may describe. Not stored: each heartbeat or join brings it. */
    private final Map<String, DescribableTopics> sights = new HashMap<>();

    /** The default for regex members not yet heard from by this coordinator, which likely have the same user. */
    private DescribableTopics latestSight = DescribableTopics.EVERYTHING;

    /** Null from when topics change until a member is next heard from, so that an idle group costs nothing. */
    private @Nullable SubscribedTopics topics;

    TargetAssignmentBuilder(ConsumerState state, GroupContext context) {
        this.state = state;
        this.context = context;
    }

    void onTopicsChanged() {
        topics = null;
    }

    /** Raises the epoch if the subscribed topics are no longer what it was raised for. */
    void followTopics() {
        if (topics == null && topics().hash() != state.epoch().topicsHash()) raiseEpoch();
    }

    /** Records which topics a member may describe, and reassigns if needed. Call it before sending an assignment. */
    void see(ConsumerGroupMember member, DescribableTopics describable) {
        if (member.metadata().regex().isEmpty() && !member.isClassic()) return;
        DescribableTopics before = sights.put(member.id(), describable);
        latestSight = describable;
        if (describable.equals(before == null ? DescribableTopics.EVERYTHING : before)) {
            // Its target may have been computed with fewer rights: by an earlier coordinator, or from the default.
            if (before == null && !state.needsAssignment() && wantsUnassignedTopic(member)) raiseEpoch();
            return;
        }
        Set<Uuid> visible = topics().of(member.metadata(), describable);
        boolean forbidden = member.target().stream().anyMatch(key -> !visible.contains(key.topicId()));
        // The rights that an earlier coordinator used are not known.
        boolean changed = before == null || !visible.equals(topics().of(member.metadata(), before));
        if ((forbidden || changed) && !state.needsAssignment()) raiseEpoch();
        if (forbidden) assign();
    }

    void forget(String memberId) {
        sights.remove(memberId);
    }

    void raiseEpoch() {
        context.write(new GroupRecord.Epoch(
                state.groupId, new GroupEpoch(state.epoch().epoch() + 1, topics().hash())));
    }

    /** Assigns unless the assignment interval has yet to pass. A group that has no partitions so far does not wait. */
    void assignIfDue() {
        if (!state.needsAssignment()) return;
        boolean recent = state.target()
                .isWithin(context.consumerSettings(state.groupId).assignmentIntervalMs(), context.nowEpochMs());
        if (!recent
                || state.members().stream().allMatch(member -> member.target().isEmpty())) {
            assign();
        }
    }

    void assign() {
        if (!state.needsAssignment()) return;
        Assignor assignor = Objects.requireNonNull(Assignor.BY_NAME.get(assignorName()));
        new TreeMap<>(assignor.assign(subscribers(), topics().partitionCounts())).forEach((memberId, target) -> {
            if (!target.equals(state.get(memberId).target())) {
                context.write(new GroupRecord.Target(state.groupId, memberId, Set.copyOf(target)));
            }
        });
        var assigned = new TargetEpoch(state.epoch().epoch(), context.nowEpochMs());
        context.write(new GroupRecord.Assigned(state.groupId, assigned));
    }

    /** The one that most members ask for, or the broker's default. */
    String assignorName() {
        return Collections.max(
                context.settings().consumer().assignors(), Comparator.comparingInt(state.assignors::count));
    }

    Set<String> topicNames() {
        Set<String> names = new TreeSet<>(state.topicNames.names());
        new SubscribedTopics(state, context.image()).all().map(Topic::name).forEach(names::add);
        return names;
    }

    private List<Assignor.Subscriber> subscribers() {
        record Subscription(List<String> names, String regex, boolean classic, DescribableTopics describable) {}
        Map<Subscription, Set<Uuid>> resolved = new HashMap<>();
        return state.members().stream()
                .map(member -> new Assignor.Subscriber(
                        member.id(),
                        member.metadata().instanceId(),
                        resolved.computeIfAbsent(
                                new Subscription(
                                        member.metadata().topics(),
                                        member.metadata().regex(),
                                        member.isClassic(),
                                        describableBy(member)),
                                subscription -> topics().of(member.metadata(), subscription.describable())),
                        member.target()))
                .toList();
    }

    private boolean wantsUnassignedTopic(ConsumerGroupMember member) {
        Set<Uuid> wanted = new HashSet<>(topics().of(member.metadata(), DescribableTopics.EVERYTHING));
        for (ConsumerGroupMember each : state.members()) {
            if (wanted.isEmpty()) break;
            each.target().forEach(key -> wanted.remove(key.topicId()));
        }
        return !wanted.isEmpty();
    }

    private DescribableTopics describableBy(ConsumerGroupMember member) {
        return sights.getOrDefault(member.id(), member.isClassic() ? DescribableTopics.EVERYTHING : latestSight);
    }

    private SubscribedTopics topics() {
        if (topics == null) topics = new SubscribedTopics(state, context.image());
        return topics;
    }
}
