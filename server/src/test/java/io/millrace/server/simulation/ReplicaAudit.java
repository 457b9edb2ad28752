package io.millrace.server.simulation;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.log.directory.LogDirectory;
import io.millrace.log.model.LogConfig;
import io.millrace.log.partition.PartitionLog;
import io.millrace.server.replica.Acks;
import io.millrace.server.replica.AppendReceipt;
import io.millrace.server.replica.Leader;
import io.millrace.server.replica.PartitionRefusal;
import io.millrace.server.replica.Replica;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.Errors;

/** Holds one process's replicas against the {@link Ledger} after every step. */
final class ReplicaAudit {
    private record Write(Leader leader, Acks acks, AppendReceipt receipt) {}

    private final BrokerProcess process;
    private final Ledger ledger;
    private final String witness;
    private final Tally tally;
    private final Map<Replica, LogAudit> logs = new HashMap<>();
    private final Map<Replica, LogDirectory> directories = new HashMap<>();
    private final List<Write> unanswered = new ArrayList<>();
    private MetadataImage admittedIn = MetadataImage.EMPTY;
    private boolean admitted;
    private MetadataImage presenceCheckedIn = MetadataImage.EMPTY;

    ReplicaAudit(BrokerProcess process, Ledger ledger, Tally tally) {
        this.process = process;
        this.tally = tally;
        this.ledger = ledger;
        this.witness = "broker " + process.nodeId;
    }

    void onAppend(Leader leader, Acks acks, AppendReceipt receipt) {
        unanswered.add(new Write(leader, acks, receipt));
    }

    void check() {
        if (admittedIn != ledger.stored()) {
            admittedIn = ledger.stored();
            admitted = ledger.isAdmitted(process);
        }
        for (Replica replica : process.node.replicas().all()) {
            LogAudit log = auditOf(replica);
            History history = log.history;
            if (process.cluster.profile.twoDisks()) countMove(replica);
            if (replica.state().leader() == process.nodeId) checkLeader(replica, history);
            if (history.budget.isDamaged(process.nodeId)) checkDamaged(replica, history);
            else if (history.isPromised())
                log.check(admitted
                        && history.stored().isPresent()
                        && mayElect(history.stored().get()));
        }
        if (admitted && process.image() != presenceCheckedIn && process.image().revision() == admittedIn.revision())
            checkPresence();
        if (!unanswered.isEmpty()) unanswered.removeIf(this::checkAnswer);
    }

    /** Retention also works on the logs of replicas that have been retired. */
    void allowRetention(long nowMs) {
        for (PartitionLog log : process.logs.logs()) {
            if (!log.config().deletes() || log.config().tier() != null) continue;
            UUID topicId = log.id().topicId();
            var key = new TopicIdPartition(
                    new Uuid(topicId.getMostSignificantBits(), topicId.getLeastSignificantBits()),
                    log.id().partition());
            History history = ledger.of(key);
            if (history.budget.isDamaged(process.nodeId)) history.allowDeletingBelow(expirableBelow(log));
            else new LogAudit(witness, log, history, tally).allowRetention(nowMs);
        }
    }

    /**
     * Reading the log would find the damage for the broker, so a sound replica in sync shows what this one commits. If none
     * is running, nothing can. Once the damage is gone, a new audit reads it all.
     */
    private void checkDamaged(Replica damaged, History history) {
        logs.remove(damaged);
        long highWatermark = damaged.log().highWatermark();
        if (!history.isPromised() || highWatermark <= history.committedEnd()) return;
        for (BrokerProcess peer : process.cluster.processes()) {
            if (history.budget.isDamaged(peer.nodeId) || !damaged.state().isr().contains(peer.nodeId)) continue;
            for (Replica replica : peer.node.replicas().all()) {
                if (replica.key().equals(history.key) && replica.log().endOffset() >= highWatermark) {
                    peer.audit.auditOf(replica).compare(highWatermark);
                    return;
                }
            }
        }
        history.budget.waive();
    }

    /** For a log that cannot be read. */
    private static long expirableBelow(PartitionLog log) {
        return log.config().retentionBytes() < 0 && log.config().retentionMs() >= LogConfig.DEFAULT.retentionMs()
                ? 0
                : log.highWatermark();
    }

    /** Once the broker has caught up with the store: a copy that it has dropped would escape every other check. */
    private void checkPresence() {
        presenceCheckedIn = process.image();
        for (History history : ledger.present()) {
            if (history.isPromised()
                    && !history.budget.isDamaged(process.nodeId)
                    && mayElect(history.stored().orElseThrow())
                    && process.node.replicas().all().stream()
                            .noneMatch(replica -> replica.key().equals(history.key)))
                throw new Violation("%s: %s may be elected, but has no copy", history, witness);
        }
    }

    private void countMove(Replica replica) {
        LogDirectory now = process.logs.holderOf(replica.log().id()).orElseThrow();
        LogDirectory before = directories.put(replica, now);
        if (before != null && before != now) tally.add(Tally.Count.MOVES_BETWEEN_DISKS);
    }

    private LogAudit auditOf(Replica replica) {
        LogAudit known = logs.get(replica);
        if (known != null) return known;
        var audit = new LogAudit(witness, replica.log(), ledger.of(replica.key()), tally);
        logs.put(replica, audit);
        return audit;
    }

    private boolean mayElect(PartitionState stored) {
        return stored.isr().contains(process.nodeId) || stored.eligible().contains(process.nodeId);
    }

    private void checkLeader(Replica replica, History history) {
        if (replica.awaitsTier() && history.isPromised())
            throw new Violation("%s: %s leads with a log that does not fit the bucket", history, witness);
        if (!history.isPromised() && replica.tier() != null && replica.leaderIfAny() == null) return;
        try {
            Leader leader = replica.leaderForFollower(Replica.ANY_EPOCH);
            history.onLeading(leader.epoch(), process.node.incarnation());
            if (leader.knowsLatestOffset())
                history.onLatestOffset(leader.epoch(), replica.log().highWatermark());
        } catch (PartitionRefusal refusal) {
            throw new Violation("%s: %s is named as leader and does not lead", history, witness);
        }
    }

    /** Returns whether the write has been answered. After its term its offsets may come to hold other records. */
    private boolean checkAnswer(Write write) {
        Replica replica = write.leader().replica();
        History history = ledger.of(replica.key());
        Errors answer = write.receipt().outcome().getNow(null);
        boolean termLasts = replica.isStillIn(write.leader().epoch())
                && process.node.replicas().all().contains(replica);
        if (!termLasts && (answer == null || answer == Errors.NONE)) {
            throw new Violation(
                    "%s: a produce on %s outlived epoch %d",
                    history, witness, write.leader().epoch());
        }
        long endOffset = write.receipt().appended().endOffset();
        boolean mustBeSynced = switch (history.flush) {
            case BEFORE_COMMIT -> write.acks() == Acks.ALL;
            case EVERY_MESSAGE -> true;
            case IN_BACKGROUND -> false;
        };
        if (answer == Errors.NONE && mustBeSynced && replica.log().syncedOffset() < endOffset) {
            throw new Violation("%s: %s gave acks=%s before its sync", history, witness, write.acks());
        }
        return answer != null;
    }
}
