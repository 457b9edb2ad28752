package io.millrace.server.replica;

import io.millrace.coordinator.metadata.record.LinkedTopic;
import io.millrace.log.batch.BatchBuilder;
import io.millrace.log.batch.BatchRefusal;
import io.millrace.log.batch.BatchRewrite;
import io.millrace.log.batch.Marker;
import io.millrace.log.batch.RecordBatch;
import io.millrace.log.model.ProducerStatus;
import io.millrace.log.partition.PartitionLog;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.protocol.Errors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A leader's rules for a topic that a link has made, for one leader epoch. Guarded by the replica's lock.
 *
 * <p>Until the cut-over the log takes only the source's batches, with their own offsets and leader epochs. Successive
 * leaders then write under the same epoch, which is safe because each log is a prefix of what the source committed.
 * Afterwards it takes only local batches, whose epochs are later than any imported one, so that a replica which had
 * imported more than the leader finds that it diverges.
 */
final class LeaderImport {
    private static final Logger LOG = LoggerFactory.getLogger(LeaderImport.class);

    private final Replica replica;
    private final PartitionLog log;
    private final int epoch;
    private boolean hasEnded;

    LeaderImport(Replica replica, int epoch) {
        this.replica = replica;
        this.log = replica.log();
        this.epoch = epoch;
    }

    /** Leaves out batches from the epoch floor on. They can be fetched again once the floor has been raised. */
    void append(ByteBuffer batches) throws PartitionRefusal {
        LinkedTopic link = requireCopying();
        replica.forgetImportedProducers();
        try {
            log.appendAsFollower(batches, Math.min(epoch, link.epochFloor() - 1));
        } catch (BatchRefusal refusal) {
            throw new PartitionRefusal(refusal);
        } catch (IOException failure) {
            throw new PartitionRefusal(failure);
        }
    }

    LinkedTopic requireCopying() throws PartitionRefusal {
        LinkedTopic link = replica.link();
        if (link == null || !link.isCopying() || replica.isBeingRewritten)
            throw new PartitionRefusal(Errors.NOT_LEADER_OR_FOLLOWER);
        return link;
    }

    /** Refuses a local write until the import is over. */
    void requireEnded() throws PartitionRefusal {
        if (hasEnded) return;
        LinkedTopic link = replica.link();
        if (link != null) {
            if (link.isCopying())
                throw new PartitionRefusal(
                        Errors.POLICY_VIOLATION, link.whyReadOnly(log.id().topic()));
            if (epoch < link.epochFloor() || replica.isBeingRewritten)
                throw new PartitionRefusal(Errors.NOT_LEADER_OR_FOLLOWER);
            abortImportedTransactions(link);
            // The first local batch has the other replicas do the same.
            replica.forgetImportedProducers();
        }
        hasEnded = true;
    }

    /** Ends the import if the topic has been cut over, without waiting for a write. */
    void endIfDue() {
        LinkedTopic link = replica.link();
        if (link == null || link.isCopying()) return;
        try {
            requireEnded();
        } catch (PartitionRefusal notYet) {
            LOG.debug("{} cannot end its import yet: {}", replica, notYet.getMessage());
        }
    }

    /** Their coordinator is in the other cluster, so nothing else would end them. */
    private void abortImportedTransactions(LinkedTopic link) throws PartitionRefusal {
        long importedEnd = log.endOfEpoch(link.epochFloor() - 1).endOffset();
        // Once the imported records are deleted, this offset only says where the log starts.
        if (!replica.holdsOnlyImports() && importedEnd <= log.startOffset()) return;
        List<ProducerStatus> open = log.producers().stream()
                .filter(producer ->
                        producer.isInTransactionAt(producer.epoch()) && producer.transactionFirstOffset() < importedEnd)
                .toList();
        // The last marker ends every other transaction too.
        boolean hasLocalTransaction =
                log.producers().stream().anyMatch(producer -> producer.transactionFirstOffset() >= importedEnd);
        for (ProducerStatus producer : open) {
            boolean isLast = !hasLocalTransaction && producer.equals(open.get(open.size() - 1));
            Marker abort = isLast ? Marker.ABORT_LAST_IMPORTED : Marker.ABORT_IMPORTED;
            var marker = new RecordBatch(
                    BatchBuilder.marker(producer.id(), producer.epoch(), abort, producer.lastTimestamp()));
            BatchRewrite.setEndsImport(marker, true);
            try {
                log.appendAsLeader(marker, epoch);
            } catch (IOException failure) {
                throw new PartitionRefusal(failure);
            }
            LOG.warn(
                    "{}: aborted the transaction of the source's producer {} from offset {}, which was open at the cut-over",
                    replica,
                    producer.id(),
                    producer.transactionFirstOffset());
        }
    }
}
