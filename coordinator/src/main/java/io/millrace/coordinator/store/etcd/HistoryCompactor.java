package io.millrace.coordinator.store.etcd;

import io.etcd.jetcd.api.CompactionRequest;
import io.etcd.jetcd.api.KVGrpc;
import io.grpc.Status;
import io.millrace.coordinator.runtime.Loop;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Discards revisions that are at least one period old; etcd would keep them until its quota is full. Owned by the
 * store's thread.
 *
 * <p>Every broker does this, with no election. They round to the same revisions, so all but the first are told that it
 * is done already.
 */
final class HistoryCompactor {
    static final Duration PERIOD = Duration.ofMinutes(5);
    static final long STEP_REVISIONS = 1000;

    private static final Logger LOG = LoggerFactory.getLogger(HistoryCompactor.class);

    private final Members members;
    private final Loop loop;
    private final Duration period;
    private long notedNs;
    private long notedRevision;
    private long compactedRevision;

    HistoryCompactor(Members members, Loop loop, Duration period) {
        this.members = members;
        this.loop = loop;
        this.period = period;
        this.notedNs = loop.nowNs();
    }

    void onHeadRevision(long headRevision) {
        if (loop.nowNs() - notedNs < period.toNanos()) return;
        long target = notedRevision - notedRevision % STEP_REVISIONS;
        notedNs = loop.nowNs();
        notedRevision = headRevision;
        if (target == compactedRevision) return;
        CompactionRequest request =
                CompactionRequest.newBuilder().setRevision(target).build();
        loop.await(members.callOnce(KVGrpc.getCompactMethod(), request), (reply, failure) -> {
            if (failure == null || EtcdException.has(failure, Status.Code.OUT_OF_RANGE)) {
                compactedRevision = target;
            } else {
                LOG.warn(
                        "Cannot compact history, and will try again: {}",
                        EtcdException.unwrap(failure).getMessage());
            }
        });
    }
}
