package io.millrace.coordinator.group.record;

import java.util.Arrays;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The partitions that a member of a KIP-848 group owns, or the tasks of a member of a Streams group. Each is kept with
 * the member epoch in which it was assigned, so that a commit for it is valid from that epoch on (KIP-1251).
 *
 * @param previousEpoch still accepted, in case the reply that raised the epoch was lost
 * @param revoking those that it has been told to revoke and still owns
 */
public record CurrentAssignment<T>(
        int epoch, int previousEpoch, Progress progress, Map<T, Integer> assigned, Map<T, Integer> revoking) {

    /** The epoch of a static member that has stopped and whose place is kept. */
    public static final int AWAY_EPOCH = -2;

    /** How far the member is from its target. */
    public enum Progress {
        SETTLED(0),
        REVOKING(1),
        AWAITING_OTHERS(2);

        final int code;

        Progress(int code) {
            this.code = code;
        }

        static Progress of(int code) {
            return Arrays.stream(values())
                    .filter(each -> each.code == code)
                    .findFirst()
                    .orElseThrow();
        }
    }

    public static <T> CurrentAssignment<T> none() {
        return new CurrentAssignment<>(0, 0, Progress.SETTLED, Map.of(), Map.of());
    }

    public Set<T> all() {
        Set<T> all = new HashSet<>(assigned.keySet());
        all.addAll(revoking.keySet());
        return all;
    }

    public boolean holds(T partition) {
        return assigned.containsKey(partition) || revoking.containsKey(partition);
    }

    public boolean isAway() {
        return epoch == AWAY_EPOCH;
    }

    public boolean isSettledAt(int targetEpoch) {
        return epoch == targetEpoch && progress == Progress.SETTLED;
    }

    /** What is kept for a static member that has stopped. */
    public CurrentAssignment<T> away() {
        return new CurrentAssignment<>(AWAY_EPOCH, epoch, Progress.SETTLED, assigned, Map.of());
    }

    /** What a static member's restarted instance starts with. */
    public CurrentAssignment<T> resumed() {
        return new CurrentAssignment<>(0, 0, Progress.SETTLED, PartitionSets.heldSince(0, assigned.keySet()), Map.of());
    }

    /** The previous epoch means a lost reply, and is accepted if the member owns only what is assigned to it. */
    public boolean acceptsHeartbeat(int sentEpoch, @Nullable Set<T> owned) {
        return sentEpoch == epoch
                || (sentEpoch == previousEpoch
                        && sentEpoch < epoch
                        && owned != null
                        && assigned.keySet().containsAll(owned));
    }

    /** Whether the member has held the partition without a break since {@code sinceEpoch}. */
    public boolean hasHeld(T partition, int sinceEpoch) {
        Integer from = assigned.containsKey(partition) ? assigned.get(partition) : revoking.get(partition);
        return from != null && from <= sinceEpoch;
    }
}
