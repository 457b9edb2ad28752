package io.millrace.compat.chaos.fault;

import java.util.Locale;
import java.util.function.Consumer;

/** Every kind of fault. Each undoes itself before it returns. */
public enum Fault {
    KILL(6, Needs.NOTHING, Harm.NONE, ProcessFaults::kill),
    KILL_CONTROLLER(4, Needs.NOTHING, Harm.NONE, ProcessFaults::killController),
    KILL_ALL(2, Needs.NOTHING, Harm.NONE, ProcessFaults::killAll),
    FREEZE(6, Needs.NOTHING, Harm.NONE, ProcessFaults::freeze),
    ROLLING_RESTART(1, Needs.NOTHING, Harm.NONE, ProcessFaults::rollingRestart),
    SPLIT(8, Needs.ROOT, Harm.NONE, NetworkFaults::split),
    ONE_WAY_SPLIT(8, Needs.ROOT, Harm.NONE, NetworkFaults::oneWaySplit),
    POWER_LOSS(8, Needs.ROOT, Harm.ONE_COPY, DiskFaults::powerLoss),
    BLACKOUT(5, Needs.ROOT, Harm.ONE_COPY, DiskFaults::blackout),
    EMPTY_DISK(5, Needs.NOTHING, Harm.ONE_COPY, DiskFaults::empty),
    FULL_DISK(4, Needs.ROOT, Harm.NONE, DiskFaults::fill),
    STALLED_DISK(4, Needs.ROOT, Harm.NONE, DiskFaults::stall),
    FLIP_SEGMENT(8, Needs.NOTHING, Harm.ONE_COPY, DamageFaults::flipSegment),
    FLIP_INDEX(3, Needs.NOTHING, Harm.NONE, DamageFaults::flipIndex),
    KILL_ETCD(3, Needs.NOTHING, Harm.NONE, EtcdFaults::kill),
    FREEZE_ETCD(3, Needs.NOTHING, Harm.NONE, EtcdFaults::freeze),
    ETCD_QUORUM_LOSS(3, Needs.NOTHING, Harm.NONE, EtcdFaults::loseQuorum),
    REVOKE_LEASES(4, Needs.NOTHING, Harm.NONE, EtcdFaults::revokeLeases),
    COMPACT_ETCD(3, Needs.NOTHING, Harm.NONE, EtcdFaults::compactUnderWatch),
    KILL_BUCKET(6, Needs.BUCKET, Harm.NONE, BucketFaults::kill),
    FREEZE_BUCKET(6, Needs.BUCKET, Harm.NONE, BucketFaults::freeze),
    RECREATE_TOPIC(3, Needs.NOTHING, Harm.NONE, AdminFaults::recreateTopic),
    CHANGE_SETTING(4, Needs.NOTHING, Harm.NONE, AdminFaults::changeSetting),
    ELECT_LEADERS(3, Needs.NOTHING, Harm.NONE, AdminFaults::electPreferredLeaders),
    REASSIGN(6, Needs.SPARE_BROKER, Harm.NONE, MoveFaults::reassign),
    CANCEL_REASSIGNMENT(4, Needs.SPARE_BROKER, Harm.NONE, MoveFaults::cancel),
    DRAIN(4, Needs.SPARE_BROKER, Harm.NONE, MoveFaults::drain);

    /** What a round must have for the fault to be possible. */
    public enum Needs {
        NOTHING,
        SPARE_BROKER,
        BUCKET,
        ROOT
    }

    /** How many copies of an acknowledged record the fault may destroy. */
    enum Harm {
        NONE,
        ONE_COPY
    }

    final int weight;
    final Harm harm;

    @SuppressWarnings("ImmutableEnumChecker") // Each is a static method.
    final Consumer<Scene> action;

    private final Needs needs;

    Fault(int weight, Needs needs, Harm harm, Consumer<Scene> action) {
        this.weight = weight;
        this.needs = needs;
        this.harm = harm;
        this.action = action;
    }

    public Needs needs() {
        return needs;
    }

    public boolean needsRoot() {
        return needs == Needs.ROOT;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
