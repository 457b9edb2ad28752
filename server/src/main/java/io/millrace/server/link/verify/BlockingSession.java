package io.millrace.server.link.verify;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.metadata.record.Endpoint;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.server.client.BorrowedBytes;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.common.Futures;
import io.millrace.server.common.Isolation;
import io.millrace.server.link.source.SourceConnection;
import io.millrace.server.link.source.SourceException;
import io.millrace.server.link.source.SourceMetadata;
import io.millrace.server.link.sync.LinkSession;
import io.millrace.server.link.sync.LinkSync;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.Errors;

/** A link's session for a thread that may block. Each call runs on the session's loop, and throws what it failed with. */
final class BlockingSession implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofMinutes(2);
    private static final Duration RETRY_DELAY = Duration.ofMillis(200);
    private static final int FETCH_BYTES = 2 << 20;

    final LinkSession session;

    private final BooleanSupplier isAbandoned;

    /** Its own, so that its fetches hold up nothing else. Owned by the loop. */
    private final Map<Endpoint, SourceConnection> connections = new HashMap<>();

    private final Map<String, SourceMetadata> routes = new HashMap<>();

    BlockingSession(LinkSession session, BooleanSupplier isAbandoned) {
        this.session = session;
        this.isAbandoned = isAbandoned;
    }

    <T> T call(Supplier<CompletableFuture<T>> step) {
        if (isAbandoned.getAsBoolean()) throw new CancellationException();
        return Futures.startOn(session.loop(), step)
                .orTimeout(TIMEOUT.toSeconds(), TimeUnit.SECONDS)
                .join();
    }

    void pause() {
        call(() -> session.local().pause(RETRY_DELAY));
    }

    /** Whether the time has not come yet. */
    boolean isBefore(long deadlineNs) {
        return session.loop().nowNs() - deadlineNs < 0;
    }

    long deadline(Duration from) {
        return session.loop().nowNs() + from.toNanos();
    }

    LogScan.Fetch ofSource(TopicPartition partition, SourceMetadata known, Isolation isolation) {
        Uuid id = requireNonNull(known.topics().get(partition.topic())).id();
        return offset -> fetch(
                "the source",
                () -> {
                    SourceMetadata route = routes.getOrDefault(partition.topic(), known);
                    Endpoint leader = route.leaderOf(partition)
                            .orElseThrow(() -> SourceException.unavailable("It has no leader."));
                    return connections
                            .computeIfAbsent(leader, session.source()::newConnection)
                            .send(
                                    request(partition, id, offset, isolation),
                                    FetchResponseData.class,
                                    BorrowedBytes::toHeap);
                },
                () -> reroute(partition));
    }

    /** The start or the last stable offset. Waits out elections. */
    long offsetOfSource(TopicPartition partition, SourceMetadata known, long timeMs) {
        for (long deadlineNs = deadline(ClusterClient.RETRY_TIMEOUT); ; pause()) {
            Long offset = call(() -> session.source()
                            .offsets(
                                    routes.getOrDefault(partition.topic(), known),
                                    List.of(partition),
                                    timeMs,
                                    Isolation.READ_COMMITTED))
                    .get(partition);
            if (offset != null) return offset;
            if (!isBefore(deadlineNs)) throw new Difference("Its leader on the source does not answer.");
            call(() -> reroute(partition).exceptionally(triedAgain -> null));
        }
    }

    LogScan.Fetch ofCopy(TopicPartition partition, Isolation isolation) {
        ClusterClient local = session.local();
        return offset -> fetch(
                "the copy",
                () -> local.send(
                        local.leaderOf(partition),
                        request(partition, Uuid.ZERO_UUID, offset, isolation),
                        FetchResponseData.class),
                () -> completedFuture(null));
    }

    @Override
    public void close() {
        session.loop().execute(() -> connections.values().forEach(SourceConnection::close));
    }

    private CompletableFuture<Void> reroute(TopicPartition partition) {
        return session.source()
                .metadata(List.of(partition.topic()))
                .thenAccept(fresh -> routes.put(partition.topic(), fresh));
    }

    /** Waits out elections and quotas. */
    private PartitionData fetch(
            String side,
            Supplier<CompletableFuture<FetchResponseData>> send,
            Supplier<CompletableFuture<Void>> reroute) {
        for (long deadlineNs = deadline(ClusterClient.RETRY_TIMEOUT); ; pause()) {
            String obstacle;
            try {
                FetchResponseData reply = call(send);
                PartitionData answer = reply.responses().stream()
                        .flatMap(topic -> topic.partitions().stream())
                        .findFirst()
                        .orElse(null);
                if (answer != null && answer.errorCode() == Errors.NONE.code()) return answer;
                Errors error = Errors.forCode(answer == null ? reply.errorCode() : answer.errorCode());
                if (error == Errors.OFFSET_OUT_OF_RANGE) throw new StartMoved();
                obstacle = error == Errors.NONE ? "Its quota lets nothing through." : error.message();
            } catch (CompletionException failure) {
                obstacle = LinkSync.problemOf(failure).message();
            }
            if (!isBefore(deadlineNs)) throw new Difference("It cannot be read in " + side + ". " + obstacle);
            call(() -> reroute.get().exceptionally(triedAgain -> null));
        }
    }

    /** Records were deleted while they were being compared. */
    static final class StartMoved extends RuntimeException {
        StartMoved() {
            super(null, null, false, false);
        }
    }

    private static FetchRequestData request(TopicPartition partition, Uuid topicId, long offset, Isolation isolation) {
        var asked = new FetchPartition()
                .setPartition(partition.index())
                .setFetchOffset(offset)
                .setPartitionMaxBytes(FETCH_BYTES);
        return new FetchRequestData()
                .setIsolationLevel(isolation.code())
                .setMaxBytes(FETCH_BYTES)
                .setTopics(List.of(new FetchTopic()
                        .setTopic(partition.topic())
                        .setTopicId(topicId)
                        .setPartitions(List.of(asked))));
    }
}
