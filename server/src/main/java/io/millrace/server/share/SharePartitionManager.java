package io.millrace.server.share;

import static io.millrace.coordinator.group.share.ShareStateCall.Open.ONLY_IF_STORED;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.millrace.coordinator.group.share.ShareState;
import io.millrace.coordinator.group.share.ShareStateCall;
import io.millrace.coordinator.group.share.ShareStateCall.Open;
import io.millrace.coordinator.metadata.record.Feature;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.coordinator.runtime.ResettableTimer;
import io.millrace.log.partition.PartitionLog;
import io.millrace.server.client.ClusterError;
import io.millrace.server.client.LogQueries;
import io.millrace.server.common.Quote;
import io.millrace.server.common.TopicRef;
import io.millrace.server.config.QueueSettings;
import io.millrace.server.config.view.QueueConfig;
import io.millrace.server.replica.Leader;
import io.millrace.server.replica.PartitionRefusal;
import io.millrace.server.replica.Replica;
import io.millrace.server.replica.Replicas;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Opens share partitions when they are first asked for, and closes those that are idle. */
final class SharePartitionManager {
    private static final Duration IDLE_PERIOD = Duration.ofMinutes(1);

    private record Key(String groupId, TopicIdPartition partition) {}

    private final ShareEnvironment environment;
    private final Replicas replicas;
    private final Map<Key, SharePartition> open = new LinkedHashMap<>();
    private final Map<Key, CompletableFuture<SharePartition>> opening = new HashMap<>();
    private final ResettableTimer sweep;

    SharePartitionManager(ShareEnvironment environment, Replicas replicas) {
        this.environment = environment;
        this.replicas = replicas;
        this.sweep = new ResettableTimer(environment.loop(), this::closeIdle);
    }

    @Nullable
    SharePartition find(String groupId, TopicIdPartition partition) {
        return open.get(new Key(groupId, partition));
    }

    /**
     * Completes on the loop. It fails with a {@link PartitionRefusal}.
     *
     * @param start where a topic starts that is new to the group, unless the group has a setting for that. With
     *     {@link Open#ONLY_IF_STORED}, such a topic is refused with INVALID_RECORD_STATE.
     */
    CompletableFuture<SharePartition> get(String groupId, TopicIdPartition partition, long start) {
        var key = new Key(groupId, partition);
        SharePartition known = open.get(key);
        if (known != null && known.isOpen()) return completedFuture(known);
        if (known != null) known.close();
        CompletableFuture<SharePartition> underWay = opening.get(key);
        if (underWay != null) {
            // That opening may have been only for a stored state, while this one may create it.
            return underWay.exceptionallyCompose(failure -> start != ONLY_IF_STORED && isForLackOfState(failure)
                    ? get(groupId, partition, start)
                    : failedFuture(failure));
        }
        try {
            Leader leader = replicas.get(new TopicRef("", partition.topicId()), partition.partition())
                    .leader(Replica.ANY_EPOCH);
            requireRoom();
            return open(key, leader, start);
        } catch (PartitionRefusal refusal) {
            return failedFuture(refusal);
        }
    }

    private static boolean isForLackOfState(Throwable failure) {
        return failure instanceof PartitionRefusal refusal && refusal.error() == Errors.INVALID_RECORD_STATE;
    }

    private void requireRoom() throws PartitionRefusal {
        if (!environment.client().image().isEnabled(Feature.SHARE_GROUPS)) {
            throw new PartitionRefusal(Errors.UNSUPPORTED_VERSION, "Share groups work once every broker is upgraded.");
        }
        long limit = environment.memory().maxPartitions();
        if (open.size() + opening.size() >= limit) {
            throw new PartitionRefusal(
                    Errors.POLICY_VIOLATION,
                    "Share groups read " + limit
                            + " partitions on this broker, which is all that its heap allows. Raise the heap, or add brokers.");
        }
    }

    private CompletableFuture<SharePartition> open(Key key, Leader leader, long start) {
        QueueConfig config =
                QueueConfig.of(environment.config(), environment.client().image(), key.groupId());
        boolean followsSetting =
                start != ONLY_IF_STORED && config.autoOffsetReset().isPresent();
        var call = new Open(key.partition(), leader.epoch(), followsSetting ? ShareState.NOT_STARTED : start);
        CompletableFuture<ShareStateCall.Result> answer = environment.states().call(key.groupId(), call);
        CompletableFuture<Deliveries> loaded = answer.thenCompose(result -> {
            ClusterError.check(result.error().code());
            ShareState state = Objects.requireNonNull(result.state());
            String name = "Share group " + key.groupId() + " in " + leader.replica();
            return nextOffsetOf(state, leader, config)
                    .thenApply(nextOffset -> new Deliveries(
                            name,
                            state,
                            nextOffset,
                            leader.epoch(),
                            config,
                            environment.loop().nowNs()));
        });
        var opened = new CompletableFuture<SharePartition>();
        opening.put(key, opened);
        environment.loop().await(loaded, (deliveries, failure) -> {
            opening.remove(key);
            if (failure != null) {
                opened.completeExceptionally(refusalOf(failure, key.groupId()));
                return;
            }
            var partition = new SharePartition(environment, key.groupId(), leader, deliveries, () -> open.remove(key));
            open.put(key, partition);
            partition.start(answer.join());
            if (!sweep.isSet()) sweep.resetMs(IDLE_PERIOD.toMillis());
            opened.complete(partition);
        });
        return opened;
    }

    private CompletableFuture<Long> nextOffsetOf(ShareState state, Leader leader, QueueConfig config) {
        PartitionLog log = leader.replica().log();
        if (state.nextOffset() >= 0) {
            // After an unclean election, offsets that the group has passed may hold new records.
            boolean isSuccessor = state.leaderEpoch() < leader.epoch();
            long sharedEnd = state.leaderEpoch() < 0
                    ? log.endOffset()
                    : log.endOfEpoch(state.leaderEpoch()).endOffset();
            return completedFuture(isSuccessor ? Math.min(state.nextOffset(), sharedEnd) : state.nextOffset());
        }
        String reset = state.nextOffset() == ShareState.EARLIEST
                ? "earliest"
                : config.autoOffsetReset().orElse("latest");
        if (reset.equals("earliest")) return completedFuture(leader.replica().logStartOffset());
        long nowMs = environment.loop().nowEpochMs();
        long timeMs = QueueSettings.lookBack(reset)
                .map(ago -> ago.compareTo(Duration.ofMillis(nowMs)) < 0 ? nowMs - ago.toMillis() : 0)
                .orElse(LogQueries.LATEST);
        var partition =
                new TopicPartition(log.id().topic(), leader.replica().key().partition());
        return new LogQueries(environment.client())
                .seek(List.of(partition), timeMs, config.isolation())
                .thenApply(found -> Objects.requireNonNull(found.get(partition)));
    }

    /** Whatever another try may mend is NOT_LEADER_OR_FOLLOWER, which clients retry. */
    private static PartitionRefusal refusalOf(Throwable failure, String groupId) {
        Errors error = ShareEnvironment.errorOf(failure);
        return switch (error) {
            case GROUP_ID_NOT_FOUND ->
                new PartitionRefusal(
                        error,
                        "The group " + Quote.of(groupId) + " is not a share group. Delete it, or choose another name.");
            case POLICY_VIOLATION ->
                new PartitionRefusal(
                        error,
                        "The group's coordinator is at group.max.count or group.max.memory.bytes. Delete unused groups.");
            case FENCED_STATE_EPOCH -> new PartitionRefusal(Errors.INVALID_RECORD_STATE);
            default -> new PartitionRefusal(Errors.NOT_LEADER_OR_FOLLOWER);
        };
    }

    private void closeIdle() {
        List.copyOf(open.values()).forEach(SharePartition::closeIfIdle);
        if (!open.isEmpty()) sweep.resetMs(IDLE_PERIOD.toMillis());
    }
}
