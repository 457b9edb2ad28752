package io.millrace.server.share;

import static io.millrace.coordinator.group.share.ShareStateCall.Open.ONLY_IF_STORED;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.group.share.ShareState;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.producer.InternalProducer;
import io.millrace.server.common.AcknowledgeType;
import io.millrace.server.common.Futures;
import io.millrace.server.common.ShareSessionEpoch;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.QueueSettings;
import io.millrace.server.config.view.Limits;
import io.millrace.server.config.view.QueueConfig;
import io.millrace.server.replica.PartitionRefusal;
import io.millrace.server.replica.Replicas;
import io.millrace.server.replica.read.FetchService;
import io.millrace.server.share.ShareSessions.Session;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Serves share fetches and acknowledgements. Any thread may call it, and results complete on its loop. */
public final class ShareService {
    /** Only a fetch in a session ends with its connection. Any other keeps its request's memory while it waits. */
    private static final Duration MAX_WAIT_WITHOUT_SESSION = Duration.ofSeconds(1);

    private final ShareEnvironment environment;
    private final SharePartitionManager partitions;
    private final ShareSessions sessions;

    /** @param client has the broker's own rights. Its loop becomes this service's. */
    public ShareService(
            BrokerConfig config, ClusterClient client, Replicas replicas, FetchService fetches, Executor workers) {
        var memory = new ShareMemory(new Limits(config).shareMemoryBytes());
        environment = new ShareEnvironment(
                config,
                client,
                fetches,
                new ShareStateClient(client),
                new InternalProducer(client),
                memory,
                DeadLetterWriter.rounds(client.loop()),
                workers);
        partitions = new SharePartitionManager(environment, replicas);
        sessions = new ShareSessions(
                config.get(QueueSettings.MAX_SESSIONS),
                memory.maxSessionPartitions(),
                lost -> releaseAll(lost, /* backsOff= */ true));
    }

    /** A ShareAcknowledge has no {@code fetch}. */
    public CompletableFuture<ShareReply> serve(ShareRequest request, ShareRequest.@Nullable Fetch fetch) {
        return Futures.startOn(environment.loop(), () -> {
            try {
                return request.hasSession()
                        ? serveInSession(request, fetch)
                        : serveOnce(request, Objects.requireNonNull(fetch).waitingAtMost(MAX_WAIT_WITHOUT_SESSION));
            } catch (PartitionRefusal refusal) {
                // A client asks for a session again as soon as it is refused one.
                Duration pause = fetch != null && refusal.error() == Errors.SHARE_SESSION_LIMIT_REACHED
                        ? fetch.waitingAtMost(MAX_WAIT_WITHOUT_SESSION).maxWait()
                        : Duration.ZERO;
                return environment.client().pause(pause).thenApply(paused -> ShareReply.refusing(refusal));
            }
        });
    }

    /** Acknowledges one delivery for a worker without a session. The caller has checked its rights. */
    public CompletableFuture<Errors> acknowledge(
            String groupId, TopicIdPartition key, Receipt receipt, AcknowledgeType type) {
        return Futures.startOn(
                environment.loop(),
                () -> acknowledge(groupId, key, (deliveries, nowNs) -> deliveries.acknowledge(receipt, type, nowNs)));
    }

    /** On the loop. */
    CompletableFuture<?> open(String groupId, TopicIdPartition key) {
        return partitions.get(groupId, key, ONLY_IF_STORED);
    }

    public int lockDurationMs(String groupId) {
        return QueueConfig.of(environment.config(), environment.client().image(), groupId)
                .lockDurationMs();
    }

    public void onDisconnect(ShareRequest.Connection connection) {
        environment.loop().execute(() -> sessions.onDisconnect(connection));
    }

    private CompletableFuture<ShareReply> serveOnce(ShareRequest request, ShareRequest.Fetch fetch) {
        ShareReply reply = blankReply(request);
        var delayed = new DelayedShareFetch(environment, request, fetch, reply);
        Set<TopicIdPartition> keys = new LinkedHashSet<>(fetch.added());
        if (fetch.limits().maxRecords() == 0) start(delayed, request, keys, Set.of(), ONLY_IF_STORED);
        else start(delayed, request, keys, keys, ShareState.EARLIEST);
        return delayed.answered().thenApply(done -> reply);
    }

    private CompletableFuture<ShareReply> serveInSession(ShareRequest request, ShareRequest.@Nullable Fetch fetch)
            throws PartitionRefusal {
        Session session = sessions.claim(
                request,
                fetch == null ? List.of() : fetch.added(),
                environment.loop().nowNs());
        ShareReply reply = blankReply(request);
        List<CompletableFuture<?>> steps = new ArrayList<>();
        request.acknowledgements().forEach((key, acknowledgements) -> {
            ShareReply.Partition answer = reply.of(key);
            steps.add(acknowledge(request, key, acknowledgements).thenAccept(error -> answer.acknowledgeError = error));
        });
        if (request.sessionEpoch() == ShareSessionEpoch.CLOSE) {
            sessions.remove(session);
            releaseAll(session, /* backsOff= */ false);
        } else if (fetch != null) {
            steps.add(fetch(session, request, fetch, reply));
        }
        return Futures.allOf(steps).thenApply(done -> reply);
    }

    private CompletableFuture<?> fetch(
            Session session, ShareRequest request, ShareRequest.Fetch fetch, ShareReply reply) {
        Set<TopicIdPartition> added = new LinkedHashSet<>();
        for (TopicIdPartition key : fetch.added()) if (sessions.add(session, key)) added.add(key);
        fetch.forgotten().forEach(session.partitions::remove);
        if (request.sessionEpoch() == ShareSessionEpoch.OPEN) session.partitions.forEach(reply::of);
        var delayed = new DelayedShareFetch(environment, request, fetch, reply);
        Runnable end = delayed::end;
        session.endFetch = end;
        start(delayed, request, List.copyOf(session.partitions), added, ShareState.NOT_STARTED);
        return delayed.answered().thenRun(() -> {
            if (session.endFetch == end) session.endFetch = () -> {};
            // Those that gave records go to the back, so that each partition gets its turn.
            reply.partitions().forEach((key, answer) -> {
                if (answer.grant != null && session.partitions.remove(key)) session.partitions.add(key);
            });
        });
    }

    /**
     * Starts the fetch once its partitions are open.
     *
     * @param start see {@link SharePartitionManager#get}
     */
    private void start(
            DelayedShareFetch delayed,
            ShareRequest request,
            Collection<TopicIdPartition> keys,
            Set<TopicIdPartition> unconfirmed,
            long start) {
        List<CompletableFuture<?>> openings = new ArrayList<>();
        for (TopicIdPartition key : keys) {
            Errors denial = request.access().check(Operation.READ, key.topicId());
            if (denial != Errors.NONE) {
                delayed.refuse(key, new PartitionRefusal(denial));
                continue;
            }
            openings.add(partitions.get(request.groupId(), key, start).handle((partition, failure) -> {
                if (failure != null) delayed.refuse(key, (PartitionRefusal) Futures.unwrap(failure));
                else delayed.add(key, partition, unconfirmed.contains(key));
                return null;
            }));
        }
        CompletableFuture<Void> opened = Futures.allOf(openings);
        if (opened.isDone()) delayed.start();
        else environment.loop().await(opened, (done, never) -> delayed.start());
    }

    private CompletableFuture<Errors> acknowledge(
            ShareRequest request, TopicIdPartition key, List<Acknowledgement> acknowledgements) {
        Errors refusal = acknowledgements.isEmpty()
                ? Errors.INVALID_REQUEST
                : request.access().check(Operation.READ, key.topicId());
        if (refusal != Errors.NONE) return completedFuture(refusal);
        return acknowledge(
                request.groupId(),
                key,
                (deliveries, nowNs) -> deliveries.acknowledge(request.memberId(), acknowledgements, nowNs));
    }

    /** One that comes after its group or its offsets were deleted does not create them again. */
    private CompletableFuture<Errors> acknowledge(
            String groupId, TopicIdPartition key, BiFunction<Deliveries, Long, Errors> acknowledgement) {
        return partitions
                .get(groupId, key, ONLY_IF_STORED)
                .thenCompose(partition -> partition.acknowledge(acknowledgement))
                .exceptionallyCompose(failure -> Futures.unwrap(failure) instanceof PartitionRefusal refusal
                        ? completedFuture(refusal.error())
                        : CompletableFuture.failedFuture(failure));
    }

    private void releaseAll(Session session, boolean backsOff) {
        for (TopicIdPartition key : session.everFetched) {
            SharePartition partition = partitions.find(session.key.groupId(), key);
            if (partition != null) partition.releaseAll(session.key.memberId(), backsOff);
        }
    }

    private ShareReply blankReply(ShareRequest request) {
        return new ShareReply(null, lockDurationMs(request.groupId()), new LinkedHashMap<>());
    }
}
