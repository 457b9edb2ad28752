package io.millrace.server.client;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.stream.Collectors.groupingBy;

import io.millrace.coordinator.loop.Loop;
import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.MetadataUnavailable;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.server.client.peer.BrokerCall;
import io.millrace.server.client.peer.NotSentException;
import io.millrace.server.client.peer.PeerPool;
import io.millrace.server.client.peer.Purpose;
import io.millrace.server.common.Futures;
import io.millrace.server.common.Quote;
import io.millrace.server.security.access.ApiGuards;
import io.millrace.wire.api.ApiSpec;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.ShareFetchRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;

/**
 * Sends Kafka requests to whichever broker the image names. All that HTTP does to a log or a group goes through
 * {@link #send}. Every future completes on the loop, and never within the call that made it.
 *
 * <p>Each request is authorized as its caller's. Another broker sees only this broker's principal, so requests to it are
 * authorized here first.
 */
public final class ClusterClient {

    /** How long a request waits out elections and rebalances. It covers the failover of a frozen broker. */
    public static final Duration RETRY_TIMEOUT = Duration.ofSeconds(15);

    private static final long FIRST_BACKOFF_MS = 5;
    private static final long MAX_BACKOFF_MS = 100;

    /** The versions in which this client's requests mean the same. */
    private static final Map<ApiKeys, ApiSpec> VERSIONS = Stream.of(
                    new ApiSpec(ApiKeys.PRODUCE, 13, 13),
                    new ApiSpec(ApiKeys.FETCH, 12, 12),
                    new ApiSpec(ApiKeys.LIST_OFFSETS, 2, 7),
                    new ApiSpec(ApiKeys.METADATA, 4, 12),
                    new ApiSpec(ApiKeys.OFFSET_COMMIT, 7, 9),
                    new ApiSpec(ApiKeys.OFFSET_FETCH, 8, 9),
                    new ApiSpec(ApiKeys.FIND_COORDINATOR, 4, 4),
                    new ApiSpec(ApiKeys.JOIN_GROUP, 5, 7),
                    new ApiSpec(ApiKeys.HEARTBEAT, 3, 4),
                    new ApiSpec(ApiKeys.LEAVE_GROUP, 3, 4),
                    new ApiSpec(ApiKeys.SYNC_GROUP, 3, 4),
                    new ApiSpec(ApiKeys.DESCRIBE_GROUPS, 6, 6),
                    new ApiSpec(ApiKeys.LIST_GROUPS, 5, 5),
                    new ApiSpec(ApiKeys.CREATE_TOPICS, 7, 7),
                    new ApiSpec(ApiKeys.DELETE_TOPICS, 1, 5),
                    new ApiSpec(ApiKeys.DELETE_RECORDS, 0, 2),
                    new ApiSpec(ApiKeys.CREATE_PARTITIONS, 3, 3),
                    new ApiSpec(ApiKeys.DESCRIBE_CONFIGS, 3, 4),
                    new ApiSpec(ApiKeys.ALTER_USER_SCRAM_CREDENTIALS, 0, 0),
                    new ApiSpec(ApiKeys.DELETE_ACLS, 1, 3),
                    new ApiSpec(ApiKeys.INIT_PRODUCER_ID, 0, 4),
                    new ApiSpec(ApiKeys.DESCRIBE_LOG_DIRS, 1, 4),
                    new ApiSpec(ApiKeys.DELETE_GROUPS, 0, 2),
                    new ApiSpec(ApiKeys.ENVELOPE, 0, 0),
                    new ApiSpec(ApiKeys.SHARE_FETCH, 2, 2),
                    new ApiSpec(ApiKeys.SHARE_ACKNOWLEDGE, 2, 2),
                    new ApiSpec(ApiKeys.SHARE_GROUP_DESCRIBE, 1, 1),
                    new ApiSpec(ApiKeys.DESCRIBE_SHARE_GROUP_OFFSETS, 1, 1),
                    new ApiSpec(ApiKeys.INCREMENTAL_ALTER_CONFIGS, 1, 1),
                    new ApiSpec(ApiKeys.DESCRIBE_PRODUCERS, 0, 0),
                    new ApiSpec(ApiKeys.DESCRIBE_ACLS, 1, 3),
                    new ApiSpec(ApiKeys.CREATE_ACLS, 1, 3),
                    new ApiSpec(ApiKeys.DESCRIBE_CLIENT_QUOTAS, 0, 1),
                    new ApiSpec(ApiKeys.ALTER_CLIENT_QUOTAS, 0, 1),
                    new ApiSpec(ApiKeys.STREAMS_GROUP_DESCRIBE, 1, 1),
                    new ApiSpec(ApiKeys.CONSUMER_GROUP_DESCRIBE, 0, 0))
            .collect(Collectors.toMap(ApiSpec::key, spec -> spec));

    private final int nodeId;
    private final MetadataManager metadata;
    private final Loop loop;
    private final LocalLink local;
    private final PeerPool peers;
    private final ReadMemory readMemory;
    private final TopicConfirmations confirmations;
    private final ApiGuards guards;
    private final Random random;
    private final Caller caller;

    /** A client that acts as the broker itself, with every right. It lives on the loop of {@code peers}. */
    public ClusterClient(
            int nodeId, MetadataManager metadata, LocalLink local, PeerPool peers, ApiGuards guards, Random random) {
        this.nodeId = nodeId;
        this.metadata = metadata;
        this.loop = peers.loop();
        this.local = local;
        this.peers = peers;
        this.readMemory = ReadMemory.of(Runtime.getRuntime().maxMemory(), loop);
        this.confirmations = new TopicConfirmations(metadata, loop);
        this.guards = guards;
        this.random = random;
        this.caller = Caller.BROKER;
    }

    private ClusterClient(ClusterClient shared, Caller caller, Loop loop, LocalLink local, ReadMemory readMemory) {
        this.nodeId = shared.nodeId;
        this.metadata = shared.metadata;
        this.loop = loop;
        this.local = local;
        this.peers = shared.peers;
        this.readMemory = readMemory;
        this.confirmations = shared.confirmations;
        this.guards = shared.guards;
        this.random = shared.random;
        this.caller = caller;
    }

    /** A client with a user's rights, over the same connections. */
    public ClusterClient as(Caller user) {
        return new ClusterClient(this, user, loop, local, readMemory);
    }

    /** A client that lives on another loop. The two share their connections and their memory, and the limits on those. */
    public ClusterClient on(Loop other, LocalLink link) {
        return new ClusterClient(this, caller, other, link, readMemory.on(other));
    }

    public Caller caller() {
        return caller;
    }

    public int nodeId() {
        return nodeId;
    }

    /** All of it, whoever the caller is. */
    public MetadataImage image() {
        return metadata.image();
    }

    /** The topic as the store has it now, once {@link #image} shows that. It costs a round trip to the store. */
    public CompletableFuture<Optional<Topic>> currentTopic(String name) {
        return confirmations
                .confirm(name)
                .handleAsync(
                        (confirmed, failure) -> {
                            if (failure == null) return image().topic(name);
                            Throwable cause = Futures.unwrap(failure);
                            if (!(cause instanceof MetadataUnavailable)) throw new CompletionException(cause);
                            throw new ClusterError(
                                    Errors.REQUEST_TIMED_OUT,
                                    "The metadata store did not answer, so broker " + nodeId + " cannot tell whether "
                                            + Quote.of(name)
                                            + " has just been created or changed. `millrace status` says why.");
                        },
                        loop);
    }

    public Loop loop() {
        return loop;
    }

    public Random random() {
        return random;
    }

    public ReadMemory readMemory() {
        return readMemory;
    }

    /** Fails with a {@link ClusterError} if the broker does not answer. Errors within the reply are the caller's to read. */
    public <R extends ApiMessage> CompletableFuture<R> send(int brokerId, ApiMessage request, Class<R> replyType) {
        loop.checkInLoop();
        ApiSpec versions = requireNonNull(VERSIONS.get(ApiKeys.forId(request.apiKey())));
        short newest = (short) versions.newestVersion();
        return Futures.attempt(() -> brokerId == nodeId
                        ? local.send(request, newest, caller)
                        : guards.relay(
                                request, newest, caller.access(), passed -> sendToPeer(brokerId, versions, passed)))
                .handleAsync(
                        (reply, failure) -> {
                            if (failure != null) throw explain(brokerId, failure);
                            return replyType.cast(reply);
                        },
                        loop);
    }

    /** Asks another broker, as this one. Empty if it does not serve the call. Fails as {@link #send} does. */
    public CompletableFuture<Optional<ByteBuffer>> call(int brokerId, BrokerCall call, ByteBuffer content) {
        return call.send(peers, brokerId, content)
                .handleAsync(
                        (answer, failure) -> {
                            if (failure != null) throw explain(brokerId, failure);
                            return answer;
                        },
                        loop);
    }

    private static RuntimeException explain(int brokerId, Throwable failure) {
        Throwable cause = Futures.unwrap(failure);
        if (cause instanceof ClusterError known) return known;
        if (cause instanceof NotSentException unsent) return new ClusterError(unsent.error(), cause.getMessage());
        if (!(cause instanceof IOException)) return new IllegalStateException(cause);
        return new ClusterError(
                Errors.NETWORK_EXCEPTION, "Broker " + brokerId + " did not answer: " + cause.getMessage() + ".");
    }

    /** For what any broker can answer. */
    public <R extends ApiMessage> CompletableFuture<R> sendHere(ApiMessage request, Class<R> replyType) {
        return send(nodeId, request, replyType);
    }

    public <R extends ApiMessage> CompletableFuture<R> sendToCoordinator(
            String groupId, ApiMessage request, Class<R> replyType) {
        if (hasGroups()) return Futures.attempt(() -> send(coordinatorOf(groupId), request, replyType));
        // The first to ask for a coordinator makes the topic that groups live in.
        return sendHere(
                        new FindCoordinatorRequestData().setCoordinatorKeys(List.of(groupId)),
                        FindCoordinatorResponseData.class)
                .thenCompose(found -> send(coordinatorOf(groupId), request, replyType));
    }

    /** False until the cluster's first group. */
    public boolean hasGroups() {
        return image().topic(InternalTopic.OFFSETS.topicName()).isPresent();
    }

    public int coordinatorOf(String groupId) {
        MetadataImage image = image();
        return image.topic(InternalTopic.OFFSETS.topicName())
                .map(topic -> image.partition(topic, InternalTopic.partitionOf(groupId, topic.partitionCount())))
                .filter(PartitionState::hasLeader)
                .orElseThrow(() -> new ClusterError(
                        Errors.COORDINATOR_NOT_AVAILABLE,
                        "The group has no coordinator just now. See /brokers for which are down."))
                .leader();
    }

    /** {@link PartitionState#NO_LEADER} for a partition that has none, or does not exist. */
    public int leaderOf(TopicPartition partition) {
        MetadataImage image = image();
        return image.topic(partition.topic())
                .filter(topic -> topic.hasPartition(partition.index()))
                .map(topic -> image.partition(topic, partition.index()).leader())
                .orElse(PartitionState.NO_LEADER);
    }

    /** Keeps their order. Sending to {@link PartitionState#NO_LEADER} fails as it should. */
    public Map<Integer, List<TopicPartition>> byLeader(Collection<TopicPartition> partitions) {
        return partitions.stream().collect(groupingBy(this::leaderOf, LinkedHashMap::new, Collectors.toList()));
    }

    public <T> CompletableFuture<T> retrying(Supplier<CompletableFuture<T>> step) {
        return retryingUntil(loop.nowNs() + RETRY_TIMEOUT.toNanos(), step);
    }

    /** Repeats {@code step} while it fails with a retriable error. */
    public <T> CompletableFuture<T> retryingUntil(long deadlineNs, Supplier<CompletableFuture<T>> step) {
        return retry(deadlineNs, FIRST_BACKOFF_MS, step);
    }

    public CompletableFuture<Void> pause(Duration duration) {
        var over = new CompletableFuture<Void>();
        loop.schedule(duration, () -> over.complete(null));
        return over;
    }

    /** The future's value, or {@code fallback} if it fails or takes longer than {@code timeout}. */
    public <T> CompletableFuture<T> orElseAfter(Duration timeout, CompletableFuture<T> future, T fallback) {
        var result = new CompletableFuture<T>();
        Loop.Timer timer = loop.schedule(timeout, () -> result.complete(fallback));
        loop.await(future, (value, failure) -> {
            timer.cancel();
            result.complete(failure == null ? value : fallback);
        });
        return result;
    }

    private <T> CompletableFuture<T> retry(long deadlineNs, long backoffMs, Supplier<CompletableFuture<T>> step) {
        return Futures.attempt(step).exceptionallyCompose(failure -> {
            if (!ClusterError.isRetriable(failure) || loop.nowNs() - deadlineNs >= 0) return failedFuture(failure);
            return pause(Duration.ofMillis(backoffMs))
                    .thenCompose(paused -> retry(deadlineNs, Math.min(2 * backoffMs, MAX_BACKOFF_MS), step));
        });
    }

    private CompletableFuture<ApiMessage> sendToPeer(int brokerId, ApiSpec versions, ApiMessage request) {
        if (brokerId == PartitionState.NO_LEADER) {
            throw new ClusterError(
                    Errors.LEADER_NOT_AVAILABLE, "The partition has no leader. See /brokers for which are down.");
        }
        Purpose purpose = switch (versions.key()) {
            case PRODUCE -> Purpose.PRODUCES;
            case FETCH -> ((FetchRequestData) request).maxWaitMs() == 0 ? Purpose.READS : Purpose.WAITING_FETCHES;
            case SHARE_FETCH ->
                ((ShareFetchRequestData) request).maxWaitMs() == 0 ? Purpose.READS : Purpose.WAITING_FETCHES;
            case ENVELOPE -> Purpose.SHARE_STATE;
            case JOIN_GROUP, SYNC_GROUP -> Purpose.REBALANCES;
            default -> Purpose.OTHER;
        };
        return peers.send(purpose, brokerId, versions, request, ApiMessage.class, BorrowedBytes::toHeap);
    }
}
