package io.millrace.server.share;

import io.millrace.coordinator.group.share.Delivery;
import io.millrace.coordinator.group.share.RecordState;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Where an unsettled record stands at its partition's leader, which knows more than is stored.
 *
 * @param count how often it has been delivered
 * @param holder the member that has locked it, or {@link #RECEIPT}
 * @param dueNs when its lock or its back-off ends
 */
record Status(RecordState state, int count, @Nullable String holder, OptionalLong dueNs) {
    /** In place of a member's id, which is never empty: the lock is held by whoever shows its receipt. */
    static final String RECEIPT = "";

    static Status of(RecordState state, int count) {
        return new Status(state, count, null, OptionalLong.empty());
    }

    static Status acquired(int count, String holder, long untilNs) {
        return new Status(RecordState.ACQUIRED, count, holder, OptionalLong.of(untilNs));
    }

    static Status backingOff(int count, long untilNs) {
        return new Status(RecordState.AVAILABLE, count, null, OptionalLong.of(untilNs));
    }

    boolean isDeliverable() {
        return state == RecordState.AVAILABLE && dueNs.isEmpty();
    }

    boolean isHeldBy(String member) {
        return member.equals(holder);
    }

    Delivery stored() {
        return new Delivery(state, state == RecordState.ACKNOWLEDGED ? 0 : count);
    }
}
