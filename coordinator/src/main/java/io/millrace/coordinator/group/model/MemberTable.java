package io.millrace.coordinator.group.model;

import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** A group's members by member id, and the static ones also by instance id. Only the subclass changes them. */
public abstract class MemberTable<M> {
    private final Map<String, M> byId;
    private final Map<String, String> idsByInstance = new HashMap<>();
    private final Function<M, @Nullable String> instanceIdOf;

    /** @param byId an empty map, which decides the order of {@link #members} */
    protected MemberTable(Map<String, M> byId, Function<M, @Nullable String> instanceIdOf) {
        this.byId = byId;
        this.instanceIdOf = instanceIdOf;
    }

    public final Collection<M> members() {
        return Collections.unmodifiableCollection(byId.values());
    }

    public final @Nullable M find(@Nullable String memberId) {
        return memberId == null ? null : byId.get(memberId);
    }

    public final @Nullable M findInstance(@Nullable String instanceId) {
        return find(idsByInstance.get(instanceId));
    }

    public final M get(String memberId) {
        return Objects.requireNonNull(byId.get(memberId), memberId);
    }

    /** Whether the sender is a member and, if it is static, still the current member of its instance. */
    public final Errors identify(String memberId, @Nullable String instanceId) {
        String latest = instanceId == null ? memberId : idsByInstance.get(instanceId);
        if (find(latest) == null) return Errors.UNKNOWN_MEMBER_ID;
        return memberId.equals(latest) ? Errors.NONE : Errors.FENCED_INSTANCE_ID;
    }

    /**
     * Adds or replaces a member, or with null removes it, and returns the one before. An instance id stays with the member
     * that took it last.
     */
    protected final @Nullable M set(String memberId, @Nullable M member) {
        M before = member == null ? byId.remove(memberId) : byId.put(memberId, member);
        String instanceBefore = before == null ? null : instanceIdOf.apply(before);
        String instance = member == null ? null : instanceIdOf.apply(member);
        if (!Objects.equals(instanceBefore, instance)) {
            idsByInstance.remove(instanceBefore, memberId);
            if (instance != null) idsByInstance.put(instance, memberId);
        }
        return before;
    }
}
