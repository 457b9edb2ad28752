package io.millrace.server.replica;

import io.millrace.coordinator.metadata.PartitionState;
import io.millrace.coordinator.runtime.Loop;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Does for every leader what no request prompts: noticing followers that lag, and noticing that it may have been replaced.
 *
 * <p>A leader is confirmed by its broker's lease or, while the store is away, by everyone who could replace it still
 * fetching from it. One that neither confirms sends its clients off to look for the real leader. This only spares them a
 * wait: a replaced leader could not commit anything anyway.
 */
public final class LeaderReview {
    private static final Logger LOG = LoggerFactory.getLogger(LeaderReview.class);

    private final Replicas replicas;
    private final RoleListener listener;
    private final BooleanSupplier leaseConfirmed;
    private final Duration patience;
    private final Loop loop;
    private final Map<Integer, Long> lastFetchNs = new ConcurrentHashMap<>();

    public LeaderReview(
            Replicas replicas, RoleListener listener, BooleanSupplier leaseConfirmed, Duration patience, Loop loop) {
        this.replicas = replicas;
        this.listener = listener;
        this.leaseConfirmed = leaseConfirmed;
        this.patience = patience;
        this.loop = loop;
    }

    /** From any thread. */
    public void onFetchFrom(int nodeId) {
        lastFetchNs.put(nodeId, loop.nowNs());
    }

    /** On the metadata loop. */
    public void run() {
        boolean leased = leaseConfirmed.getAsBoolean();
        int doubted = 0;
        for (Replica replica : replicas.all()) {
            if (!(replica.role() instanceof Leader leader)) continue;
            leader.review();
            boolean confirmed = leased || followersConfirm(replica.state());
            if (confirmed && !leader.isServing()) {
                leader.resume();
                listener.onLeading(leader);
            } else if (!confirmed && leader.isServing()) {
                leader.doubt();
                listener.onResigned(leader);
                doubted++;
            }
        }
        if (doubted > 0)
            LOG.warn(
                    "Neither etcd nor their followers confirm that this broker leads {} partitions; it stops serving them",
                    doubted);
    }

    private boolean followersConfirm(PartitionState state) {
        return state.eligible().isEmpty()
                && state.isr().stream().allMatch(nodeId -> nodeId == state.leader() || fetchedLately(nodeId));
    }

    private boolean fetchedLately(int nodeId) {
        Long fetchNs = lastFetchNs.get(nodeId);
        return fetchNs != null && loop.nowNs() - fetchNs < patience.toNanos();
    }
}
