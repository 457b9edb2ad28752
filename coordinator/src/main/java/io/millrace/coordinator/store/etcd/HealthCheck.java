package io.millrace.coordinator.store.etcd;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.etcd.jetcd.api.KVGrpc;
import io.etcd.jetcd.api.TxnRequest;
import io.millrace.coordinator.loop.Loop;
import io.millrace.coordinator.store.StoreHealth;
import io.millrace.coordinator.store.etcd.EtcdMembers.Timeouts;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds out whether etcd takes writes by sending one that changes nothing. Reads and lease renewals would not show it:
 * both go on at the quota. Each check is an entry in etcd's log, so they are rare unless someone asks. Owned by the
 * store's thread.
 */
final class HealthCheck {
    private static final Logger LOG = LoggerFactory.getLogger(HealthCheck.class);
    private static final Duration PERIOD = Duration.ofSeconds(30);
    private static final Duration PERIOD_WHILE_FAILING = Duration.ofSeconds(1);
    private static final Duration FRESH_FOR = Duration.ofSeconds(1);

    private final EtcdMembers members;
    private final TxnRequest trial;
    private final QuotaUsage usage;
    private final Loop loop;
    private StoreHealth last = StoreHealth.WELL;
    private long freshUntilNs;
    /** When the first of the checks that have failed in a row was sent. */
    private long failingSinceNs;

    private boolean warned;
    private boolean warnedOfUnknownUsage;
    private boolean closed;
    private @Nullable CompletableFuture<StoreHealth> underWay;
    private Loop.Timer next = () -> {};

    HealthCheck(EtcdMembers members, Namespace namespace, QuotaUsage usage, Loop loop) {
        this.members = members;
        this.trial = namespace.encode(EndpointProbe.TRIAL);
        this.usage = usage;
        this.loop = loop;
        this.freshUntilNs = loop.nowNs();
    }

    void start() {
        next = loop.schedule(PERIOD, this::checkUnasked);
    }

    /** A failure is told at once, so that only the first to ask waits for a hung etcd. */
    CompletableFuture<StoreHealth> current() {
        loop.checkInLoop();
        var health = last.isFailing() || loop.nowNs() - freshUntilNs < 0 ? completedFuture(last) : check();
        return health.thenApply(found -> found.isFailing()
                ? new StoreHealth(found.failure(), null, Duration.ofNanos(loop.nowNs() - failingSinceNs))
                : found);
    }

    void close() {
        closed = true;
        next.cancel();
        usage.close();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // it cannot fail, and onResult takes its value
    private void checkUnasked() {
        check();
    }

    private CompletableFuture<StoreHealth> check() {
        if (underWay != null) return underWay;
        if (!last.isFailing()) failingSinceNs = loop.nowNs();
        next.cancel();
        CompletableFuture<StoreHealth> result = members.callAny(KVGrpc.getTxnMethod(), trial, Timeouts.SMALL)
                .thenCompose(reply -> usage.read())
                .handle((known, failure) -> failure == null
                        ? new StoreHealth(null, known.orElse(null))
                        : new StoreHealth(
                                String.valueOf(EtcdException.unwrap(failure).getMessage()), null));
        underWay = result;
        loop.await(result, (health, never) -> onResult(health));
        return result;
    }

    private void onResult(StoreHealth health) {
        if (closed) return;
        if (health.isFailing() && !last.isFailing()) LOG.error("Nothing can fail over, because {}", health.failure());
        if (!health.isFailing() && last.isFailing()) LOG.info("etcd takes writes again");
        if (health.usage() != null) {
            if (!warned) health.warning().ifPresent(LOG::warn);
            warned = health.warning().isPresent();
        } else if (!health.isFailing() && !warnedOfUnknownUsage) {
            LOG.warn("No etcd member gave its size and quota at /metrics, so no warning can come before it is full");
            warnedOfUnknownUsage = true;
        }
        last = health;
        underWay = null;
        freshUntilNs = loop.nowNs() + FRESH_FOR.toNanos();
        next = loop.schedule(health.isFailing() ? PERIOD_WHILE_FAILING : PERIOD, this::checkUnasked);
    }
}
