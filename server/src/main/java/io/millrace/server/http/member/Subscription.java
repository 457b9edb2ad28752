package io.millrace.server.http.member;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.millrace.server.api.Isolation;
import io.millrace.server.http.HttpCaller;
import io.millrace.server.http.cluster.ClusterClient;
import io.millrace.server.http.cluster.ClusterError;
import io.millrace.server.http.cluster.Partition;
import io.millrace.server.http.groups.GroupOffsets;
import io.millrace.server.http.read.Harvest;
import io.millrace.server.http.read.ReadLimits;
import io.millrace.server.http.read.RecordFetcher;
import io.millrace.server.http.reply.HttpError;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** An HTTP consumer: a member of a group, with its positions. */
public final class Subscription {
    private static final Duration REBALANCE_CHECK = Duration.ofMillis(20);

    /**
     * What a client subscribed with.
     *
     * @param startsAtEnd where to start in a partition that the group has no usable offset in
     * @param idleTimeout how long it may go without a poll
     */
    public record Terms(
            String groupId, SortedSet<String> topics, boolean startsAtEnd, Isolation isolation, Duration idleTimeout) {}

    private final ClusterClient client;
    private final String id;
    private final Terms terms;
    private final Positions positions;
    private final Membership membership;
    private final RecordFetcher fetcher;
    private final Turns turns = new Turns();
    private int callsUnderWay;
    private long lastCallNs;

    Subscription(ClusterClient client, String id, Terms terms, Duration sessionTimeout) {
        this.client = client;
        this.id = id;
        this.terms = terms;
        this.positions = new Positions(client, terms);
        this.membership = new Membership(client, terms.groupId(), terms.topics(), sessionTimeout, positions::forget);
        this.fetcher = new RecordFetcher(client, terms.isolation());
    }

    public String id() {
        return id;
    }

    public Terms terms() {
        return terms;
    }

    /** Empty during a rebalance. */
    public SortedSet<Partition> partitions() {
        return membership.partitions();
    }

    /** A poll that may be given up. */
    public final class Poll {
        private final ReadLimits limits;
        private final long deadlineNs;
        private final long giveUpNs;
        private boolean lost;
        private boolean delivered;

        private Poll(ReadLimits limits, Duration wait) {
            this.limits = limits;
            this.deadlineNs = client.loop().nowNs() + wait.toNanos();
            this.giveUpNs = Math.max(deadlineNs, client.loop().nowNs() + ClusterClient.PATIENCE.toNanos());
        }

        /** Completes with no records if none come in time, as also when the group is rebalancing for that long. */
        public CompletableFuture<List<Harvest.Item>> start() {
            return keptAlive(round());
        }

        /** The client will not see this poll's records, so it must not be given later ones in their place. */
        public void lose() {
            lost = true;
            if (delivered) positions.forget();
        }

        private CompletableFuture<List<Harvest.Item>> round() {
            return loadPositions().thenCompose(loaded -> read()).exceptionallyCompose(failure -> {
                if (!ClusterError.isPassing(failure)) return failedFuture(failure);
                return againBefore(deadlineNs, () -> client.pause(REBALANCE_CHECK));
            });
        }

        private CompletableFuture<List<Harvest.Item>> read() {
            long version = positions.version();
            return fetcher.read(positions.offsets(), limits).thenCompose(harvest -> {
                if (lost || version != positions.version()) return againBefore(giveUpNs, () -> completedFuture(null));
                positions.advance(harvest);
                delivered = !harvest.items().isEmpty();
                if (delivered) return completedFuture(harvest.items());
                // Time that goes on getting past aborted or deleted records is not waiting.
                return againBefore(
                        version == positions.version() ? deadlineNs : giveUpNs,
                        () -> fetcher.awaitNews(harvest, deadlineNs));
            });
        }

        private CompletableFuture<List<Harvest.Item>> againBefore(long limitNs, Supplier<CompletableFuture<?>> pause) {
            if (lost || client.loop().nowNs() - limitNs >= 0) return completedFuture(List.of());
            return pause.get().thenComposeAsync(paused -> round(), client.loop());
        }
    }

    public Poll poll(ReadLimits limits, Duration wait) {
        return new Poll(limits, wait);
    }

    /** Commits those of the partitions that are this member's, and completes with the others. Waits out a rebalance. */
    public CompletableFuture<SortedSet<Partition>> commit(Map<Partition, Long> offsets) {
        return client.retrying(() -> turns.commit(!positions.cover(offsets.keySet()), () -> commitOwn(offsets)));
    }

    private CompletableFuture<SortedSet<Partition>> commitOwn(Map<Partition, Long> offsets) {
        return membership.seat().thenCompose(seat -> {
            SortedSet<Partition> others = new TreeSet<>(offsets.keySet());
            others.removeAll(seat.partitions());
            Map<Partition, Long> own = new HashMap<>(offsets);
            own.keySet().removeAll(others);
            return own.isEmpty()
                    ? completedFuture(others)
                    : commitAs(client, seat, own).thenApply(committed -> others);
        });
    }

    /** Has the next poll start from the group's commits. */
    void forgetPositions() {
        positions.forget();
    }

    /** Completes once the member has its partitions, or has waited long enough for a slow rebalance. */
    CompletableFuture<Subscription> join() {
        membership.join();
        Supplier<CompletableFuture<Subscription>> seated = () -> membership
                .seat()
                .thenCompose(seat -> terms.startsAtEnd() ? loadPositions() : completedFuture(null))
                .thenApply(ready -> this);
        return keptAlive(ClusterError.orForNow(client.retrying(seated), this));
    }

    CompletableFuture<Void> leave(HttpError reason) {
        return membership.leave(reason);
    }

    boolean belongsTo(HttpCaller caller, String groupId) {
        return terms.groupId().equals(groupId) && client.caller().principal().equals(caller.principal());
    }

    boolean isIdle() {
        return callsUnderWay == 0
                && client.loop().nowNs() - lastCallNs > terms.idleTimeout().toNanos();
    }

    /** A generation that has ended is a passing failure: the next heartbeat finds that out too, and joins again. */
    static CompletableFuture<Void> commitAs(ClusterClient client, Membership.Seat seat, Map<Partition, Long> offsets) {
        return new GroupOffsets(client)
                .commit(seat.committer(), offsets)
                .exceptionallyCompose(failure -> switch (ClusterError.behind(failure)) {
                    case UNKNOWN_MEMBER_ID, ILLEGAL_GENERATION, STALE_MEMBER_EPOCH ->
                        failedFuture(Membership.rebalancing());
                    default -> failedFuture(failure);
                });
    }

    private CompletableFuture<Void> loadPositions() {
        return membership.seat().thenCompose(seat -> {
            if (positions.cover(seat.partitions())) return completedFuture(null);
            return turns.load(() -> membership.seat().thenCompose(positions::load));
        });
    }

    private <T> CompletableFuture<T> keptAlive(CompletableFuture<T> call) {
        callsUnderWay++;
        return call.whenComplete((result, failure) -> {
            callsUnderWay--;
            lastCallNs = client.loop().nowNs();
        });
    }
}
