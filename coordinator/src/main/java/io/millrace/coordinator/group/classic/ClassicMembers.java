package io.millrace.coordinator.group.classic;

import io.millrace.coordinator.group.model.MemberTable;
import io.millrace.coordinator.group.model.NameCounts;
import io.millrace.coordinator.group.record.MemberProtocol;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A classic group's members, oldest first, with the totals that would otherwise take a pass over them for each join. */
final class ClassicMembers extends MemberTable<ClassicMember> {
    private final NameCounts protocols = new NameCounts();
    private long sizeBytes;
    private long weightBytes;

    ClassicMembers() {
        super(new LinkedHashMap<>(), ClassicMember::instanceId);
    }

    Collection<ClassicMember> all() {
        return members();
    }

    int size() {
        return members().size();
    }

    long weightBytes() {
        return weightBytes;
    }

    long sizeBytes() {
        return sizeBytes;
    }

    void put(ClassicMember member) {
        forget(set(member.id(), member));
        member.protocols().forEach(protocol -> protocols.add(protocol.name()));
        sizeBytes += member.sizeBytes();
        weightBytes += member.weightBytes();
    }

    void remove(String memberId) {
        forget(set(memberId, null));
    }

    private void forget(@Nullable ClassicMember member) {
        if (member != null) {
            member.protocols().forEach(protocol -> protocols.remove(protocol.name()));
            sizeBytes -= member.sizeBytes();
            weightBytes -= member.weightBytes();
        }
    }

    /** A member that fails this cannot join, so the members always have a protocol in common. */
    boolean sharesAnyOf(List<MemberProtocol> offered) {
        return offered.stream().map(MemberProtocol::name).anyMatch(this::isShared);
    }

    /** The shared protocol that most members prefer. */
    String vote() {
        var votes = new NameCounts();
        for (ClassicMember member : members()) {
            member.protocols().stream()
                    .map(MemberProtocol::name)
                    .filter(this::isShared)
                    .findFirst()
                    .ifPresent(votes::add);
        }
        return Collections.max(votes.names(), Comparator.comparingInt(votes::count));
    }

    int rebalanceTimeoutMs() {
        return members().stream()
                .mapToInt(ClassicMember::rebalanceTimeoutMs)
                .max()
                .orElse(0);
    }

    private boolean isShared(String protocolName) {
        return protocols.count(protocolName) == size();
    }
}
