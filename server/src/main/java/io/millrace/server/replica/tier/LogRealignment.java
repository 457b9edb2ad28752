package io.millrace.server.replica.tier;

import io.millrace.log.batch.BatchBuilder;
import io.millrace.log.batch.Marker;
import io.millrace.log.batch.RecordBatch;
import io.millrace.log.model.ProducerStatus;
import io.millrace.log.partition.PartitionLog;
import io.millrace.log.producer.ProducerStateEntry;
import io.millrace.log.remote.RemoteFolder;
import io.millrace.server.replica.ReplicaTier;
import java.io.IOException;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes a new leader's log follow on from the remote segments, before it serves. What is in the bucket was committed, so it
 * wins over a log that an unclean election chose, or that a restore has just created.
 */
final class LogRealignment {
    private static final Logger LOG = LoggerFactory.getLogger(LogRealignment.class);

    private LogRealignment() {}

    /** Blocks. {@code end} is null if the bucket has no records. */
    static void run(PartitionLog log, ReplicaTier tier, RemoteFolder.@Nullable EndState end, int leaderEpoch)
            throws IOException {
        Set<Long> openAtEnd = end == null
                ? Set.of()
                : end.producers().all().stream()
                        .filter(ProducerStateEntry::isInTransaction)
                        .map(ProducerStateEntry::id)
                        .collect(Collectors.toSet());
        if (!tier.isContinuedBy(log)) {
            if (log.endOffset() > 0) {
                LOG.warn(
                        "{} ends at offset {} and does not follow on from remote storage, so it starts again at {}",
                        log,
                        log.endOffset(),
                        tier.endOffset());
            }
            if (end == null) log.restartAt(tier.endOffset());
            else log.tiered().restartAt(end.offset(), end.epochs(), end.producers());
        }
        if (end == null) return;
        for (ProducerStatus producer : log.producers()) {
            long firstOffset = producer.transactionFirstOffset();
            boolean spansEnd = openAtEnd.contains(producer.id()) && 0 <= firstOffset && firstOffset < end.offset();
            if (spansEnd || tier.hasLostItsMarker(producer))
                log.appendAsLeader(marker(producer, tier, end), leaderEpoch);
        }
    }

    /** With the outcome that the transaction had. Its coordinator will not write the marker again. */
    private static RecordBatch marker(ProducerStatus producer, ReplicaTier tier, RemoteFolder.EndState end) {
        boolean wasAborted = end.aborts().stream()
                .anyMatch(abort -> abort.producerId() == producer.id()
                        && abort.markerOffset() >= end.offset()
                        && abort.firstOffset() < end.offset());
        int coordinatorEpoch = Math.max(0, producer.coordinatorEpoch());
        // A new epoch resets the sequence, so no batch of this cluster's producer with that id counts as a repeat.
        int epoch = tier.endsInOtherCluster() ? Math.min(Short.MAX_VALUE, producer.epoch() + 1) : producer.epoch();
        return new RecordBatch(BatchBuilder.marker(
                producer.id(),
                (short) epoch,
                wasAborted ? Marker.abort(coordinatorEpoch) : Marker.commit(coordinatorEpoch),
                producer.lastTimestamp()));
    }
}
