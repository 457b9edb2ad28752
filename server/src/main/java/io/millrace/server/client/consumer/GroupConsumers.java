package io.millrace.server.client.consumer;

import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.stream.Collectors.toSet;

import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.server.client.Caller;
import io.millrace.server.client.ClientException;
import io.millrace.server.client.ClientException.Kind;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import io.millrace.server.common.Futures;
import io.millrace.server.common.Quote;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.BrokerSettings;
import io.millrace.wire.api.Principal;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.Errors;

/**
 * The HTTP consumers that live in this broker. Each acts with its subscriber's rights, and to other users does not exist.
 * Owned by the first client's loop. The consumers themselves are spread over the loops of all the clients.
 *
 * <p>A call without a consumer id means the group's default member: the newest that no call has named. Older ones that
 * were never named are then dropped, since they are what a client leaves behind by subscribing again.
 */
public final class GroupConsumers {
    private static final int MAX_MEMBERS = 1000;
    private static final Duration IDLE_CHECK = Duration.ofMillis(500);

    /** How long the partitions of a broker's HTTP members stay unread after it dies. */
    private static final int SESSION_TIMEOUT_MS = 6000;

    private final List<ClusterClient> clients;
    private final ClusterClient client;
    private final Duration sessionTimeout;

    /** Oldest first. */
    private final Map<String, GroupConsumer> byId = new LinkedHashMap<>();

    /** When each of those that no call has named subscribed. */
    private final Map<String, Long> unnamed = new HashMap<>();

    private int lastInTurn;

    public GroupConsumers(List<ClusterClient> clients, BrokerConfig config) {
        this.clients = clients;
        this.client = clients.get(0);
        this.sessionTimeout = Duration.ofMillis(Math.min(
                Math.max(SESSION_TIMEOUT_MS, config.get(BrokerSettings.GROUP_MIN_SESSION_TIMEOUT_MS)),
                config.get(BrokerSettings.GROUP_MAX_SESSION_TIMEOUT_MS)));
    }

    public CompletableFuture<GroupConsumer> subscribe(Caller caller, GroupConsumer.Options options) {
        client.loop().checkInLoop();
        if (byId.size() >= MAX_MEMBERS) {
            throw new ClientException(
                    Kind.TOO_MANY,
                    "too_many_consumers",
                    null,
                    "This broker has " + MAX_MEMBERS
                            + " HTTP consumers, which is its limit. Have some leave, or use another broker.");
        }
        lastInTurn = (lastInTurn + 1) % clients.size();
        var member = new GroupConsumer(
                clients.get(lastInTurn).as(caller),
                "broker" + client.nodeId() + "-"
                        + new UUID(client.random().nextLong(), client.random().nextLong()),
                options,
                sessionTimeout);
        byId.put(member.id(), member);
        unnamed.put(member.id(), client.loop().nowEpochMs());
        dropOnceIdle(member);
        return Futures.on(client.loop(), member.join())
                .exceptionallyCompose(failure -> leave(member).thenCompose(left -> failedFuture(failure)));
    }

    /** Throws a 404 if there is none. */
    public GroupConsumer get(Caller caller, String groupId, Optional<String> consumerId) {
        return find(caller, groupId, consumerId)
                .orElseThrow(() -> unknown("group_id", "The group " + Quote.of(groupId) + " has no HTTP consumer"));
    }

    /** Empty only if no id is given and the group has no member here. */
    public Optional<GroupConsumer> find(Caller caller, String groupId, Optional<String> consumerId) {
        client.loop().checkInLoop();
        if (consumerId.isEmpty()) return defaultOf(caller, groupId);
        GroupConsumer member = byId.get(consumerId.get());
        if (member == null || !member.belongsTo(caller.principal(), groupId)) {
            throw unknown(
                    "consumer_id", "The group " + Quote.of(groupId) + " has no consumer " + Quote.of(consumerId.get()));
        }
        unnamed.remove(member.id());
        return Optional.of(member);
    }

    public CompletableFuture<Void> leave(GroupConsumer member) {
        byId.remove(member.id());
        unnamed.remove(member.id());
        return Futures.on(client.loop(), member.leave(unknown("consumer_id", "The consumer has left")));
    }

    public CompletableFuture<?> leaveAll() {
        return Futures.all(List.copyOf(byId.values()).stream().map(this::leave).toList());
    }

    /** Sets a group's offsets: through its members if all the partitions are read from here, and else as an outsider. */
    public CompletableFuture<Void> rewind(Caller caller, String groupId, Map<TopicPartition, Long> offsets) {
        List<GroupConsumer> members = membersOf(caller.principal(), groupId);
        Set<TopicPartition> held =
                members.stream().flatMap(member -> member.partitions().stream()).collect(toSet());
        if (!held.containsAll(offsets.keySet())) return commitAsOutsider(caller, groupId, offsets);
        return Futures.forEach(members, member -> Futures.on(client.loop(), member.rewind(offsets)))
                .thenAccept(rewound -> {
                    Set<TopicPartition> missed = new HashSet<>(offsets.keySet());
                    rewound.forEach(own -> missed.removeAll(own.keySet()));
                    if (!missed.isEmpty()) throw ClassicMembership.rebalancing();
                });
    }

    public CompletableFuture<Void> commitAsOutsider(Caller caller, String groupId, Map<TopicPartition, Long> offsets) {
        return client.retrying(() ->
                        new GroupOffsets(client.as(caller)).commit(GroupOffsets.Committer.outsider(groupId), offsets))
                .exceptionallyCompose(failure -> failedFuture(
                        ClusterError.errorOf(failure) == Errors.UNKNOWN_MEMBER_ID
                                ? new ClientException(
                                        Kind.CONFLICT,
                                        "group_active",
                                        "group_id",
                                        "The group has members that are reading, and only they may move its offsets. Stop them first.")
                                : failure));
    }

    private Optional<GroupConsumer> defaultOf(Caller caller, String groupId) {
        List<GroupConsumer> members = membersOf(caller.principal(), groupId);
        List<GroupConsumer> candidates = members.stream()
                .filter(member -> unnamed.containsKey(member.id()))
                .toList();
        if (!candidates.isEmpty()) {
            candidates.subList(0, candidates.size() - 1).forEach(this::drop);
            return Optional.of(candidates.get(candidates.size() - 1));
        }
        if (members.size() > 1) throw ambiguous(members.size());
        return members.stream().findFirst();
    }

    static ClientException ambiguous(int members) {
        return new ClientException(
                Kind.INVALID,
                "missing_field",
                "consumer_id",
                "consumer_id is missing, and the group has " + members + " HTTP consumers. Add it.");
    }

    /** What is here of a user's consumers, after dropping the unnamed ones up to a time, which one elsewhere has replaced. */
    ConsumerLocator.Holding holding(Principal user, String groupId, long dropUnnamedUpToMs) {
        membersOf(user, groupId).stream()
                .filter(member -> unnamed.getOrDefault(member.id(), Long.MAX_VALUE) <= dropUnnamedUpToMs)
                .forEach(this::drop);
        List<GroupConsumer> members = membersOf(user, groupId);
        return new ConsumerLocator.Holding(
                client.nodeId(),
                members.size(),
                members.stream()
                        .mapToLong(member -> unnamed.getOrDefault(member.id(), 0L))
                        .max()
                        .orElse(0));
    }

    private List<GroupConsumer> membersOf(Principal user, String groupId) {
        client.loop().checkInLoop();
        return byId.values().stream()
                .filter(member -> member.belongsTo(user, groupId))
                .toList();
    }

    private void dropOnceIdle(GroupConsumer member) {
        client.loop()
                .schedule(
                        IDLE_CHECK,
                        () -> client.loop().await(member.isIdle(), (isIdle, never) -> {
                            if (!byId.containsKey(member.id())) return;
                            if (isIdle) drop(member);
                            else dropOnceIdle(member);
                        }));
    }

    /** Has a member leave without waiting for it. */
    @SuppressWarnings("FutureReturnValueIgnored") // leaving cannot fail
    private void drop(GroupConsumer member) {
        leave(member);
    }

    private ClientException unknown(String field, String opening) {
        return new ClientException(
                Kind.NOT_FOUND,
                "unknown_consumer",
                field,
                opening
                        + ". A consumer lasts until it leaves or stops polling, or the broker that it subscribed at stops. Subscribe again.");
    }
}
