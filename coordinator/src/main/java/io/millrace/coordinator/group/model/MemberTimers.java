package io.millrace.coordinator.group.model;

import io.millrace.coordinator.runtime.ResettableTimer;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The timers that remove the members of a group that runs on heartbeats alone. */
public final class MemberTimers {
    /** A member that is waiting for its assignment heartbeats sooner, since it can learn of it in no other way. */
    public static final int WAITING_INTERVAL_MS = 250;

    private static final Logger LOG = LoggerFactory.getLogger(MemberTimers.class);

    /** The second runs while the member has to act, such as to revoke partitions. */
    private record Timers(ResettableTimer session, ResettableTimer rebalance) {
        void cancel() {
            session.cancel();
            rebalance.cancel();
        }
    }

    private final String groupId;
    private final GroupContext context;
    private final Consumer<String> evict;
    private final Map<String, Timers> timers = new HashMap<>();

    public MemberTimers(String groupId, GroupContext context, Consumer<String> evict) {
        this.groupId = groupId;
        this.context = context;
        this.evict = evict;
    }

    public void resetSession(String memberId, int timeoutMs) {
        timersOf(memberId).session().resetMs(timeoutMs);
    }

    /** Leaves one that is already running as it is. */
    public void startRebalanceTimeout(String memberId, int timeoutMs) {
        ResettableTimer rebalance = timersOf(memberId).rebalance();
        if (!rebalance.isSet()) rebalance.resetMs(timeoutMs);
    }

    public void cancelRebalanceTimeout(String memberId) {
        timersOf(memberId).rebalance().cancel();
    }

    public void forget(String memberId) {
        Timers running = timers.remove(memberId);
        if (running != null) running.cancel();
    }

    public void stop() {
        timers.values().forEach(Timers::cancel);
    }

    private Timers timersOf(String memberId) {
        return timers.computeIfAbsent(
                memberId,
                absent -> new Timers(
                        context.deadline(() -> expire(memberId, "session")),
                        context.deadline(() -> expire(memberId, "rebalance"))));
    }

    private void expire(String memberId, String what) {
        LOG.info("Group {} drops member {}, whose {} timed out", groupId, memberId, what);
        evict.accept(memberId);
    }
}
