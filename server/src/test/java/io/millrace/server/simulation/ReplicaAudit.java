package io.millrace.server.simulation;

import io.millrace.coordinator.metadata.PartitionState;
import io.millrace.log.partition.LogSlice;
import io.millrace.log.partition.Oversize;
import io.millrace.log.partition.PartitionLog;
import io.millrace.server.replica.Acks;
import io.millrace.server.replica.Leader;
import io.millrace.server.replica.PartitionRefusal;
import io.millrace.server.replica.Receipt;
import io.millrace.server.replica.Replica;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.protocol.Errors;

/** Holds one process's replicas against the {@link Ledger} after every step. It reads each record once. */
final class ReplicaAudit {
    private record Write(Leader leader, Acks acks, Receipt receipt) {}

    private final BrokerProcess process;
    private final Ledger ledger;
    private final String witness;
    private final Map<PartitionLog, Long> comparedBelow = new HashMap<>();
    private final List<Write> unanswered = new ArrayList<>();

    ReplicaAudit(BrokerProcess process, Ledger ledger) {
        this.process = process;
        this.ledger = ledger;
        this.witness = "broker " + process.nodeId;
    }

    void onAppend(Leader leader, Acks acks, Receipt receipt) {
        unanswered.add(new Write(leader, acks, receipt));
    }

    void check() {
        boolean admitted = ledger.isAdmitted(process);
        for (Replica replica : process.node.replicas().all()) {
            History history = ledger.of(replica.key());
            if (replica.state().leader() == process.nodeId) checkLeader(replica, history);
            if (!history.isPromised()) continue;
            boolean electable =
                    admitted && history.stored().filter(this::mayElect).isPresent();
            if (electable) checkComplete(replica.log(), history);
            compare(
                    replica.log(),
                    history,
                    Math.max(replica.log().highWatermark(), electable ? history.committedEnd() : 0));
        }
        unanswered.removeIf(this::checkAnswer);
    }

    private boolean mayElect(PartitionState stored) {
        return stored.isr().contains(process.nodeId) || stored.eligible().contains(process.nodeId);
    }

    private void checkLeader(Replica replica, History history) {
        try {
            Leader leader = replica.leaderForFollower(Replica.ANY_EPOCH);
            history.onLeading(leader.epoch(), process.node.incarnation());
            if (leader.knowsLatestOffset())
                history.onLatestOffset(leader.epoch(), replica.log().highWatermark());
        } catch (PartitionRefusal refusal) {
            throw new Violation("%s: %s is named as leader and does not lead", history, witness);
        }
    }

    /** The controller may elect this replica at any moment, so a record that it lacks is as good as lost. */
    private void checkComplete(PartitionLog log, History history) {
        long safeEnd = history.syncsEveryMessage ? log.syncedOffset() : log.endOffset();
        if (safeEnd >= history.committedEnd()) return;
        throw new Violation(
                "%s: %s may be elected, but has %s only %d of %d committed records",
                history, witness, history.syncsEveryMessage ? "synced" : "stored", safeEnd, history.committedEnd());
    }

    private void compare(PartitionLog log, History history, long endOffset) {
        if (log.startOffset() > history.deletableBelow()) {
            throw new Violation("%s: %s dropped the records below %d unasked", history, witness, log.startOffset());
        }
        long offset = Math.max(log.startOffset(), Math.min(comparedBelow.getOrDefault(log, 0L), log.endOffset()));
        while (offset < endOffset) {
            offset = Records.visit(read(log, offset), offset, (at, id) -> {
                if (at < endOffset) history.vouch(witness, at, id);
            });
        }
        comparedBelow.put(log, offset);
    }

    /** One batch. */
    private static ByteBuffer read(PartitionLog log, long offset) {
        try {
            LogSlice slice = log.read(offset, log.endOffset(), 0, Oversize.ALLOW_FIRST_BATCH);
            if (slice.sizeBytes() == 0) throw new Violation("%s has nothing at offset %d", log, offset);
            ByteBuffer bytes = slice.copy();
            slice.release();
            return bytes;
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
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
        if (answer == Errors.NONE && history.syncsEveryMessage && replica.log().syncedOffset() < endOffset) {
            throw new Violation("%s: %s gave acks=%s before its sync", history, witness, write.acks());
        }
        return answer != null;
    }
}
