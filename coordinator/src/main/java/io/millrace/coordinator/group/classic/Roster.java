package io.millrace.coordinator.group.classic;

import io.millrace.coordinator.group.model.Tally;
import io.millrace.coordinator.group.record.Protocol;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** A classic group's members, oldest first, with the totals that would otherwise take a pass over them for each join. */
final class Roster {
    private final Map<String, ClassicMember> members = new LinkedHashMap<>();
    private final Map<String, String> idsByInstance = new HashMap<>();
    private final Tally protocols = new Tally();
    private long sizeBytes;
    private long weightBytes;

    Collection<ClassicMember> all() {
        return Collections.unmodifiableCollection(members.values());
    }

    int size() {
        return members.size();
    }

    long weightBytes() {
        return weightBytes;
    }

    long sizeBytes() {
        return sizeBytes;
    }

    @Nullable
    ClassicMember find(@Nullable String memberId) {
        return members.get(memberId);
    }

    @Nullable
    ClassicMember findInstance(@Nullable String instanceId) {
        return find(idsByInstance.get(instanceId));
    }

    ClassicMember get(String memberId) {
        return Objects.requireNonNull(members.get(memberId), memberId);
    }

    /** Whether the sender is a member and, if it is static, still the latest run of its instance. */
    Errors identify(String memberId, @Nullable String instanceId) {
        ClassicMember member = instanceId == null ? find(memberId) : findInstance(instanceId);
        if (member == null) {
            return Errors.UNKNOWN_MEMBER_ID;
        }
        return member.id().equals(memberId) ? Errors.NONE : Errors.FENCED_INSTANCE_ID;
    }

    void put(ClassicMember member) {
        forget(members.put(member.id(), member));
        member.protocols().forEach(protocol -> protocols.add(protocol.name()));
        sizeBytes += member.sizeBytes();
        weightBytes += member.weightBytes();
        if (member.instanceId() != null) {
            idsByInstance.put(member.instanceId(), member.id());
        }
    }

    void remove(String memberId) {
        forget(members.remove(memberId));
    }

    private void forget(@Nullable ClassicMember member) {
        if (member != null) {
            member.protocols().forEach(protocol -> protocols.remove(protocol.name()));
            sizeBytes -= member.sizeBytes();
            weightBytes -= member.weightBytes();
            idsByInstance.remove(member.instanceId(), member.id());
        }
    }

    /** Nobody is let in who fails this, so the members always have a protocol in common. */
    boolean sharesAnyOf(List<Protocol> offered) {
        return offered.stream().map(Protocol::name).anyMatch(this::isShared);
    }

    /** The shared protocol that most members like best. */
    String vote() {
        var votes = new Tally();
        for (ClassicMember member : members.values()) {
            member.protocols().stream()
                    .map(Protocol::name)
                    .filter(this::isShared)
                    .findFirst()
                    .ifPresent(votes::add);
        }
        return Collections.max(votes.names(), Comparator.comparingInt(votes::count));
    }

    int rebalanceTimeoutMs() {
        return members.values().stream()
                .mapToInt(ClassicMember::rebalanceTimeoutMs)
                .max()
                .orElse(0);
    }

    private boolean isShared(String protocolName) {
        return protocols.count(protocolName) == members.size();
    }
}
