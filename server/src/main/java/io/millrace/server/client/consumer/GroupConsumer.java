package io.millrace.server.client.consumer;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.millrace.coordinator.loop.Loop;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.server.client.ClientException;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import io.millrace.server.client.TopicAdmin;
import io.millrace.server.common.Futures;
import io.millrace.server.common.Isolation;
import io.millrace.wire.api.Principal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** An HTTP consumer: a member of a group, with its cursors. Owned by its {@link #loop}. Any thread may call it, except to poll. */
public final class GroupConsumer {
    private static final Duration REBALANCE_CHECK = Duration.ofMillis(20);

    /**
     * What a client subscribed with.
     *
     * @param startsAtEnd where to start in a partition that the group has no usable offset in
     * @param idleTimeout how long it may go without a poll
     */
    public record Options(
            String groupId, SortedSet<String> topics, boolean startsAtEnd, Isolation isolation, Duration idleTimeout) {}

    /** The partitions that a commit left out: those of other members, and those whose offset would undo a rewind. */
    public record Refusals(SortedSet<TopicPartition> notAssigned, SortedSet<TopicPartition> rewound) {}

    /** Why a poll could not read a partition, a topic, or anything at all. */
    public record Failure(@Nullable String topic, @Nullable Integer partition, ClientException error) {}

    public record Reply(List<FetchResult.Item> items, String cursor, List<Failure> failures) {}

    private final ClusterClient client;
    private final String id;
    private final Options options;
    private final PollCursors cursors;
    private final ClassicMembership membership;
    private final MemberCommits commits;
    private final RecordFetcher fetcher;
    private long pollsMade;
    private int callsUnderWay;
    private long lastCallNs;

    GroupConsumer(ClusterClient client, String id, Options options, Duration sessionTimeout) {
        this.client = client;
        this.id = id;
        this.options = options;
        this.cursors = new PollCursors(client.random());
        this.membership =
                new ClassicMembership(client, options.groupId(), options.topics(), sessionTimeout, cursors::forget);
        this.commits = new MemberCommits(new GroupOffsets(client), membership, cursors);
        this.fetcher = new RecordFetcher(client, options.isolation());
    }

    public String id() {
        return id;
    }

    public Loop loop() {
        return client.loop();
    }

    public Options options() {
        return options;
    }

    /** Empty during a rebalance. */
    public SortedSet<TopicPartition> partitions() {
        return membership.partitions();
    }

    /** One poll. It has positions of its own, so no other poll depends on whether its reply arrives. */
    public final class Poll {
        private final String cursor;
        private final ReadLimits limits;
        private final long deadlineNs;
        private final long giveUpNs;
        private final long number = ++pollsMade;
        private PollPositions positions;
        private List<Failure> failures = List.of();
        private boolean abandoned;
        private BooleanSupplier mayBeGone = () -> false;

        private Poll(String cursor, ReadLimits limits, Duration wait) {
            this.cursor = cursor;
            this.limits = limits;
            this.positions = positionsAt(cursor);
            this.deadlineNs = client.loop().nowNs() + wait.toNanos();
            this.giveUpNs = Math.max(deadlineNs, client.loop().nowNs() + ClusterClient.RETRY_TIMEOUT.toNanos());
        }

        /** Completes with no records if none come in time, and says what stood in the way, if anything did. */
        public CompletableFuture<Reply> start() {
            return whileActive(round());
        }

        /** The client has gone. */
        public void abandon() {
            abandoned = true;
        }

        /** A client that has stopped sending may still be reading. A later poll shows that it is not. */
        public void abandonIfReplacedWhile(BooleanSupplier hasStoppedSending) {
            mayBeGone = hasStoppedSending;
        }

        private boolean isAbandoned() {
            return abandoned || (number != pollsMade && mayBeGone.getAsBoolean());
        }

        private CompletableFuture<Reply> round() {
            if (positions.areOutdated()) positions = positionsAt("");
            return membership.generation().thenCompose(this::read).exceptionallyCompose(failure -> {
                if (!ClusterError.isRetriable(failure)) return failedFuture(failure);
                failures = List.of(new Failure(null, null, (ClientException) Futures.unwrap(failure)));
                return againBefore(deadlineNs, () -> client.pause(REBALANCE_CHECK));
            });
        }

        private CompletableFuture<Reply> read(ClassicMembership.Generation generation) {
            return positions
                    .load(generation)
                    .thenCompose(loaded -> fetcher.read(positions.offsets(), limits))
                    .thenCompose(fetched -> {
                        if (positions.areOutdated()) return againBefore(giveUpNs, () -> completedFuture(null));
                        failures = failuresOf(generation, fetched);
                        boolean moved = positions.advance(fetched);
                        if (!fetched.items().isEmpty()) return completedFuture(reply(fetched.items()));
                        // Time that goes on getting past aborted or deleted records is not waiting.
                        return moved
                                ? againBefore(giveUpNs, () -> completedFuture(null))
                                : againBefore(deadlineNs, () -> fetcher.awaitRecords(fetched, deadlineNs));
                    });
        }

        private CompletableFuture<Reply> againBefore(long limitNs, Supplier<CompletableFuture<?>> pause) {
            if (isAbandoned() || client.loop().nowNs() - limitNs >= 0) return completedFuture(reply(List.of()));
            return pause.get().thenComposeAsync(paused -> round(), client.loop());
        }

        private Reply reply(List<FetchResult.Item> items) {
            // A poll that nobody waits for must not push out the cursor of one that took its place.
            if (isAbandoned()) return new Reply(List.of(), cursor, List.of());
            items.forEach(item -> commits.allow(item.partition(), item.record().offset() + 1));
            return new Reply(
                    items, cursors.add(cursor, positions.areOutdated() ? Map.of() : positions.offsets()), failures);
        }

        private List<Failure> failuresOf(ClassicMembership.Generation generation, FetchResult fetched) {
            Map<TopicPartition, ClientException> errors = new TreeMap<>(fetched.errors());
            // The next round starts such a partition as the client chose when it subscribed.
            errors.values().removeIf(error -> ClusterError.errorOf(error) == Errors.OFFSET_OUT_OF_RANGE);
            for (TopicPartition unplaced : positions.missing(generation))
                errors.put(unplaced, ClusterError.ofRead(Errors.LEADER_NOT_AVAILABLE, unplaced, "its start"));
            List<Failure> found = new ArrayList<>();
            errors.forEach((partition, error) -> {
                found.add(new Failure(partition.topic(), partition.index(), error));
                if (error instanceof UnreadableRecord place)
                    place.nextOffset().ifPresent(offset -> commits.allow(partition, offset));
            });
            for (String topic : options.topics()) {
                if (client.image().topic(topic).isEmpty())
                    found.add(new Failure(topic, null, TopicAdmin.unknown(topic)));
            }
            return found;
        }
    }

    /** Reads on from the reply that had this cursor or, if it is empty, from the group's commits. */
    public Poll poll(String cursor, ReadLimits limits, Duration wait) {
        loop().checkInLoop();
        return new Poll(cursor, limits, wait);
    }

    /** Waits out a rebalance. */
    public CompletableFuture<Refusals> commit(Map<TopicPartition, Long> offsets) {
        return Futures.startOn(loop(), () -> client.retrying(() -> commits.commit(offsets)));
    }

    /** Sets those of the offsets that are of this member's partitions, and completes with them. Waits out a rebalance. */
    CompletableFuture<Map<TopicPartition, Long>> rewind(Map<TopicPartition, Long> offsets) {
        return Futures.startOn(loop(), () -> client.retrying(() -> commits.rewind(offsets)));
    }

    /** Completes once the member has its partitions, or has waited long enough for a slow rebalance. */
    CompletableFuture<GroupConsumer> join() {
        Supplier<CompletableFuture<GroupConsumer>> assigned = () -> membership
                .generation()
                .thenCompose(
                        generation -> options.startsAtEnd() ? positionsAt("").load(generation) : completedFuture(null))
                .thenApply(ready -> this);
        return Futures.startOn(loop(), () -> {
            membership.join();
            return whileActive(ClusterError.orIfRetriable(client.retrying(assigned), this));
        });
    }

    CompletableFuture<Void> leave(ClientException reason) {
        return Futures.startOn(loop(), () -> membership.leave(reason));
    }

    boolean belongsTo(Principal user, String groupId) {
        return options.groupId().equals(groupId) && client.caller().principal().equals(user);
    }

    CompletableFuture<Boolean> isIdle() {
        return CompletableFuture.supplyAsync(
                () -> callsUnderWay == 0
                        && loop().nowNs() - lastCallNs > options.idleTimeout().toNanos(),
                loop());
    }

    private PollPositions positionsAt(String cursor) {
        return new PollPositions(client, options, cursors, commits, cursor);
    }

    private <T> CompletableFuture<T> whileActive(CompletableFuture<T> call) {
        callsUnderWay++;
        return call.whenComplete((result, failure) -> {
            callsUnderWay--;
            lastCallNs = client.loop().nowNs();
        });
    }
}
