package io.millrace.server.metrics;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.ReplicaFaults;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.LongSupplier;

/**
 * Decides when a broker that has started is back in sync, so that the next one may be stopped. It waits only for what
 * can happen without another broker starting or an operator acting, and the decision is final: were it not, a fault
 * elsewhere could make every broker unready at once. Owned by the HTTP home loop.
 */
final class CatchUpCheck {
    /**
     * After a whole cluster starts, each broker leads some partitions alone and follows others. Where a name resolves
     * only once its broker is ready, they would wait for each other for ever. So a broker that others must copy from is
     * ready after this long. A broker in a rolling restart is never in that position.
     */
    static final Duration SOLE_LEADER_WAIT = Duration.ofMinutes(1);

    private final int nodeId;
    private final LongSupplier clockNs;
    private final long startNs;
    private boolean done;

    CatchUpCheck(int nodeId, LongSupplier clockNs) {
        this.nodeId = nodeId;
        this.clockNs = clockNs;
        this.startNs = clockNs.getAsLong();
    }

    /** What the broker still waits for, as a sentence. The caller has no login, so it names no topic. */
    Optional<String> obstacle(MetadataImage image) {
        if (done) return Optional.empty();
        int behind = 0;
        boolean leadsAlone = false;
        for (TopicIdPartition key : image.partitionsOn(nodeId)) {
            PartitionState state = image.partition(key).orElseThrow();
            if (!state.isr().contains(nodeId) && canJoin(image, key, state)) behind++;
            leadsAlone |= state.replicas().size() > 1 && state.isr().equals(List.of(nodeId));
        }
        done = behind == 0 || (leadsAlone && clockNs.getAsLong() - startNs >= SOLE_LEADER_WAIT.toNanos());
        return done
                ? Optional.empty()
                : Optional.of("This broker is catching up: " + behind + " of its replicas are not in sync.");
    }

    private boolean canJoin(MetadataImage image, TopicIdPartition key, PartitionState state) {
        // A move may take days, and the replicas that it started from still count.
        if (image.reassignment(key)
                .filter(move -> move.adding().contains(nodeId))
                .isPresent()) return false;
        ReplicaFaults faults = image.faults(key);
        if (!state.hasLeader())
            return faults.isEmpty() && state.replicas().stream().allMatch(image.brokers()::isLive);
        return faults.isSound(nodeId) && faults.isSound(state.leader());
    }
}
