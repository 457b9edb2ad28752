package io.millrace.coordinator.group.model;

import io.millrace.coordinator.group.record.CurrentAssignment;
import io.millrace.coordinator.group.record.CurrentAssignment.Progress;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Moves a member towards its target, so that no partition ever has two owners: it first revokes what it should not
 * have, then enters the target's epoch, then gets each new partition once its previous owner has revoked it. A
 * Streams group moves its tasks in the same way.
 */
public final class CurrentAssignmentBuilder {
    private CurrentAssignmentBuilder() {}

    /**
     * The member's assignment after one more step.
     *
     * @param owned what the member says it has; null if it does not say, which means that nothing has changed
     */
    public static <T> CurrentAssignment<T> next(
            CurrentAssignment<T> now, Set<T> target, int targetEpoch, @Nullable Set<T> owned, Predicate<T> isFree) {
        boolean nothingToDo = switch (now.progress()) {
            case SETTLED -> now.epoch() == targetEpoch;
            case REVOKING -> stillOwnsAny(owned, now.revoking().keySet());
            case AWAITING_OTHERS -> false;
        };
        if (nothingToDo) return now;

        Map<T, Integer> kept = new HashMap<>();
        Map<T, Integer> revoking = new HashMap<>();
        now.assigned()
                .forEach((partition, since) -> (target.contains(partition) ? kept : revoking).put(partition, since));
        if (stillOwnsAny(owned, revoking.keySet())) {
            return new CurrentAssignment<>(
                    now.epoch(), now.previousEpoch(), Progress.REVOKING, Map.copyOf(kept), Map.copyOf(revoking));
        }

        target.stream().filter(isFree).forEach(partition -> kept.putIfAbsent(partition, targetEpoch));
        return new CurrentAssignment<>(
                targetEpoch,
                now.epoch() == targetEpoch ? now.previousEpoch() : now.epoch(),
                kept.size() == target.size() ? Progress.SETTLED : Progress.AWAITING_OTHERS,
                Map.copyOf(kept),
                Map.of());
    }

    private static <T> boolean stillOwnsAny(@Nullable Set<T> owned, Set<T> partitions) {
        return !partitions.isEmpty() && (owned == null || !Collections.disjoint(owned, partitions));
    }
}
