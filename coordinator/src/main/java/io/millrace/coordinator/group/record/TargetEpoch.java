package io.millrace.coordinator.group.record;

/** The group epoch for which the members' targets were worked out, and when. */
public record TargetEpoch(int epoch, long assignedEpochMs) {
    /** An empty group counts as assigned at this epoch, so its first member joins at the next. */
    public static final int FIRST = 1;

    public static final TargetEpoch NONE = new TargetEpoch(FIRST, 0);

    /** False if the clock has been set back since. */
    public boolean isWithin(int intervalMs, long nowEpochMs) {
        return assignedEpochMs <= nowEpochMs && nowEpochMs - assignedEpochMs < intervalMs;
    }
}
