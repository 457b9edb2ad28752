package io.millrace.server.client.consumer;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.metadata.record.BrokerRegistration;
import io.millrace.coordinator.runtime.FieldEncoding;
import io.millrace.coordinator.runtime.FieldReader;
import io.millrace.coordinator.runtime.FieldWriter;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import io.millrace.server.client.peer.BrokerCall;
import io.millrace.server.common.Futures;
import io.millrace.wire.api.Principal;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.protocol.Errors;

/** Finds which broker has an HTTP consumer, so that a call to any broker can be taken there. */
public record ConsumerLocator(ClusterClient client, GroupConsumers local) {
    private static final Pattern CONSUMER_ID = Pattern.compile("broker(\\d{1,10})-.*");
    private static final Duration TIMEOUT = Duration.ofSeconds(2);
    private static final long DROP_NONE = 0;

    /**
     * One broker's consumers of one user and group.
     *
     * @param newestUnnamedMs when the newest of those whose id no call has passed subscribed, or 0 if there is none
     */
    record Holding(int nodeId, int members, long newestUnnamedMs) {}

    /** @param complete whether every broker answered */
    private record Holdings(List<Holding> all, boolean complete) {}

    /** The broker that an id names, if it is running, and else this one. */
    public int brokerOf(String consumerId) {
        Matcher parts = CONSUMER_ID.matcher(consumerId);
        if (!parts.matches()) return client.nodeId();
        return brokers()
                .filter(nodeId -> nodeId == Long.parseLong(parts.group(1)))
                .findFirst()
                .orElse(client.nodeId());
    }

    /** The broker with the group's default member, as {@link GroupConsumers} defines it, or this one if there is none. */
    public CompletableFuture<Integer> brokerOfDefault(Principal user, String groupId) {
        return holdings(user, groupId).thenCompose(found -> {
            if (found.all().isEmpty() && !found.complete()) {
                throw new ClusterError(
                        Errors.BROKER_NOT_AVAILABLE,
                        "A broker that may have this consumer does not answer. Try again, or pass consumer_id.");
            }
            List<Holding> unnamed = found.all().stream()
                    .filter(holding -> holding.newestUnnamedMs() > 0)
                    .sorted(Comparator.comparingLong(Holding::newestUnnamedMs)
                            .thenComparingInt(Holding::nodeId)
                            .reversed())
                    .toList();
            if (unnamed.isEmpty()) return completedFuture(brokerOfOnly(found.all()));
            return Futures.forEach(
                            unnamed.subList(1, unnamed.size()),
                            older -> ask(older.nodeId(), user, groupId, older.newestUnnamedMs()))
                    .thenApply(dropped -> unnamed.get(0).nodeId());
        });
    }

    /** The one broker that has all of the user's consumers in the group, or else this one. */
    public CompletableFuture<Integer> brokerOfAll(Principal user, String groupId) {
        return holdings(user, groupId)
                .thenApply(found -> found.all().size() == 1 ? found.all().get(0).nodeId() : client.nodeId());
    }

    /** Serves {@link BrokerCall#FIND_CONSUMERS}. */
    public CompletableFuture<ByteBuffer> answer(ByteBuffer call) {
        var in = new FieldReader(FieldEncoding.FLEXIBLE, call);
        Holding holding = local.holding(new Principal(in.string()), in.string(), in.int64());
        return completedFuture(new FieldWriter(FieldEncoding.FLEXIBLE)
                .int32(holding.members())
                .int64(holding.newestUnnamedMs())
                .finish());
    }

    private int brokerOfOnly(List<Holding> holdings) {
        int members = holdings.stream().mapToInt(Holding::members).sum();
        if (members > 1) throw GroupConsumers.ambiguous(members);
        return members == 0 ? client.nodeId() : holdings.get(0).nodeId();
    }

    private Stream<Integer> brokers() {
        return Stream.concat(
                        Stream.of(client.nodeId()),
                        client.image().brokers().reachable().stream().map(BrokerRegistration::nodeId))
                .distinct();
    }

    private CompletableFuture<Holdings> holdings(Principal user, String groupId) {
        return Futures.forEach(brokers().toList(), nodeId -> ask(nodeId, user, groupId, DROP_NONE))
                .thenApply(answers -> new Holdings(
                        answers.stream()
                                .flatMap(Optional::stream)
                                .filter(holding -> holding.members() > 0)
                                .toList(),
                        answers.stream().allMatch(Optional::isPresent)));
    }

    /** Empty if the broker does not answer in time. */
    private CompletableFuture<Optional<Holding>> ask(
            int nodeId, Principal user, String groupId, long dropUnnamedUpToMs) {
        if (nodeId == client.nodeId())
            return completedFuture(Optional.of(local.holding(user, groupId, dropUnnamedUpToMs)));
        ByteBuffer call = new FieldWriter(FieldEncoding.FLEXIBLE)
                .string(user.name())
                .string(groupId)
                .int64(dropUnnamedUpToMs)
                .finish();
        var holding = client.call(nodeId, BrokerCall.FIND_CONSUMERS, call)
                .thenApply(answer -> Optional.of(answer.map(content -> new FieldReader(FieldEncoding.FLEXIBLE, content))
                        .map(in -> new Holding(nodeId, in.int32(), in.int64()))
                        .orElse(new Holding(nodeId, 0, 0))));
        return client.orElseAfter(TIMEOUT, holding, Optional.empty());
    }
}
