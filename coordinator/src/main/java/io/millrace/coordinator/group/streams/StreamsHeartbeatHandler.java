package io.millrace.coordinator.group.streams;

import static io.millrace.coordinator.group.streams.StreamsHeartbeat.refusal;

import io.millrace.coordinator.group.model.GroupContext;
import io.millrace.coordinator.group.model.HeartbeatRefusal;
import io.millrace.coordinator.group.model.MemberTimers;
import io.millrace.coordinator.group.record.CurrentAssignment;
import io.millrace.coordinator.group.record.CurrentAssignment.Progress;
import io.millrace.coordinator.group.record.StreamsMemberMetadata;
import io.millrace.coordinator.group.record.StreamsRecord;
import io.millrace.coordinator.group.record.StreamsTopology;
import io.millrace.coordinator.group.record.Task;
import io.millrace.coordinator.group.streams.StreamsHeartbeat.Answer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatResponseData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatResponseData.Status;
import org.apache.kafka.common.message.StreamsGroupHeartbeatResponseData.TaskIds;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Handles StreamsGroupHeartbeat, by which a member joins, gets its tasks, stays and leaves. */
record StreamsHeartbeatHandler(
        StreamsState state,
        StreamsMembership membership,
        TaskTargets targets,
        TaskOffsets offsets,
        Supplier<QueryEndpoints> endpoints,
        GroupContext context) {
    /** Kafka's values. They tell a member when to report its tasks' offsets. */
    private static final int TASK_OFFSET_INTERVAL_MS = 60_000;

    private static final int ACCEPTABLE_RECOVERY_LAG = 10_000;

    /** The rest are created after the next heartbeat. */
    private static final int MAX_TOPICS_TO_CREATE = 100;

    Answer answer(StreamsHeartbeat beat) {
        if (beat.joins()) return join(beat);
        StreamsGroupHeartbeatRequestData request = beat.request();
        Errors identity = state.identify(request.memberId(), request.instanceId());
        if (identity != Errors.NONE)
            return refusal(HeartbeatRefusal.unidentified(identity, state.groupId, request.memberId()));
        StreamsMember member = state.get(request.memberId());
        if (beat.leaves()) return leave(member, request);
        if (!member.assignment().acceptsHeartbeat(request.memberEpoch(), member.asPromoted(beat.owned())))
            return refusal(HeartbeatRefusal.fenced(member.epoch(), request.memberEpoch()));
        return stay(beat, member, null);
    }

    private Answer join(StreamsHeartbeat beat) {
        StreamsMember known = state.find(beat.request().memberId());
        StreamsMember sameInstance = state.findInstance(beat.request().instanceId());
        if (sameInstance != null && !sameInstance.equals(known)) {
            if (!sameInstance.assignment().isAway() || known != null)
                return refusal(HeartbeatRefusal.unreleased(sameInstance.id()));
            known = sameInstance;
        }
        StreamsTopology topology = Objects.requireNonNull(beat.topology());
        if (topology.equals(state.topology())) return stay(beat, known, null);
        if (state.members().isEmpty()) return stay(beat, null, topology);
        if (topology.epoch() < state.topology().epoch()) return stay(beat, known, null);
        return refusal(
                Errors.INVALID_REQUEST,
                "The members of group " + state.groupId
                        + " run another topology. Stop them all, and wait until the group is empty.");
    }

    /** @param topology null unless it is to replace the group's */
    private Answer stay(StreamsHeartbeat beat, @Nullable StreamsMember known, @Nullable StreamsTopology topology) {
        String memberId = beat.request().memberId();
        StreamsMemberMetadata metadata =
                beat.update(known == null || beat.joins() ? StreamsMemberMetadata.BLANK : known.metadata());
        Errors room = membership.roomFor(metadata, known, topology);
        if (room != Errors.NONE) return refusal(HeartbeatRefusal.full(room, state.groupId, "group.streams.max.size"));

        if (topology != null) context.write(new StreamsRecord.Topology(state.groupId, topology));
        if (known != null && known.assignment().isAway()) membership.replace(known, memberId);
        membership.put(memberId, metadata);
        offsets.note(beat.request());
        if (beat.request().shutdownApplication()) membership.requestShutdown(memberId);
        Optional<Status> delay = targets.assignIfDue();
        CurrentAssignment<Task> before = state.get(memberId).assignment();
        Set<Task> owned = beat.owned();
        CurrentAssignment<Task> after = membership.reconcile(memberId, owned);

        StreamsMember member = state.get(memberId);
        var response = new StreamsGroupHeartbeatResponseData()
                .setMemberId(memberId)
                .setMemberEpoch(after.epoch())
                .setHeartbeatIntervalMs(intervalMs(after))
                .setTaskOffsetIntervalMs(TASK_OFFSET_INTERVAL_MS)
                .setAcceptableRecoveryLag(ACCEPTABLE_RECOVERY_LAG)
                .setStatus(statuses(member, beat.caller().version()));
        delay.ifPresent(response.status()::add);
        // After any error a member says again what it owns, and may then have missed an assignment.
        Set<Task> assigned = after.assigned().keySet();
        if (beat.joins()
                || !assigned.equals(before.assigned().keySet())
                || (owned != null && !assigned.equals(owned))) {
            response.setActiveTasks(taskIds(assigned, Task.Role.ACTIVE))
                    .setStandbyTasks(taskIds(assigned, Task.Role.STANDBY))
                    .setWarmupTasks(List.of());
        }
        // A stale member's right to see topics was checked on its own topology, not on the group's.
        if (state.isStale(member)) return new Answer(response, List.of());
        QueryEndpoints current = endpoints.get();
        response.setEndpointInformationEpoch(current.epoch());
        if (current.epoch() != beat.request().endpointInformationEpoch())
            response.setPartitionsByUserEndpoint(current.endpoints());
        return new Answer(
                response,
                targets.plan().missingTopics().stream()
                        .limit(MAX_TOPICS_TO_CREATE)
                        .toList());
    }

    private List<Status> statuses(StreamsMember member, int version) {
        List<Status> statuses = new ArrayList<>();
        if (state.isStale(member)) {
            statuses.add(StreamsStatus.STALE_TOPOLOGY.because(
                    "The member's topology has epoch " + member.metadata().topologyEpoch() + ", and the group's "
                            + state.topology().epoch() + "."));
        } else {
            targets.plan().obstacle().ifPresent(statuses::add);
        }
        String shutdownBy = state.metadata().shutdownBy();
        if (shutdownBy != null)
            statuses.add(StreamsStatus.SHUTDOWN_APPLICATION.because(
                    "Member " + shutdownBy + " met a fatal error, and asked the whole application to stop."));
        List<String> lacking = context.streamsSettings(state.groupId).rackAwareTags().stream()
                .filter(tag -> !member.metadata().tags().containsKey(tag))
                .toList();
        if (version >= 1 && !lacking.isEmpty()) {
            statuses.add(StreamsStatus.MISSING_CLIENT_TAGS.because("Set client.tag.NAME for "
                    + StreamsStatus.some(lacking) + ", by which the group places its standby tasks."));
        }
        return statuses;
    }

    /** Streams gives a missing source topic two intervals to appear, so a group that is not ready keeps the full one. */
    private int intervalMs(CurrentAssignment<Task> held) {
        int configuredMs = context.streamsSettings(state.groupId).heartbeatIntervalMs();
        boolean waiting =
                targets.plan().isReady() && (state.needsAssignment() || held.progress() == Progress.AWAITING_OTHERS);
        return waiting
                ? (int) Math.min(configuredMs, Math.max(MemberTimers.WAITING_INTERVAL_MS, targets.initialDelayLeftMs()))
                : configuredMs;
    }

    private static List<TaskIds> taskIds(Set<Task> tasks, Task.Role role) {
        return Task.bySubtopology(
                tasks,
                role,
                (id, partitions) -> new TaskIds().setSubtopologyId(id).setPartitions(partitions));
    }

    private Answer leave(StreamsMember member, StreamsGroupHeartbeatRequestData request) {
        if (request.shutdownApplication()) membership.requestShutdown(member.id());
        if (request.memberEpoch() == CurrentAssignment.AWAY_EPOCH) membership.markTemporarilyLeft(member);
        else membership.remove(member.id());
        return new Answer(
                new StreamsGroupHeartbeatResponseData().setMemberId(member.id()).setMemberEpoch(request.memberEpoch()),
                List.of());
    }
}
