package io.millrace.coordinator.group.share;

import static io.millrace.coordinator.group.share.ShareHeartbeat.refusal;

import io.millrace.coordinator.group.model.GroupContext;
import io.millrace.coordinator.group.model.MemberTimers;
import io.millrace.coordinator.group.model.NameCounts;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.runtime.ResettableTimer;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.kafka.common.message.ShareGroupHeartbeatResponseData;
import org.apache.kafka.common.message.ShareGroupHeartbeatResponseData.Assignment;
import org.apache.kafka.common.message.ShareGroupHeartbeatResponseData.TopicPartitions;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A share group's members, their sessions and their assignment. */
final class ShareMembership {
    private static final Logger LOG = LoggerFactory.getLogger(ShareMembership.class);

    /** The epochs are the last two that this coordinator has told the member, or 0. */
    private static final class Session {
        final ResettableTimer timeout;
        int epoch;
        int previousEpoch;

        Session(ResettableTimer timeout) {
            this.timeout = timeout;
        }
    }

    private final String groupId;
    private final GroupContext context;
    private final SharePartitions partitions;
    private final SortedMap<String, ShareMember> members = new TreeMap<>();
    private final Map<String, Session> sessions = new HashMap<>();
    private final NameCounts topicNames = new NameCounts();
    private @Nullable ShareAssignment assignment;
    private boolean topicsChanged = true;
    private int epoch;
    private long weightBytes;

    ShareMembership(String groupId, GroupContext context, SharePartitions partitions) {
        this.groupId = groupId;
        this.context = context;
        this.partitions = partitions;
    }

    void applyEpoch(int next) {
        epoch = next;
    }

    void apply(String memberId, @Nullable ShareMember next) {
        ShareMember before = next == null ? members.remove(memberId) : members.put(memberId, next);
        if (before != null) {
            before.topics().forEach(topicNames::remove);
            weightBytes -= before.weightBytes() + memberId.length();
        }
        if (next != null) {
            next.topics().forEach(topicNames::add);
            weightBytes += next.weightBytes() + memberId.length();
        }
    }

    void start() {
        members.keySet().forEach(this::heardFrom);
    }

    void stop() {
        sessions.values().forEach(session -> session.timeout.cancel());
    }

    void onTopicsChanged() {
        topicsChanged = true;
    }

    ShareGroupHeartbeatResponseData answer(ShareHeartbeat beat) {
        String memberId = beat.request().memberId();
        int claimed = beat.request().memberEpoch();
        ShareMember known = members.get(memberId);
        if (known == null && !beat.joins()) {
            return refusal(Errors.UNKNOWN_MEMBER_ID, "Group " + groupId + " has no member " + memberId + ".");
        }
        if (beat.leaves()) {
            remove(memberId);
            return new ShareGroupHeartbeatResponseData().setMemberId(memberId).setMemberEpoch(claimed);
        }
        if (!beat.joins() && !isCurrent(memberId, claimed)) {
            return refusal(
                    Errors.FENCED_MEMBER_EPOCH, "The member is not in epoch " + claimed + ". It must join again.");
        }
        followTopics();
        ShareMember next = beat.update(known);
        if (!next.equals(known)) {
            Optional<ShareGroupHeartbeatResponseData> refusal = makeRoom(known, next);
            if (refusal.isPresent()) return refusal.get();
            context.write(new ShareRecord.Member(groupId, memberId, next));
            if (known == null || !known.topics().equals(next.topics())) raiseEpoch();
        }
        return reply(memberId, beat);
    }

    SortedMap<String, ShareMember> members() {
        return Collections.unmodifiableSortedMap(members);
    }

    int epoch() {
        return epoch;
    }

    int epochOf(String memberId) {
        Session session = sessions.get(memberId);
        return session == null || session.epoch == 0 ? epoch : session.epoch;
    }

    long weightBytes() {
        return weightBytes;
    }

    /** The latest, or a new one if the assignment interval has passed. A group that has no partitions does not wait. */
    ShareAssignment assignment() {
        long nowNs = context.term().nowNs();
        long intervalNs = Duration.ofMillis(context.shareSettings(groupId).assignmentIntervalMs())
                .toNanos();
        if (assignment == null
                || (assignment.epoch() < epoch
                        && (members.isEmpty()
                                || assignment.byMember().isEmpty()
                                || nowNs - assignment.madeAtNs() >= intervalNs))) {
            assignment = ShareAssignment.of(epoch, nowNs, members, existing(topicNames.names()));
        }
        return assignment;
    }

    private boolean isCurrent(String memberId, int claimed) {
        Session session = Objects.requireNonNull(sessions.get(memberId));
        return session.epoch == 0 ? claimed <= epoch : claimed == session.epoch || claimed == session.previousEpoch;
    }

    /** A topic that appears while the group is subscribed to it is read from its first record. */
    private void followTopics() {
        if (!topicsChanged) return;
        topicsChanged = false;
        List<Topic> topics = existing(topicNames.names());
        topics.forEach(topic -> partitions.cover(topic, ShareState.EARLIEST));
        if (!members.isEmpty() && !assignment().partitionCounts().equals(ShareAssignment.partitionCountsOf(topics)))
            raiseEpoch();
    }

    private Optional<ShareGroupHeartbeatResponseData> makeRoom(@Nullable ShareMember known, ShareMember next) {
        if (known == null && members.size() >= context.settings().share().maxMembers())
            return full(Errors.GROUP_MAX_SIZE_REACHED, "group.share.max.size");
        long growth = next.weightBytes() - (known == null ? 0 : known.weightBytes());
        if (growth > 0 && weightBytes + growth > context.settings().maxMetadataBytes())
            return full(Errors.MESSAGE_TOO_LARGE, "group.max.metadata.bytes");
        boolean fits = context.hasRoomFor(growth)
                && existing(next.topics()).stream().allMatch(topic -> partitions.cover(topic, startOf(topic)));
        return fits ? Optional.empty() : full(Errors.POLICY_VIOLATION, "group.max.memory.bytes");
    }

    /** A subscribed topic that has no state has appeared since, even if {@link #onTopicsChanged} has yet to say so. */
    private long startOf(Topic topic) {
        return topicNames.count(topic.name()) > 0 ? ShareState.EARLIEST : ShareState.NOT_STARTED;
    }

    private Optional<ShareGroupHeartbeatResponseData> full(Errors error, String limit) {
        return Optional.of(refusal(error, "Group " + groupId + " is at the broker's " + limit + "."));
    }

    private ShareGroupHeartbeatResponseData reply(String memberId, ShareHeartbeat beat) {
        ShareAssignment current = assignment();
        Session session = heardFrom(memberId);
        int intervalMs = context.shareSettings(groupId).heartbeatIntervalMs();
        var response = new ShareGroupHeartbeatResponseData()
                .setMemberId(memberId)
                .setMemberEpoch(current.epoch())
                .setHeartbeatIntervalMs(
                        current.epoch() < epoch ? Math.min(intervalMs, MemberTimers.WAITING_INTERVAL_MS) : intervalMs);
        int claimed = beat.request().memberEpoch();
        // A member sends its subscription again after any error, and may then have missed an assignment.
        if (session.epoch == 0 || claimed != current.epoch() || beat.request().subscribedTopicNames() != null) {
            var assigned = new Assignment();
            current.of(memberId)
                    .forEach((topicId, indexes) -> assigned.topicPartitions()
                            .add(new TopicPartitions().setTopicId(topicId).setPartitions(indexes)));
            response.setAssignment(assigned);
        }
        if (session.epoch != current.epoch()) {
            session.previousEpoch = claimed;
            session.epoch = current.epoch();
        }
        return response;
    }

    private Session heardFrom(String memberId) {
        Session session = sessions.computeIfAbsent(
                memberId,
                absent -> new Session(context.deadline(() -> {
                    LOG.info("Group {} drops member {}, whose session timed out", groupId, memberId);
                    remove(memberId);
                })));
        session.timeout.resetMs(context.shareSettings(groupId).sessionTimeoutMs());
        return session;
    }

    private void remove(String memberId) {
        followTopics();
        Objects.requireNonNull(sessions.remove(memberId)).timeout.cancel();
        context.write(new ShareRecord.Member(groupId, memberId, null));
        raiseEpoch();
        if (members.isEmpty()) assignment = null;
    }

    private void raiseEpoch() {
        context.write(new ShareRecord.Epoch(groupId, epoch + 1));
    }

    private List<Topic> existing(Collection<String> names) {
        MetadataImage image = context.image();
        return names.stream().flatMap(name -> image.topic(name).stream()).toList();
    }
}
