package io.millrace.server.replica.manager;

import io.millrace.coordinator.loop.Loop;
import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.WriteRound;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.Incarnation;
import io.millrace.coordinator.metadata.record.LogReport;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.log.partition.PartitionLog;
import io.millrace.log.partition.SyncCallback;
import io.millrace.server.replica.Replica;
import io.millrace.server.replica.Replicas;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.Executor;

/**
 * Reports this broker's log end offset for partitions that await an election. Such a partition has no leader, so the
 * log does not change and the report stays valid; a restart fails the guard on the broker epoch. On the metadata loop.
 */
final class LogReports implements RoundWriter.Planner<TopicIdPartition> {
    private final Incarnation self;
    private final Replicas replicas;
    private final Loop loop;
    private final Executor disk;
    private final RoundWriter<TopicIdPartition> writer;

    /** These are reported without their unsynced tails, or a full disk would hold up the election. */
    private final Set<TopicIdPartition> failedToSync = new HashSet<>();

    LogReports(Incarnation self, Replicas replicas, MetadataManager metadata, Loop loop, Executor disk) {
        this.self = self;
        this.replicas = replicas;
        this.loop = loop;
        this.disk = disk;
        this.writer = new RoundWriter<>(metadata, loop, this);
    }

    void request(TopicIdPartition key) {
        writer.request(key);
    }

    @Override
    public boolean plan(TopicIdPartition key, MetadataImage image, WriteRound round) {
        int nodeId = self.nodeId();
        boolean syncFailed = failedToSync.remove(key);
        PartitionState state = image.partition(key).orElse(null);
        if (state == null
                || !state.awaitsReportFrom(nodeId)
                || !image.brokers().isAdmitted(self)
                || !image.brokers().isLive(nodeId)) return false;

        Replica replica = replicas.find(key);
        if (replica != null && replica.isBeingRewritten) return false;
        if (replica != null
                && !syncFailed
                && replica.durableEndOffset() < replica.log().endOffset()) {
            syncAndRequest(replica);
            return false;
        }
        // A missing log is reported only once its fault is stored, since only clearing the fault withdraws the report.
        // Storing the fault triggers this again.
        if (replica == null && image.faults(key).isReadable(nodeId)) return false;
        LogReport report = replica == null ? new LogReport(nodeId, -1, -1) : reportOf(replica);
        round.update().relyingOnBroker(nodeId).putPartition(key, state.withReport(report));
        return true;
    }

    private LogReport reportOf(Replica replica) {
        PartitionLog log = replica.log();
        long endOffset = replica.durableEndOffset();
        int epoch = endOffset == log.endOffset() ? log.lastBatchEpoch() : log.epochAt(endOffset - 1);
        return new LogReport(self.nodeId(), epoch, endOffset);
    }

    /** A replica that was copying committed records must not be elected for those that a power cut would take. */
    private void syncAndRequest(Replica replica) {
        SyncCallback onSync = failure -> loop.execute(() -> {
            if (failure != null) failedToSync.add(replica.key());
            request(replica.key());
        });
        replica.log().requestSync(disk, onSync);
    }
}
