package io.millrace.server.client.queue;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.server.client.ClientException;
import io.millrace.server.client.ClientException.Kind;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import io.millrace.server.client.ReadMemory;
import io.millrace.server.client.TopicAdmin;
import io.millrace.server.client.consumer.ReadLimits;
import io.millrace.server.client.consumer.ReplyBudget;
import io.millrace.server.common.AcknowledgeType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.message.ShareFetchRequestData;
import org.apache.kafka.common.message.ShareFetchResponseData;
import org.apache.kafka.common.message.ShareFetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * Receives jobs for one HTTP request. It asks the leaders in turn, so that it locks no more than it returns. To wait, it
 * parks a fetch that locks nothing at each of them, so that a client which has gone costs no job a delivery.
 */
public final class JobReceiver {
    /** Also how soon a waiting request notices that its client has gone. */
    private static final Duration MAX_PARKING = Duration.ofSeconds(1);

    private static final Duration BACKOFF = Duration.ofMillis(50);
    /** A request looks for a partition's leader for at least this long, even if it does not wait for jobs. */
    private static final Duration MIN_LEADER_WAIT = Duration.ofSeconds(3);

    private final ClusterClient client;
    private final String groupId;
    private final Topic topic;
    private final List<TopicPartition> partitions;
    private final ReadLimits limits;
    private final long startNs;
    /** By leader. Each completes with whether that leader is worth asking. */
    private final Map<Integer, CompletableFuture<Boolean>> parked = new HashMap<>();

    /** Why a leader could not be asked in this round. */
    private @Nullable Throwable retriableFailure;

    private BooleanSupplier isAbandoned = () -> false;

    public JobReceiver(
            ClusterClient client, String groupId, Topic topic, List<TopicPartition> partitions, ReadLimits limits) {
        this.client = client;
        this.groupId = groupId;
        this.topic = topic;
        this.partitions = new ArrayList<>(partitions);
        this.limits = limits;
        this.startNs = client.loop().nowNs();
        Collections.shuffle(this.partitions, client.random());
    }

    /** A wait ends with no jobs once this is true. */
    public void stopWaitingIf(BooleanSupplier condition) {
        isAbandoned = condition;
    }

    /** The jobs of the first leader that has any. None if the wait ends and every leader has answered. */
    public CompletableFuture<List<Job>> receive(Duration maxWait) {
        retriableFailure = null;
        if (client.image().topic(topic.id()).isEmpty()) return failedFuture(TopicAdmin.unknown(topic.name()));
        return askInTurn(client.byLeader(partitions).entrySet().iterator()).thenCompose(jobs -> {
            if (!jobs.isEmpty()) return completedFuture(jobs);
            if (retriableFailure == null) return awaitJobs(maxWait);
            boolean givesUp = isAbandoned.getAsBoolean()
                    || (left(maxWait).isZero() && left(MIN_LEADER_WAIT).isZero());
            return givesUp
                    ? failedFuture(retriableFailure)
                    : client.pause(BACKOFF).thenCompose(paused -> receive(maxWait));
        });
    }

    private CompletableFuture<List<Job>> askInTurn(Iterator<Map.Entry<Integer, List<TopicPartition>>> leaders) {
        if (!leaders.hasNext()) return completedFuture(List.of());
        Map.Entry<Integer, List<TopicPartition>> leader = leaders.next();
        ShareFetchRequestData request =
                request(leader.getValue()).setMaxRecords(limits.maxRecords()).setMaxBytes(limits.maxBytes());
        ReadMemory memory = client.readMemory();
        return memory.fetching()
                .spend(
                        limits.maxBytes(),
                        () -> client.send(leader.getKey(), request, ShareFetchResponseData.class)
                                .thenCompose(
                                        reply -> ReplyBudget.decode(memory, limits, budget -> decode(reply, budget))))
                .thenCompose(this::returnSurplus)
                .exceptionallyCompose(failure -> {
                    if (!ClusterError.isRetriable(failure)) return failedFuture(failure);
                    retriableFailure = failure;
                    return completedFuture(List.of());
                })
                .thenCompose(jobs -> jobs.isEmpty() ? askInTurn(leaders) : completedFuture(jobs));
    }

    private JobDecoder decode(ShareFetchResponseData reply, ReplyBudget budget) {
        ClusterError.check(reply.errorCode(), reply.errorMessage());
        var decoder = new JobDecoder(groupId, topic, budget);
        List<PartitionData> answers = reply.responses().stream()
                .flatMap(answer -> answer.partitions().stream())
                .toList();
        answers.forEach(decoder::add);
        if (decoder.jobs.isEmpty() && decoder.surplus.isEmpty()) answers.forEach(JobReceiver::check);
        return decoder;
    }

    private static void check(PartitionData answer) {
        if (answer.errorCode() == Errors.GROUP_ID_NOT_FOUND.code()) {
            throw new ClientException(Kind.CONFLICT, "inconsistent_group_protocol", "group_id", answer.errorMessage());
        }
        ClusterError.check(answer.errorCode(), answer.errorMessage());
    }

    /** A job that fits no reply uses up its deliveries, or it would block the jobs behind it for ever. */
    private CompletableFuture<List<Job>> returnSurplus(JobDecoder decoded) {
        var acknowledger = new JobAcknowledger(client);
        List<JobReceipt> surplus = decoded.surplus;
        if (surplus.isEmpty()) return completedFuture(decoded.jobs);
        if (!decoded.jobs.isEmpty())
            return acknowledger
                    .acknowledgeQuietly(surplus, AcknowledgeType.RETURN)
                    .thenApply(returned -> decoded.jobs);
        return acknowledger
                .acknowledgeQuietly(surplus.subList(1, surplus.size()), AcknowledgeType.RETURN)
                .thenCompose(
                        returned -> acknowledger.acknowledgeQuietly(surplus.subList(0, 1), AcknowledgeType.RELEASE))
                .thenCompose(
                        released -> failedFuture(
                                new ClientException(
                                        Kind.UNPROCESSABLE,
                                        "record_too_large",
                                        null,
                                        "The job at offset " + surplus.get(0).offset() + " of " + topic.name() + "-"
                                                + surplus.get(0).partition().partition()
                                                + " takes more than this broker's heap allows for an HTTP reply, and was released. Use a Kafka client, or raise the heap.")));
    }

    private CompletableFuture<List<Job>> awaitJobs(Duration maxWait) {
        Duration left = left(maxWait);
        if (left.isZero() || isAbandoned.getAsBoolean()) return completedFuture(List.of());
        client.byLeader(partitions)
                .forEach((leader, led) -> parked.computeIfAbsent(leader, absent -> park(leader, led)));
        List<CompletableFuture<?>> wakers = new ArrayList<>(parked.values());
        if (left.compareTo(MAX_PARKING) < 0) wakers.add(client.pause(left));
        return CompletableFuture.anyOf(wakers.toArray(CompletableFuture<?>[]::new))
                .thenCompose(woken -> {
                    boolean hasNews = parked.values().stream().anyMatch(each -> each.getNow(false));
                    parked.values().removeIf(CompletableFuture::isDone);
                    return hasNews && !isAbandoned.getAsBoolean() ? receive(maxWait) : awaitJobs(maxWait);
                });
    }

    /** A request that cannot park, as when no connection is free, looks again after {@link #MAX_PARKING}. */
    private CompletableFuture<Boolean> park(int leader, List<TopicPartition> led) {
        return client.send(
                        leader, request(led).setMaxWaitMs((int) MAX_PARKING.toMillis()), ShareFetchResponseData.class)
                .thenApply(reply -> reply.errorCode() != Errors.NONE.code()
                        || !reply.responses().isEmpty())
                .exceptionallyCompose(unparked -> client.pause(MAX_PARKING).thenApply(paused -> true));
    }

    private ShareFetchRequestData request(List<TopicPartition> led) {
        return ShareFetches.withoutSession(
                groupId, topic.id(), led.stream().map(TopicPartition::index).toList());
    }

    private Duration left(Duration sinceStart) {
        return Duration.ofNanos(
                Math.max(0, startNs + sinceStart.toNanos() - client.loop().nowNs()));
    }
}
